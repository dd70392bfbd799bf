package dsl_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
)

func diff(t *testing.T, oldPath, before, newPath, after string) *dsl.Change {
	t.Helper()
	change, err := dsl.Diff(dsl.Source{Path: oldPath, Data: []byte(completed(before))}, dsl.Source{Path: newPath, Data: []byte(completed(after))}, dsl.Options{})
	must(t, err)
	return change
}

func outline(findings dsl.Diagnostics) string {
	var parts []string
	for _, d := range findings {
		parts = append(parts, fmt.Sprintf("%s:%d %s %s", d.File, d.Line, d.Severity, d.Code))
	}
	return strings.Join(parts, "; ")
}

// Each case stores a value under the old declaration, so the verdict is checked
// against what the engine really does with it.
func TestDiffSaysWhichFieldChangesBreakThreads(t *testing.T) {
	const object = "{type: object, fields: {a: int, b: string}}"
	for _, c := range []struct{ before, stored, after, want string }{
		{"f: int", `1`, "f: int, g: string", ""},
		{"f: int", `1`, "g: string", "old:1 warning field-removed"},
		{"f: int", `1`, "f: string", "new:1 error field-retyped"},
		{"f: int", `1`, "f: number", "new:1 warning field-widened"},
		{"f: number", `1.5`, "f: int", "new:1 error field-retyped"},
		{"f: any", `"x"`, "f: int", "new:1 error field-retyped"},
		{"f: {type: int, nullable: true}", `null`, "f: any", "new:1 warning field-widened"},
		{"f: {type: int, nullable: true}", `null`, "f: int", "new:1 error field-retyped"},
		{"f: int", `1`, "f: {type: int, nullable: true, reducer: add, default: 4}", ""},
		{"f: list<map<int>>", `[{"a": 1}]`, "f: list<map<bool>>", "new:1 error field-retyped"},
		{"f: messages", `["Hi"]`, "f: list<any>", "new:1 warning field-widened; new:1 warning field-widened"},
		{"f: messages", `["Hi"]`, "f: list<string>", "new:1 error field-retyped; new:1 warning field-widened"},
		{"f: {type: string, enum: [a, b]}", `"b"`, "f: {type: string, enum: [a]}", "new:1 error enum-narrowed"},
		{"f: {type: string, enum: [a, b]}", `"b"`, "f: {type: string, enum: [c, b, a]}", ""},
		{"f: list<string>", `["b"]`, "f: {type: list<string>, enum: [a]}", "new:1 error enum-narrowed"},
		{"f: " + object, `{}`, "f: {type: object, fields: {a: int}}", "old:1 error field-removed"},
		{"f: " + object, `{}`, "f: {type: object, fields: {a: bool, b: string}}", "new:1 error field-retyped"},
		{"f: " + object, `{}`, "f: {type: object, fields: {a: int, b: string, c: int}}", ""},
		{"f: " + object, `{}`, "f: {type: object, fields: {a: int, b: string, c: {type: int, required: true}}}", "new:1 error field-required"},
		{"f: " + object, `{}`, "f: {type: object, fields: {a: int, c: {type: string, was: b, required: true}}}", ""},
		{"f: " + object, `{}`, "f: {type: object, fields: {a: int, c: {type: int, was: b}}}", "new:1 error field-retyped"},
		{"f: " + object, `{}`, "f: {type: object, fields: {a: int}, migrate: '{a: old.a}'}", ""},
		{"f: " + object, `{}`, "f: {type: object, fields: {a: int}, migrate: '{a: old.z}'}", "new:1 error unknown-field"},
		{"f: string", `"soon"`, "f: date", "new:1 error field-retyped"},
		{"f: int", `1`, "g: int", "new:1 error field-renamed"},
		{"f: int", `1`, "g: {type: int, was: ff}", "new:1 error field-renamed"},
		{"f: int", `1`, "g: {type: int, was: []}", "old:1 warning field-removed"},
		{"f: int", `1`, "g: {type: int, was: f, required: true}", "new:1 warning field-required"},
		{"f: int", `1`, "g: {type: string, was: f}", "new:1 error field-retyped"},
		{"f: int", `1`, "g: {type: string, was: f, migrate: string(old)}", ""},
		{"f: int", `1`, "g: {type: string, was: {f: upper(old)}}", "new:1 error type-mismatch"},
		{"f: {type: int, was: e}", `1`, "f: int", "new:1 warning field-removed"},
		{"f: " + object, `{}`, "f: map<int>", "new:1 error field-retyped; new:1 warning field-widened"},
		{"f: int", `1`, "f: int, g: {type: int, required: true}", "new:1 error field-required"},
		{"f: int", `1`, "f: {type: int, required: true}", "new:1 warning field-required"},
		{"f: int", `1`, "f: {type: int, scope: run}", "new:1 warning field-shortened"},
		{"f: int", `1`, "f: {type: int, public: read}", "new:1 warning field-public"},
		{"f: list<int>", `[1, 2]`, "f: {type: list<int>, keep_last: 1}", "new:1 warning field-shortened"},
	} {
		t.Run(c.before+" to "+c.after, func(t *testing.T) {
			before := "state: {" + c.before + "}\nname: x\n"
			change := diff(t, "old", before, "new", "state: {"+c.after+"}\nname: x\n")
			if got := outline(change.Findings); got != c.want {
				t.Errorf("got %v, want %s", change.Findings, c.want)
			}
			stored, err := value.ParseJSON(c.stored)
			must(t, err)
			s := store.InMemory()
			input := engine.Input{Edits: engine.Edits{Writes: map[string]any{"f": stored}}}
			_, err = engine.NewRunner(start(t, sourceOf(completed(before)), dsl.Options{}).flow.Graph, s).Start(t.Context(), input, engine.Options{})
			must(t, err)
			broken, tried, err := change.Threads(t.Context(), s)
			if err != nil || tried != 1 || broken.HasErrors() != change.Findings.HasErrors() {
				t.Errorf("of %d threads these break: %v (%v)", tried, broken, err)
			}
		})
	}
}

