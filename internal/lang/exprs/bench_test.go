package exprs

import (
	"fmt"
	"testing"

	"github.com/graphrun/graphrun/engine/value"
)

func BenchmarkEval(b *testing.B) {
	for name, source := range map[string]string{
		"sum":       `state.count + 1`,
		"condition": `len(state.messages) > 20 && state.mode == "fast"`,
		"filter":    `state.docs | filter(.score > 0.5) | map(.title)`,
	} {
		b.Run(name, func(b *testing.B) {
			e, env := mustCompile(b, source), newEnv()
			b.ReportAllocs()
			for b.Loop() {
				if _, err := e.Eval(env); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkCompile(b *testing.B) {
	for _, fields := range []int{5, 5000} {
		b.Run(fmt.Sprint(fields, "-fields"), func(b *testing.B) {
			wide := of(value.Object)
			for i := range fields {
				wide.Fields = append(wide.Fields, value.Field{Name: fmt.Sprint("n", i), Type: integer})
			}
			scope := NewScope().With("state", wide).With("run", object("visits", wide))
			source := fmt.Sprintf("state.n%d > 0 && run.visits.n%[1]d < 3", fields-1)
			b.ReportAllocs()
			for b.Loop() {
				if e, problems := scope.Compile(source); e == nil {
					b.Fatal(problems)
				}
			}
		})
	}
}
