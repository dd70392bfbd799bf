//go:build unix

package bolt

import (
	"io/fs"
	"os"
	"syscall"
)

// copyOwnerAndMode gives path the owner and mode of the file that it replaces, so that
// a compaction by root does not lock a service out.
func copyOwnerAndMode(path string, old fs.FileInfo) error {
	if stat, ok := old.Sys().(*syscall.Stat_t); ok && os.Chown(path, int(stat.Uid), int(stat.Gid)) != nil {
		if os.Chown(path, -1, int(stat.Gid)) != nil { // only root may give a file away
			return nil //nolint:nilerr // it stays private, since the mode was meant for another group
		}
	}
	return os.Chmod(path, old.Mode().Perm())
}
