package exprs

import (
	"fmt"
	"maps"
	"sync"

	"github.com/expr-lang/expr/builtin"
)

// A function is what the checker and the evaluator know of a name that is called.
type function struct {
	receiver kind // of a method
	params   []kind
	optional int  // how many of the last parameters may be left out
	variadic bool // whether the last may repeat
	result   func(args []*typ) *typ
	run      func(args []any) any // nil in a table means expr's own

	cost        cost                 // of each argument
	work        func(args []any) int // if set, what a call costs beyond that
	readsAsText bool                 // it uses value.Text, which prints an empty list of records differently from []
}

// functions holds every function but the loops. It is built on first use.
var functions = sync.OnceValue(func() map[string]function {
	all := textFunctions()
	for _, group := range []map[string]function{numberFunctions(), listFunctions(), mapFunctions(), timeFunctions(), flowFunctions()} {
		maps.Copy(all, group)
	}
	for name, f := range all {
		if f.run == nil {
			f.run = exprBuiltin(name)
			all[name] = f
		}
	}
	return all
})

// exprBuiltin returns expr's own implementation, for functions that need no change.
func exprBuiltin(name string) func(args []any) any {
	f := builtin.Builtins[builtin.Index[name]]
	return func(args []any) any {
		switch {
		case f.Fast != nil:
			return f.Fast(args[0])
		case f.Safe != nil:
			result, _, err := f.Safe(maxText, args...)
			return nonNil(must(result, err))
		default:
			return nonNil(must(f.Func(args...)))
		}
	}
}

func takes(params ...kind) []kind { return params }

func gives(t *typ) func([]*typ) *typ { return func([]*typ) *typ { return t } }

func (f function) least() int { return len(f.params) - f.optional }

func (f function) param(i int) kind { return f.params[min(i, len(f.params)-1)] }

func (f function) arity() string {
	count := fmt.Sprint(f.least())
	switch {
	case f.variadic:
		count += " or more"
	case f.optional > 0:
		count += fmt.Sprintf(" to %d", len(f.params))
	case f.least() == 1:
		return "1 argument"
	}
	return count + " arguments"
}

// verify checks the arguments whose types were not known before the run.
func (f function) verify(args []any) {
	for i, arg := range args {
		if param := f.param(i); param == kindInt {
			args[i] = asInt(arg)
		} else {
			requireKind(arg, param)
		}
	}
}
