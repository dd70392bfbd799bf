package bolt

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/testkit/storetest"
)

const aloneVariable = "GRAPHRUN_TEST_STORE_ALONE"

// runAlone repeats the test in a process that writes no files but the test's own.
func runAlone(t *testing.T) {
	alone := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	alone.Env = append(os.Environ(), aloneVariable+"=1")
	if out, err := alone.CombinedOutput(); err != nil || !bytes.Contains(out, []byte("--- PASS")) {
		t.Fatalf("%v\n%s", err, out)
	}
}

// withLimit makes writes fail beyond size bytes of any file, as on a full disk.
func withLimit(t *testing.T, size uint64, run func()) {
	var usual syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: size, Max: usual.Max}))
	defer func() { must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual)) }()
	run()
}

func TestAFullDiskFailsTheCommitAndLosesNothing(t *testing.T) {
	if os.Getenv(aloneVariable) == "" {
		runAlone(t) // the limit is the whole process's, and would also stop the log that go test keeps
		return
	}
	path := tempPath(t)
	db := open(t, path)
	var creation, commit, compaction error
	withLimit(t, 10_000, func() { _, creation = storetest.Append(t.Context(), db, "a", nil) })
	appendTo(t, db, "a", bytes.Repeat([]byte("x"), 200_000))
	withLimit(t, 100_000, func() {
		_, commit = storetest.Append(t.Context(), db, "a", make([]byte, 1<<20))
		compaction = db.Compact(t.Context())
	})
	for _, err := range []error{creation, commit, compaction} {
		storetest.Is(t, store.ErrUnusable, err)
	}
	storetest.Equal(t, []string{"test.db", "test.db.lock"}, names(t, filepath.Dir(path)))
	appendTo(t, db, "a", nil)
	wantTurns(t, db, "a", 2)
	wantSound(t, db)
}
