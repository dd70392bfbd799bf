// Package flows holds graphrun's side of each piece of work.
package flows

import "embed"

// Files are the flows, each as NAME.yaml.
//
//go:embed *.yaml
var Files embed.FS
