package diag

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

func TestSARIFGivesRulesAndPlaces(t *testing.T) {
	got := strings.Join(strings.Fields(written(t, sample(), "sarif", false)), "")
	for _, want := range []string{
		`"rules":[{"id":"unused","shortDescription":{"text":"unused"}`,
		`"ruleId":"missing","ruleIndex":1,"level":"error","message":{"text":"gone"}`,
		`{"uri":"my%20flows/a,b.yaml"},"region":{"startLine":2,"startColumn":3,"endColumn":7}`,
		`"physicalLocation":{"artifactLocation":{"uri":"%E7%9B%AE.yaml"}}`,
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %s in %s", want, got)
		}
	}
}

func TestEveryWarningIsDescribed(t *testing.T) {
	for _, code := range WarningCodes() {
		rule := describe(code)
		if rule.Short.Text == code || len(rule.Full.Text) > 1024 || strings.Contains(rule.Help.Text, "](") || strings.HasPrefix(rule.Short.Text, "Warning") {
			t.Errorf("%s is described as %+v", code, rule)
		}
	}
	if got := describe("limit").Short.Text; got != "Something is past one of the limits" {
		t.Errorf("got %q", got)
	}
}

func TestAFingerprintFollowsItsLine(t *testing.T) {
	path := filepath.Join(t.TempDir(), "flow.yaml")
	for text, line := range map[string]int{"nodes:\n  目😀: 1\n": 2, "# new\r\nnodes:\r\n\t目😀 : 1\r\n": 3} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		var list List
		list.Errorf(Pos{File: path, Line: line}, "limit", "too much")
		list.Errorf(Pos{File: path, Line: 99}, "limit", "the file has changed since")
		if got := written(t, list, "sarif", false); !strings.Contains(got, `"primaryLocationLineHash": "9552ccf772c9ce27:1"`) {
			t.Errorf("for %q got %s", text, got)
		}
	}
	same := lineFingerprints(strings.Repeat("a\n", 200))
	if want := strings.Replace(same[0], ":1", ":2", 1); same[1] != want {
		t.Errorf("the second of two like lines has %s, want %s", same[1], want)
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
	absolute.Errorf(Pos{File: "sarif.go", Line: 1}, "limit", "with a fingerprint")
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
