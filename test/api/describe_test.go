package api

import (
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/graphrun/graphrun/"

var private = regexp.MustCompile(`(^|/)(internal|cmd|test|bench)(/|$)`)

// implementedHere are the interfaces that only graphrun implements, so they may gain methods.
var implementedHere = []string{"nodes.Builder", "nodes.OptionReader", "store.Store", "store.Threads", "store.Memories"}

// publicPackages reads, from the compiler's output, all that another module can import.
func publicPackages(t *testing.T) []*types.Package {
	t.Helper()
	public := slices.DeleteFunc(goList(t, "../../..."), private.MatchString)
	archives := map[string]string{}
	for _, line := range goList(t, append([]string{"-export", "-f", "{{.ImportPath}} {{.Export}}"}, public...)...) {
		path, archive, _ := strings.Cut(line, " ")
		archives[path] = archive
	}
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(archives[path]) })
	var packages []*types.Package
	for _, path := range public {
		// go test runs again only if a file that the test itself looked at has changed.
		if _, err := os.ReadDir("../../" + strings.TrimPrefix(path, module)); err != nil {
			t.Fatal(err)
		}
		pkg, err := compiled.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		packages = append(packages, pkg)
	}
	return packages
}

func goList(t *testing.T, args ...string) []string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...)
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("go list: %v", err)
	}
	return strings.Split(strings.TrimSpace(string(out)), "\n")
}

// A description has a line for each thing that a caller can depend on. So a
// compatible change only adds lines, and any other takes one away.
type description struct {
	pkg   *types.Package
	lines []string
}

func describe(pkg *types.Package) []string {
	d := description{pkg: pkg}
	for _, name := range slices.DeleteFunc(pkg.Scope().Names(), func(name string) bool { return !token.IsExported(name) }) {
		switch object := pkg.Scope().Lookup(name).(type) {
		case *types.Const:
			d.add("const %s %s = %s", name, d.spell(object.Type()), object.Val().ExactString())
		case *types.Var:
			d.add("var %s %s", name, d.spell(object.Type()))
		case *types.Func:
			d.add("func %s%s", name, d.signature(object))
		case *types.TypeName:
			d.addType(name, types.Unalias(object.Type()))
		}
	}
	return d.lines
}

func (d *description) add(format string, args ...any) {
	d.lines = append(d.lines, strings.TrimPrefix(d.pkg.Path(), module)+": "+fmt.Sprintf(format, args...))
}

func (d *description) addType(name string, t types.Type) {
	switch shape := t.Underlying().(type) {
	case *types.Struct:
		d.add("type %s struct", name)
		for field := range shape.Fields() {
			if field.Exported() && field.Embedded() {
				d.add("type %s struct, embedded %s", name, d.spell(field.Type()))
			} else if field.Exported() {
				d.add("type %s struct, %s %s", name, field.Name(), d.spell(field.Type()))
			}
		}
	case *types.Interface:
		if slices.Contains(implementedHere, d.pkg.Name()+"."+name) {
			d.add("type %s interface", name)
			break
		}
		// One more method would break those who implement it, so this line names them all.
		var methods []string
		for method := range shape.Methods() {
			methods = append(methods, method.Name())
		}
		d.add("type %s interface { %s }", name, strings.Join(methods, ", "))
	default:
		d.add("type %s %s", name, d.spell(shape))
	}
	ofValue := types.NewMethodSet(t)
	for method := range ofValue.Methods() {
		d.addMethod(name, method)
	}
	for method := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if ofValue.Lookup(d.pkg, method.Obj().Name()) == nil {
			d.addMethod("*"+name, method)
		}
	}
}

func (d *description) addMethod(receiver string, selection *types.Selection) {
	// The line of an exported embedded field already promises its methods.
	shape, isStruct := selection.Recv().Underlying().(*types.Struct)
	if pointer, ok := selection.Recv().(*types.Pointer); ok {
		shape, isStruct = pointer.Elem().Underlying().(*types.Struct)
	}
	path := selection.Index()
	if method := selection.Obj(); method.Exported() && (!isStruct || len(path) == 1 || !shape.Field(path[0]).Exported()) {
		d.add("method (%s) %s%s", receiver, method.Name(), d.signature(method))
	}
}

func (d *description) signature(function types.Object) string {
	return strings.TrimPrefix(d.spell(function.Type()), "func")
}

// spell writes a type without the names of parameters, which may change freely.
func (d *description) spell(t types.Type) string {
	written := types.TypeString(t, func(pkg *types.Package) string {
		if pkg == d.pkg {
			return ""
		}
		return pkg.Name()
	})
	tree, err := parser.ParseExpr(written)
	if err != nil {
		return written // such as "untyped int"
	}
	ast.Inspect(tree, func(node ast.Node) bool {
		if function, ok := node.(*ast.FuncType); ok {
			for _, list := range []*ast.FieldList{function.Params, function.Results} {
				for i := range list.NumFields() {
					list.List[i].Names = nil
				}
			}
		}
		return true
	})
	return types.ExprString(tree)
}

func TestOnlyABreakingChangeTakesALineAway(t *testing.T) {
	lines := func(source string) []string {
		files := token.NewFileSet()
		file, err := parser.ParseFile(files, "p.go", "package p\n"+source, 0)
		if err != nil {
			t.Fatal(err)
		}
		pkg, err := new(types.Config).Check("p", files, []*ast.File{file}, nil)
		if err != nil {
			t.Fatal(err)
		}
		return describe(pkg)
	}
	for _, change := range []struct {
		before, after string
		breaks        bool
	}{
		{"func F(a, b int, f func(c int)) {}", "func F(x, y int, g func(z int)) {}", false},
		{"type T struct{ A, b int }", "type T struct{ A, C int }", false},
		{"func F(int) {}", "func F(int, ...int) {}", true},
		{"type T struct{ A int }", "type T struct{ A int64 }", true},
		{"type I interface{ A() }", "type I interface{ A(); B() }", true},
		{"const (A = iota; B)", "const (A = iota; C; B)", true},
		{"type T int; func (T) M() {}", "type T int; func (*T) M() {}", true},
		{"type t struct{ A int }; type T = t", "type t struct{}; type T = t", true},
	} {
		if gone := without(lines(change.before), lines(change.after)); (len(gone) > 0) != change.breaks {
			t.Errorf("from %s to %s, these lines go: %q", change.before, change.after, gone)
		}
	}
}
