// Package nodes holds the catalogue of node types, and the contract by which a
// Go program adds its own.
//
// A node type is one [Spec]. Its options are parsed and checked for it, and its
// Build function gets them from a [Builder] and returns the work. A program
// passes its specs to the compiler beside those of [Catalogue], as the example
// shows.
//
// A built-in type is a file here with its spec, named in [Catalogue]. Then
// go generate ./schemas adds it to the JSON Schema and the manual.
package nodes
