package exprs

import (
	"strings"
	"testing"

	"github.com/graphrun/graphrun/engine/value"
)

func FuzzCompile(f *testing.F) {
	for _, source := range stockExpressions {
		f.Add(source)
	}
	for group, cases := range results {
		for _, c := range cases {
			if group != "large but ordinary" {
				f.Add(c[0])
			}
		}
	}
	f.Add("(;")
	scope := testScope()
	f.Fuzz(func(t *testing.T, source string) {
		e, problems := scope.Compile(source)
		verifyOutcome(t, source, e, problems)
	})
}

func FuzzTemplate(f *testing.F) {
	for source := range templates {
		f.Add(source)
	}
	scope := testScope()
	f.Fuzz(func(t *testing.T, source string) {
		e, problems := scope.Template(source)
		verifyOutcome(t, source, e, problems)
	})
}

// verifyOutcome holds for any source: problems lie inside it, no error shows
// Go's insides, and a result has the kind that was inferred.
func verifyOutcome(t *testing.T, source string, e *Expr, problems []Problem) {
	t.Helper()
	if (e == nil) != hasError(problems) {
		t.Fatalf("got %v with the problems %+v", e, problems)
	}
	if e != nil {
		for _, into := range []value.Type{e.Type(), mode, person, of(value.Messages)} {
			problems = append(problems, e.Fits(into)...)
		}
		v, err := e.Eval(newEnv())
		switch {
		case err != nil:
			verifyMessage(t, err.Error())
		case v != nil && comparableKinds(kindOf(v))&e.typ.kind == 0:
			t.Errorf("got %#v from an expression of type %s", v, e.typ)
		}
	}
	for _, p := range problems {
		if p.Offset < 0 || p.Length < 0 || p.Offset+p.Length > len(source) {
			t.Errorf("%+v lies outside the source", p)
		}
		verifyMessage(t, p.Message)
	}
}

func verifyMessage(t *testing.T, message string) {
	t.Helper()
	for _, leak := range []string{"\n", "runtime error", "interface conversion", "reflect:", "reflect.", "goroutine"} {
		if strings.Contains(message, leak) {
			t.Errorf("the message holds %q: %s", leak, message)
		}
	}
}
