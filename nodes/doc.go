// Package nodes holds the catalogue of node types, and the contract by which a
// Go program adds its own.
package nodes
