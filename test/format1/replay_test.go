package format1

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestItsThreadsAreReplayed(t *testing.T) {
	inEachStore(t, func(t *testing.T, a *agency) {
		flow := string(readFile(t, filepath.Join(a.folder, "trips.yaml")))
		must(t, os.WriteFile(filepath.Join(a.folder, "new.yaml"), []byte(flow+"\nmax_steps: 1\n"), 0o600))
		p := a.run([]int{exitDone}, "diff", "trips.yaml", "trips.yaml", "--db", a.db, "--replay", "--strict")
		if want := "in 7 threads; 0 stopped for a new call; 0 not reproduced"; !strings.Contains(p.stderr.String(), want) {
			t.Errorf("want %q in\n%s", want, &p.stderr)
		}
		if got := string(a.output("diff", "trips.yaml", "new.yaml", "--db", a.db, "--replay")); !strings.Contains(got, "max_steps) [route-changed]") {
			t.Errorf("a lower max_steps gives\n%s", got)
		}
		same(t, "the calls", a.takeCalls(), "")
	})
}
