package nodes

import "time"

// A Template is an option whose value is computed when the node runs.
type Template interface {
	// Eval returns a value of the option's type. An error names the place in the flow.
	Eval(env Env) (any, error)
}

// An Env supplies the names in an expression. A task is one.
type Env interface {
	Lookup(name string) any
	Now() time.Time
}

// Bind returns env with one more name.
func Bind(env Env, name string, v any) Env { return binding{env, name, v} }

type binding struct {
	Env
	name  string
	value any
}

func (b binding) Lookup(name string) any {
	if name == b.name {
		return b.value
	}
	return b.Env.Lookup(name)
}

// An evaluator keeps the first error of several templates, to be checked once.
type evaluator struct {
	env Env
	err error
}

// eval returns the zero T for an absent option.
func eval[T any](e *evaluator, template Template) T {
	var v any
	if template != nil && e.err == nil {
		v, e.err = template.Eval(e.env)
	}
	typed, _ := v.(T)
	return typed
}

// atTime is an Env in which now() is another time.
type atTime struct {
	Env
	now time.Time
}

func (e atTime) Now() time.Time { return e.now }
