package api

import (
	"errors"
	"flag"
	"io/fs"
	"os"
	"regexp"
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
	exported = withoutWiring(t, exported)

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
		t.Errorf("api.txt lacks these; unexport them, list them in wiring.txt, or promise them with go generate ./test/api:\n%s", strings.Join(added, "\n"))
	}
}

// subject finds the package, the name and any member that a line is about.
var subject = regexp.MustCompile(`^(\S+): (?:method \(\*?(\w+)\) (\w+)|type (\w+) struct, (\w+)|\w+ (\w+))`)

func withoutWiring(t *testing.T, lines []string) []string {
	text, err := os.ReadFile("wiring.txt")
	if err != nil {
		t.Fatal(err)
	}
	used := map[string]bool{}
	for line := range strings.Lines(string(text)) {
		if pkg, names, ok := strings.Cut(line, ": "); ok && !strings.HasPrefix(line, "#") {
			for name := range strings.FieldsSeq(names) {
				used[pkg+"."+name] = false
			}
		}
	}
	lines = slices.DeleteFunc(lines, func(line string) bool {
		m := subject.FindStringSubmatch(line)
		name := m[1] + "." + m[2] + m[4] + m[6]
		for _, key := range []string{name, name + "." + m[3] + m[5]} {
			if _, listed := used[key]; listed {
				used[key] = true
				return true
			}
		}
		return false
	})
	for name, found := range used {
		if !found {
			t.Errorf("wiring.txt lists %s, which is not exported", name)
		}
	}
	return lines
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}
