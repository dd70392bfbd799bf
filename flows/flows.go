// Package flows embeds the shipped flows, which graphrun init copies.
package flows

import "embed"

// Files holds each flow, its test and the files that it reads.
//
//go:embed *.yaml examples knowledge prompts shared
var Files embed.FS
