// Package flows embeds the shipped flows, which graphrun init copies.
package flows

import "embed"

//go:generate go run make_samples.go

// Files holds each flow, its test and evaluation, the files that it reads, and any inputs to try it on in samples/NAME.
//
//go:embed *.yaml cases examples knowledge prompts samples shared
var Files embed.FS
