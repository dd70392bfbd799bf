package flows

import (
	"io/fs"
	"strings"
	"testing"
)

// graphrun init copies a flow's test with it, and cmd/graphrun runs them all.
func TestEveryFlowHasATest(t *testing.T) {
	files, err := fs.Glob(Files, "*.yaml")
	if err != nil || len(files) == 0 {
		t.Fatalf("found %d files: %v", len(files), err)
	}
	for _, file := range files {
		if name := strings.TrimSuffix(file, ".yaml"); !strings.HasSuffix(name, ".test") && !strings.HasSuffix(name, ".eval") {
			if _, err := fs.Stat(Files, name+".test.yaml"); err != nil {
				t.Error(err)
			}
		}
	}
}
