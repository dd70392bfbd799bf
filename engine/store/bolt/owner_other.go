//go:build !unix

package bolt

import "io/fs"

// copyOwnerAndMode has nothing to do where a file takes its rights from its folder.
func copyOwnerAndMode(string, fs.FileInfo) error { return nil }
