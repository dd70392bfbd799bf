// Package reference holds the pages of the manual that graphrun quotes.
package reference

import _ "embed"

// Diagnostics is the page that explains each code of validate and diff.
//
//go:embed diagnostics.md
var Diagnostics string
