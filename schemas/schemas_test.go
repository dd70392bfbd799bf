package schemas

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/app/flowtest"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/discover"
	"github.com/graphrun/graphrun/internal/lang/grammar"
	"github.com/graphrun/graphrun/internal/lang/manual"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/nodes"
)

var update = flag.Bool("update", false, "write the generated files")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestGeneratedFilesAreCurrent(t *testing.T) {
	for path, want := range map[string][]byte{
		"flow.schema.json":           grammar.FlowSchema(nodes.Catalogue()),
		"test.schema.json":           flowtest.Schema(),
		"eval.schema.json":           flowtest.EvalSchema(),
		"../docs/reference/nodes.md": []byte(manual.Markdown(manual.Pages(nodes.Catalogue()))),
	} {
		if *update {
			must(t, os.WriteFile(path, want, 0o666))
		}
		got, err := os.ReadFile(path)
		must(t, err)
		if !bytes.Equal(bytes.ReplaceAll(got, []byte("\r\n"), []byte("\n")), want) {
			t.Errorf("%s is out of date; run go generate ./schemas", path)
		}
	}
}

// A judge gives the verdicts of the schemas and of the compiler.
type judge struct {
	flow, test, eval *jsonschema.Schema
	dir              string
}

// draft is the flow that examples run as a subflow, and that sample tests are for.
const draft = `version: 1
vars: {tone: plain}
state:
  topic: string
  draft: string
nodes:
  write: {type: llm, prompt: "Write about ${state.topic}.", into: draft}
edges:
  - {from: START, to: write}
`

func newJudge(t *testing.T) judge {
	compile := func(data []byte) *jsonschema.Schema {
		document, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
		must(t, err)
		compiler := jsonschema.NewCompiler()
		must(t, compiler.AddResource("schema.json", document))
		compiled, err := compiler.Compile("schema.json")
		must(t, err)
		return compiled
	}
	j := judge{compile(grammar.FlowSchema(nodes.Catalogue())), compile(flowtest.Schema()), compile(flowtest.EvalSchema()), t.TempDir()}
	j.write(t, "draft.yaml", draft)
	j.write(t, "docs/returns.md", "# Returns\n\nWithin 7 days.\n")
	j.write(t, "knowledge/faq/returns.md", "# Returns\n\nWithin 7 days.\n")
	return j
}

func (j judge) write(t *testing.T, name, text string) string {
	path := filepath.Join(j.dir, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(t, os.WriteFile(path, []byte(text), 0o666))
	return path
}

// agree wants both schema and compiler to find a file valid, or both not.
func (j judge) agree(t *testing.T, path string, valid bool) {
	t.Helper()
	source, err := dsl.Load(path)
	must(t, err)
	var findings diag.List
	schema := j.flow
	switch {
	case discover.IsTest(path):
		schema = j.test
		_, findings, err = flowtest.Load(path)
		must(t, err)
	case discover.IsEval(path):
		schema = j.eval
		_, findings, err = flowtest.LoadEval(path)
		must(t, err)
	default:
		findings = dsl.Check(source, dsl.Options{})
	}
	if findings.HasErrors() == valid {
		t.Errorf("the compiler should find valid=%v in\n%s\n%v", valid, source.Data, findings)
	}
	file, faults := syntax.Parse(path, source.Data)
	if faults.HasErrors() {
		t.Fatal(faults)
	}
	instance, err := jsonschema.UnmarshalJSON(strings.NewReader(value.JSON(file.Root.Value())))
	must(t, err)
	if err := schema.Validate(instance); (err == nil) != valid {
		t.Errorf("the schema should find valid=%v in\n%s\n%v", valid, source.Data, err)
	}
}

func TestExamplesAreValid(t *testing.T) {
	j := newJudge(t)
	for _, spec := range nodes.Catalogue() {
		t.Run(spec.Type, func(t *testing.T) {
			j.agree(t, j.write(t, "example.yaml", spec.Example), true)
			typed := "type: " + spec.Type + "\n"
			before, after, found := strings.Cut(spec.Example, typed)
			if !found {
				t.Fatal("the example has no node of its own type in block style")
			}
			j.agree(t, j.write(t, "example.yaml", before+typed+"    colour: red\n"+after), false)
		})
	}
}

func TestShippedFlowsAndTestsAreValid(t *testing.T) {
	j := newJudge(t)
	files, err := discover.Find([]string{"../flows"})
	must(t, err)
	if len(files.Flows) == 0 || len(files.Tests) != len(files.Flows) {
		t.Errorf("every flow should have a test: %v", files)
	}
	for _, path := range slices.Concat(files.Flows, files.Tests, files.Evals) {
		j.agree(t, path, true)
	}
}

func TestEveryOptionIsExplained(t *testing.T) {
	var visit func(path string, v any)
	visit = func(path string, v any) {
		entries, _ := v.(map[string]any)
		properties, _ := entries["properties"].(map[string]any)
		for name, property := range properties {
			if text, _ := property.(map[string]any)["description"].(string); text == "" && !strings.HasSuffix(path, "/if") {
				t.Errorf("%s/%s has no description", path, name)
			}
		}
		for name, entry := range entries {
			visit(path+"/"+name, entry)
		}
		items, _ := v.([]any)
		for _, item := range items {
			visit(path, item)
		}
	}
	for name, data := range map[string][]byte{"flow": grammar.FlowSchema(nodes.Catalogue()), "test": flowtest.Schema()} {
		document, err := value.ParseJSON(string(data))
		must(t, err)
		visit(name, document)
	}
}
