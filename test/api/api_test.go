package api

import (
	"errors"
	"flag"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
)

const apiFile = "../../api.txt"

var update = flag.Bool("update", false, "add what is new to api.txt")

// -update only adds lines, so that breaking a promise takes an edit by hand.
func TestAPI(t *testing.T) {
	text, err := os.ReadFile(apiFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}
	promised := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	var exported []string
	for _, pkg := range publicPackages(t) {
		exported = append(exported, describe(pkg)...)
	}

	for _, line := range without(promised, exported) {
		t.Errorf("api.txt promises what is gone or changed: %s", line)
	}
	added := without(exported, promised)
	if *update {
		lines := slices.Sorted(slices.Values(append(promised, added...)))
		if err := os.WriteFile(apiFile, []byte(strings.Join(lines, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if len(added) > 0 {
		t.Errorf("api.txt lacks these; unexport them, or promise them with go generate ./test/api:\n%s", strings.Join(added, "\n"))
	}
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}
