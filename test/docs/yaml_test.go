package docs

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// A setting is a place in a file where an example may stand.
type setting struct{ file, before, indent string }

var (
	asFlow   = setting{"a.yaml", "", ""}
	settings = []setting{
		{"a.yaml", "version: 1\n", ""},
		{"a.yaml", "version: 1\nnodes:\n", "  "},
		{"a.yaml", "version: 1\ntools:\n", "  "},
		{"a.yaml", "version: 1\nstate:\n", "  "},
		{"a.yaml", "version: 1\nnodes:\n  a:\n    type: reply\n", "    "},
		{"a.test.yaml", "", ""},
		{"a.test.yaml", "tests:\n  - name: a\n    turns:\n      -\n", "        "},
	}
	// These findings only say that the rest of the flow is not shown.
	ofParts = []string{"unknown-file", "unknown-field", "unknown-node", "unknown-model", "unknown-tool", "unknown-knowledge", "no-start", "missing-key"}
)

// validate wants a whole flow to be right but for its files, and anything else
// to be right in some place of a flow or test.
func (r *reader) validate(text string) {
	if strings.Contains("\n"+text, "\nversion:") {
		r.lastFlow = text
		if faults := r.faultsIn(asFlow, text, "unknown-file"); faults != nil {
			r.errorf("%s", strings.Join(faults, "\n"))
		}
		return
	}
	var report string
	for _, s := range settings {
		faults := r.faultsIn(s, text, ofParts...)
		if faults == nil {
			return
		}
		report += fmt.Sprintf("\nin %s after %q: %s", s.file, s.before, faults[0])
	}
	r.errorf("this is no part of a flow or test:%s", report)
}

func (r *reader) faultsIn(s setting, text string, excused ...string) []string {
	whole := s.before
	for line := range strings.Lines(text) {
		whole += s.indent + line
	}
	path := filepath.Join(r.t.TempDir(), s.file)
	must(r.t, os.WriteFile(path, []byte(whole), 0o600))
	if s.file != asFlow.file {
		must(r.t, os.WriteFile(filepath.Join(filepath.Dir(path), asFlow.file), []byte(flowUnderTest), 0o600))
		excused = append(excused, "unknown-name")
	}
	return r.faults(path, excused)
}

const flowUnderTest = "{version: 1, nodes: {a: {type: set}}, edges: [{from: START, to: a}]}"

func (r *reader) faults(path string, excused []string) (faults []string) {
	cmd := exec.CommandContext(r.t.Context(), r.program(r.t, "graphrun"), "validate", "--json", path)
	cmd.Dir, cmd.Env = r.dir, []string{}
	out, _ := cmd.CombinedOutput() // findings make it exit 1
	var findings []struct {
		Line                    int
		Severity, Code, Message string
	}
	if json.Unmarshal(out, &findings) != nil {
		return []string{string(out)}
	}
	for _, f := range findings {
		// Only the file as a whole may lack keys. Otherwise any mapping would pass as a node with no type.
		nested := f.Code == "missing-key" && f.Line > 1
		if f.Severity == "error" && (nested || !slices.Contains(excused, f.Code)) {
			faults = append(faults, fmt.Sprintf("line %d: %s [%s]", f.Line, f.Message, f.Code))
		}
	}
	return faults
}

// validateSaved looks at named files as the page leaves them, since it may show a mistake and mend it.
func (r *reader) validateSaved() {
	for name := range r.saved {
		if extension := filepath.Ext(name); extension != ".yaml" && extension != ".yml" {
			continue
		}
		var keys map[string]any
		if err := yaml.Unmarshal([]byte(read(r.t, filepath.Join(r.dir, name))), &keys); err != nil {
			r.t.Errorf("%s: %v", name, err)
		} else if keys["nodes"] != nil || keys["tests"] != nil {
			for _, fault := range r.faults(name, []string{"unknown-file"}) {
				r.t.Errorf("%s: %s", name, fault)
			}
		}
	}
}
