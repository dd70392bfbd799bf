package server

import (
	"maps"
	"slices"
)

// Patterns returns the routes that need no key, and those that do.
func Patterns() (public, keyed []string) {
	s := &server{}
	return slices.Collect(maps.Keys(s.publicRoutes())), slices.AppendSeq(slices.Collect(maps.Keys(s.userRoutes())), maps.Keys(s.operatorRoutes()))
}
