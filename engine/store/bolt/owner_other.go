//go:build !unix

package bolt

import "io/fs"

// inherit has nothing to do where a file takes its rights from its folder.
func inherit(string, fs.FileInfo) error { return nil }
