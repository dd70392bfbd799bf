package exprs

import (
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/vm"

	"github.com/graphrun/graphrun/engine/value"
)

var (
	errWork  = errors.New("the expression needs too much time or memory; use smaller lists or fewer nested loops")
	errText  = fmt.Errorf("the text would be longer than %d MiB", maxText>>20)
	errRange = fmt.Errorf("a range may have at most %d elements", maxRange)
	errDepth = fmt.Errorf("the value is nested more than %d levels deep", maxDepth)
)

// fail stops an evaluation by panicking, as expr's own operations do. Its VM turns
// that into an error, so a call need not allocate for an error result.
func fail(err error) { panic(err) }

func failf(format string, args ...any) { fail(fmt.Errorf(format, args...)) }

// must returns v, or stops the evaluation with err.
func must[T any](v T, err error) T {
	if err != nil {
		fail(err)
	}
	return v
}

// An evaluation is the state of one call of Eval.
type evaluation struct {
	machine vm.VM
	env     Env
	roots   []binding // each name is looked up once
	work    int
}

type binding struct {
	name  string
	value any
}

var evaluations = sync.Pool{New: func() any {
	// expr's budget refuses a 1 MB string and does not bound time; work replaces it.
	return &evaluation{machine: vm.VM{MemoryBudget: math.MaxInt}}
}}

func newEvaluation(env Env) *evaluation {
	ev := as[*evaluation](evaluations.Get())
	ev.env, ev.work = env, 0
	return ev
}

func (ev *evaluation) release() {
	const maxKeptStack = 256
	if cap(ev.machine.Stack) > maxKeptStack {
		return
	}
	clear(ev.roots)
	ev.env, ev.roots = nil, ev.roots[:0]
	evaluations.Put(ev)
}

func (ev *evaluation) run(p *program) (any, error) {
	result, err := ev.machine.Run(p.code, ev)
	if err != nil {
		return nil, p.explain(err)
	}
	return asRecords(result, p.records), nil
}

// explain puts the failing part of the expression before the cause.
func (p *program) explain(err error) error {
	cause, ok := errors.AsType[*file.Error](err)
	if !ok {
		return err
	}
	site := p.tree
	if i := cause.From - 1; i >= 0 && i < len(p.sites) {
		site = p.sites[i]
	}
	return fmt.Errorf("%s: %s", p.source.quote(site), shorten(cause.Message, maxMessage))
}

func (ev *evaluation) lookup(name string) any {
	for _, b := range ev.roots {
		if b.name == name {
			return b.value
		}
	}
	v := nonNil(ev.env.Lookup(name))
	ev.roots = append(ev.roots, binding{name, v})
	return v
}

func (ev *evaluation) spend(units int) {
	if ev.work += units; ev.work > maxWork {
		fail(errWork)
	}
}

// A cost is how much of a value an operation goes through.
type cost uint8

const (
	costText    cost = iota // a text's bytes, but nothing of a list
	costShallow             // also a list's or map's length
	costDeep                // everything inside
)

func (ev *evaluation) charge(v any, c cost) {
	switch text, isText := v.(string); {
	case isText:
		ev.spend(len(text) / bytesPerUnit)
	case c == costShallow && hasKind(v, kindList|kindMap):
		ev.spend(length(v))
	case c == costDeep:
		ev.chargeAll(v, 0)
	}
}

// chargeAll counts a shared part each time it occurs, as comparing or printing it
// would. So a list that doubles with each let hits the limit, instead of being walked
// for ever.
func (ev *evaluation) chargeAll(v any, depth int) {
	if depth > maxDepth {
		fail(errDepth)
	}
	ev.spend(1)
	switch v := v.(type) {
	case string:
		ev.spend(len(v) / bytesPerUnit)
	case []any:
		for _, element := range v {
			ev.chargeAll(element, depth+1)
		}
	case map[string]any:
		for key, entry := range v {
			ev.spend(len(key) / bytesPerUnit)
			ev.chargeAll(entry, depth+1)
		}
	case []value.Message, []value.Document, []value.Memory:
		ev.chargeAll(elements(v), depth)
	case value.Message:
		ev.spend(len(v.Content)/bytesPerUnit + len(v.Sources) + len(v.Files))
		for _, call := range v.ToolCalls {
			ev.chargeAll(call.Args, depth+1)
		}
	case value.ToolCall:
		ev.chargeAll(v.Args, depth+1)
	case value.Document:
		ev.spend((len(v.Title) + len(v.Text)) / bytesPerUnit)
		ev.chargeAll(v.Meta, depth+1)
	case value.Memory:
		ev.spend(len(v.Text) / bytesPerUnit)
		ev.chargeAll(v.Value, depth+1)
	}
}

// The limits on an expression, all far above real use.
const (
	maxSource  = 64 << 10 // bytes of one expression
	maxNodes   = 10_000   // parts of its tree; expr's parser has the same limit
	maxShape   = 1000     // parts of an inferred type, past which it is any
	maxMessage = 200      // runes of an error that may quote data

	maxRange = 1_000_000 // elements of a..b
	maxText  = 64 << 20  // bytes of a text that is built
	maxDepth = 200       // nesting of a value

	// maxWork bounds both the time and the memory of one evaluation. A unit is
	// one operation in a loop, one element, or bytesPerUnit of text.
	maxWork      = 10_000_000
	bytesPerUnit = 16
)
