// Package flows embeds the shipped flows, which graphrun init copies.
package flows

import "embed"

// Files holds each flow, its test and the documents that it reads.
//
//go:embed *.yaml knowledge
var Files embed.FS
