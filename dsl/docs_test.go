package dsl_test

import (
	"context"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/simplifiedchinese"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
)

// An entry is one code's part of the manual. Its kind is what follows the
// example's opening fence.
type entry struct{ code, kind, example string }

var entryPattern = regexp.MustCompile("(?ms)^### ([a-z-]+)$.*?^```([a-z ]+)\n(.*?)^```")

func manualEntries(t *testing.T) (entries []entry) {
	page, err := os.ReadFile("../docs/reference/diagnostics.md")
	must(t, err)
	for _, m := range entryPattern.FindAllStringSubmatch(string(page), -1) {
		entries = append(entries, entry{m[1], m[2], m[3]})
	}
	return entries
}

// without returns one side of an example that is a diff.
func (e entry) without(sign byte) (text string) {
	for line := range strings.Lines(e.example) {
		if line[0] != sign {
			text += line[1:]
		}
	}
	return text
}

// run returns the example's findings, and its text by file.
func (e entry) run(t *testing.T) (dsl.Diagnostics, map[string]string) {
	texts := map[string]string{"flow.yaml": e.example}
	if strings.HasPrefix(e.kind, "diff") {
		texts = map[string]string{"old/flow.yaml": e.without('+'), "flow.yaml": e.without('-')}
	}
	switch e.kind {
	case "yaml gbk":
		encoded, err := simplifiedchinese.GBK.NewEncoder().String(completed(e.example))
		must(t, err)
		return check(encoded), texts
	case "diff":
		return diff(t, "old/flow.yaml", e.without('+'), "flow.yaml", e.without('-')).Findings, texts
	case "diff thread":
		s := store.InMemory()
		old := start(t, sourceOf(completed(e.without('+'))), dsl.Options{})
		_, err := engine.NewRunner(old.flow.Graph, s).Start(t.Context(), engine.Input{}, engine.Options{})
		must(t, err)
		broken, _, err := diff(t, "old/flow.yaml", e.without('+'), "flow.yaml", e.without('-')).Threads(t.Context(), s)
		must(t, err)
		return broken, texts
	case "diff replay":
		s := store.InMemory()
		old := start(t, sourceOf(completed(e.without('+'))), dsl.Options{})
		answer := engine.Options{Around: func(engine.Caller) engine.Caller {
			return func(context.Context, engine.Call) (engine.Response, error) {
				return engine.Response{Value: []value.Message{{Role: value.RoleAssistant, Content: "Hello."}}}, nil
			}
		}}
		_, err := engine.NewRunner(old.flow.Graph, s).Start(t.Context(), engine.Input{Message: "Hi"}, answer)
		must(t, err)
		replay, err := diff(t, "old/flow.yaml", e.without('+'), "flow.yaml", e.without('-')).Replay(t.Context(), s)
		must(t, err)
		return replay.Findings, texts
	default:
		return check(completed(e.example)), texts
	}
}

func TestManualExamplesGiveTheirCodeAlone(t *testing.T) {
	entries := manualEntries(t)
	t.Chdir(neighbours(t))
	for _, e := range entries {
		t.Run(e.code, func(t *testing.T) {
			found, texts := e.run(t)
			if len(found) != 1 || found[0].Code != e.code {
				t.Fatalf("the example gives:\n%v", found)
			}
			if lines := strings.Split(texts[found[0].File], "\n"); found[0].Line > len(lines) || !strings.HasSuffix(lines[found[0].Line-1], "# here") {
				t.Errorf("not on the marked line:\n%v", found)
			}
		})
	}
}

func TestManualHasEveryCode(t *testing.T) {
	var documented []string
	for _, e := range manualEntries(t) {
		documented = append(documented, e.code)
	}
	slices.Sort(documented)
	if used := codesInSource(t); !slices.Equal(used, documented) {
		t.Errorf("the source has\n%v\nand docs/reference/diagnostics.md\n%v", used, documented)
	}
}

// codesInSource returns the constants named codeX, and the literals that stand
// second in a call such as Errorf(place, code, format).
func codesInSource(t *testing.T) (codes []string) {
	note := func(e ast.Expr) {
		if text, ok := e.(*ast.BasicLit); ok && text.Kind == token.STRING {
			codes = append(codes, strings.Trim(text.Value, `"`))
		}
	}
	visit := func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.ValueSpec:
			if strings.HasPrefix(n.Names[0].Name, "code") && len(n.Values) == 1 {
				note(n.Values[0])
			}
		case *ast.CallExpr:
			name := types.ExprString(n.Fun)
			if len(n.Args) > 2 && name != "fmt.Errorf" && (strings.HasSuffix(name, ".Errorf") || strings.HasSuffix(name, ".Warnf")) {
				note(n.Args[1])
			}
		}
		return true
	}
	for _, folder := range []string{"dsl", "nodes", "internal/lang/check", "internal/app/cli", "internal/lang/exprs", "internal/app/flowtest", "internal/lang/syntax"} {
		paths, err := filepath.Glob(filepath.Join("..", folder, "*.go"))
		must(t, err)
		for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
			must(t, err)
			ast.Inspect(file, visit)
		}
	}
	slices.Sort(codes)
	return slices.Compact(codes)
}
