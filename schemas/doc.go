// Package schemas holds the JSON Schemas of flows, tests and evaluations, and the tests that
// keep them and docs/reference/nodes.md true to the compiler.
package schemas

//go:generate go test . -run TestGeneratedFilesAreCurrent -update
