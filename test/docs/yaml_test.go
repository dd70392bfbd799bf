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

// A wrapper is the YAML that turns a fragment of a flow or test into a whole file.
type wrapper struct{ file, before, indent string }

var (
	asFlow   = wrapper{"a.yaml", "", ""}
	wrappers = []wrapper{
		{"a.yaml", "version: 1\n", ""},
		{"a.yaml", "version: 1\nnodes:\n", "  "},
		{"a.yaml", "version: 1\ntools:\n", "  "},
		{"a.yaml", "version: 1\nstate:\n", "  "},
		{"a.yaml", "version: 1\nnodes:\n  a:\n    type: reply\n", "    "},
		{"a.test.yaml", "", ""},
		{"a.test.yaml", "tests:\n  - name: a\n    turns:\n      -\n", "        "},
	}
	// These findings only say that the rest of the flow is not shown.
	fragmentCodes = []string{"unknown-file", "unknown-field", "unknown-node", "unknown-model", "unknown-tool", "unknown-knowledge", "no-start", "missing-key"}
)

// validate checks a YAML block. A whole flow may lack only the files that it names.
// A fragment must be valid inside one of the wrappers.
func (r *pageRunner) validate(text string) {
	if strings.Contains("\n"+text, "\nversion:") {
		r.lastFlow = text
		if errs := r.errorsIn(asFlow, text, "unknown-file"); errs != nil {
			r.errorf("%s", strings.Join(errs, "\n"))
		}
		return
	}
	var report string
	for _, s := range wrappers {
		errs := r.errorsIn(s, text, fragmentCodes...)
		if errs == nil {
			return
		}
		report += fmt.Sprintf("\nin %s after %q: %s", s.file, s.before, errs[0])
	}
	r.errorf("this is not a valid part of a flow or test:%s", report)
}

func (r *pageRunner) errorsIn(s wrapper, text string, ignored ...string) []string {
	whole := s.before
	for line := range strings.Lines(text) {
		whole += s.indent + line
	}
	path := filepath.Join(r.t.TempDir(), s.file)
	must(r.t, os.WriteFile(path, []byte(whole), 0o600))
	if s.file != asFlow.file {
		must(r.t, os.WriteFile(filepath.Join(filepath.Dir(path), asFlow.file), []byte(flowUnderTest), 0o600))
		ignored = append(ignored, "unknown-name")
	}
	return r.errorsOf(path, ignored)
}

const flowUnderTest = "{version: 1, nodes: {a: {type: set}}, edges: [{from: START, to: a}]}"

func (r *pageRunner) errorsOf(path string, ignored []string) (errs []string) {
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
		if f.Severity == "error" && (nested || !slices.Contains(ignored, f.Code)) {
			errs = append(errs, fmt.Sprintf("line %d: %s [%s]", f.Line, f.Message, f.Code))
		}
	}
	return errs
}

// validateSaved checks named files at the end of the page, since a page may show a mistake and then fix it.
func (r *pageRunner) validateSaved() {
	for name := range r.saved {
		if extension := filepath.Ext(name); extension != ".yaml" && extension != ".yml" {
			continue
		}
		var keys map[string]any
		if err := yaml.Unmarshal([]byte(read(r.t, filepath.Join(r.dir, name))), &keys); err != nil {
			r.t.Errorf("%s: %v", name, err)
		} else if keys["nodes"] != nil || keys["tests"] != nil {
			for _, problem := range r.errorsOf(name, []string{"unknown-file"}) {
				r.t.Errorf("%s: %s", name, problem)
			}
		}
	}
}
