// Package api holds the public packages to what api.txt promises.
package api

//go:generate go test . -run TestAPI -update
