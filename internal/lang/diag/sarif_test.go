package diag

import (
	"os"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

func TestSARIFGivesRulesAndPlaces(t *testing.T) {
	got := strings.Join(strings.Fields(written(t, sample(), "sarif", false)), "")
	for _, want := range []string{
		`"rules":[{"id":"unused"},{"id":"missing"}]`,
		`"ruleId":"missing","ruleIndex":1,"level":"error","message":{"text":"gone"}`,
		`{"uri":"my%20flows/a,b.yaml"},"region":{"startLine":2,"startColumn":3,"endColumn":7}`,
		`"physicalLocation":{"artifactLocation":{"uri":"%E7%9B%AE.yaml"}}`,
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %s in %s", want, got)
		}
	}
}

func TestSARIFFitsItsSchema(t *testing.T) {
	path := os.Getenv("GRAPHRUN_TEST_SARIF_SCHEMA")
	if path == "" {
		t.Skip("set GRAPHRUN_TEST_SARIF_SCHEMA to the path of the SARIF 2.1.0 JSON Schema")
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile(path)
	if err != nil {
		t.Fatal(err)
	}
	absolute := sample()
	absolute.Errorf(Pos{File: t.TempDir(), Line: 1}, "missing", "gone")
	for _, list := range []List{nil, absolute} {
		log, err := jsonschema.UnmarshalJSON(strings.NewReader(written(t, list, "sarif", false)))
		if err != nil {
			t.Fatal(err)
		}
		if err := schema.Validate(log); err != nil {
			t.Error(err)
		}
	}
}