func TestDiffTellsARenamedFlowFromACopiedFile(t *testing.T) {
	for _, c := range []struct{ oldPath, before, newPath, after, want string }{
		{"old.yaml", "", "shop.yaml", "", ""},
		{"old.yaml", "", "shop.yaml", "name: shop\n", ""},
		{"shop.yaml", "name: shop\n", "new.yaml", "", ""},
		{"old.yaml", "name: shop\n", "shop.yaml", "", ""},
		{"old.yaml", "name: shop\n", "new.yaml", "name: store\n", "new.yaml:1 error flow-renamed"},
		{"a/shop.yaml", "", "b/shop.yaml", "name: store\n", "b/shop.yaml:1 error flow-renamed"},
		{"old.yaml", "name: store\n", "shop.yaml", "", "old.yaml:1 error flow-renamed"},
	} {
		if got := outline(diff(t, c.oldPath, c.before, c.newPath, c.after).Findings); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestDiffFindsThePlacesWhereThreadsStand(t *testing.T) {
	const (
		ask      = "nodes:\n  q: {type: ask, question: Why?}\n"
		parallel = "nodes:\n  a: {type: set}\n  b: {type: set}\n  c: {type: set}\nedges:\n  - {from: START, to: [a, b]}\n  - {from: b, to: c}\n"
		caller   = "nodes:\n  sub: {type: flow, file: child.yaml}\n"
	)
	t.Chdir(folderOf(t, map[string]string{"a/child.yaml": completed(ask), "b/child.yaml": completed("nodes:\n  other: {type: set}\n")}))
	for _, c := range []struct{ name, oldPath, before, after, want string }{
		{"a question goes", "old", ask, "nodes:\n  r: {type: ask, question: Why?}\n", "old:2 error node-removed"},
		{"it is reworded, and a node added", "old", ask, "nodes:\n  q: {type: ask, question: How?}\n  z: {type: set}\n", ""},
		{"it stops being a question", "old", ask, "nodes:\n  q: {type: set}\n", "b/new:2 error node-changed"},
		{"a node that never ran goes", "old", ask + "  z: {type: set}\nedges: [{from: START, to: q}]\n", ask, ""},
		{"a join that waits goes", "old", parallel + "  - {from: [a, c], to: END}\n", parallel, "old:8 error join-removed"},
		{"its members are reordered", "old", parallel + "  - {from: [a, c], to: END}\n", parallel + "  - {from: [c, a], to: END}\n", ""},
		{"a join that never waits goes", "old", parallel + "  - {from: [a, b], to: END}\n", parallel, ""},
		{"a subflow's question goes", "a/old", caller, caller, "a/child.yaml:2 error node-removed"},
		{"the old file stands alone", "elsewhere/old", "knowledge: {faq: {files: faq}}\n" + caller, caller, ""},
	} {
		if got := outline(diff(t, c.oldPath, c.before, "b/new", c.after).Findings); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}
