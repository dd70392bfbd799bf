//go:build unix

package bolt

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/graphrun/graphrun/engine/store"
)

func TestCompactingKeepsTheOwnerAndMode(t *testing.T) {
	path := filepath.Join(t.TempDir(), "test.db")
	db := Open(path)
	defer db.Close()
	owner := os.Getuid()
	if owner == 0 {
		owner = 1234
	}
	for _, err := range []error{
		db.PutCached(t.Context(), store.Entry{Key: "k", Owner: "ann"}), os.Chown(path, owner, -1), os.Chmod(path, 0o660), db.Compact(t.Context()),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	info, err := os.Stat(path)
	if err != nil {
		t.Fatal(err)
	}
	if got := int(info.Sys().(*syscall.Stat_t).Uid); got != owner || info.Mode().Perm() != 0o660 {
		t.Errorf("the file has owner %d and mode %v", got, info.Mode())
	}
}
