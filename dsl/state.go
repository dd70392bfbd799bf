package dsl

import (
	"slices"
	"strings"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/check"
	"github.com/graphrun/graphrun/internal/lang/grammar"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
)

// reducerKinds says which types each reducer suits.
var reducerKinds = map[engine.Reducer][]value.Kind{
	engine.AddMessages: {value.Messages},
	engine.Append:      {value.List, value.Documents, value.Memories},
	engine.Union:       {value.List, value.Documents, value.Memories},
	engine.Add:         {value.Int, value.Number, value.String},
	engine.Merge:       {value.Map, value.Object},
}

func (c *compiler) declareState(n *syntax.Node) {
	c.fields = map[string]int{}
	c.migrations = map[migration]*syntax.Node{}
	var conversations []string
	for _, pair := range c.entries(n, "`state`") {
		errorsBefore, unknownBefore := len(c.List), c.types.unknown
		declared, d := c.declare(pair, grammar.Field, false)
		f := engine.Field{Field: declared, Reducer: engine.Replace}
		if f.Type.Kind == value.Messages {
			f.Reducer = engine.AddMessages
			conversations = append(conversations, f.Name)
		}
		if d.section != nil {
			d.declareReducer(&f)
			d.declareLifetime(&f)
			d.declareMigrations(&f)
		}
		faulty := d.section == nil || c.types.unknown > unknownBefore || c.List[errorsBefore:].HasErrors() || hasInvalid(pair.Value)
		c.fields[f.Name] = len(c.graph.Fields)
		c.graph.Fields = append(c.graph.Fields, f)
		c.outline.Fields = append(c.outline.Fields, check.Field{Pos: pair.Key.Pos, Faulty: faulty})
	}
	if slices.Contains(conversations, "messages") {
		c.graph.Conversation = "messages"
	} else if len(conversations) == 1 {
		c.graph.Conversation = conversations[0]
	}
}

func (d fieldCompiler) declareReducer(f *engine.Field) {
	if custom := d.group("reducer"); custom != nil {
		f.Reducer = engine.Custom
		scope := d.c.constants.With("old", f.Type).With("new", f.Type)
		combine, vars := expression{custom.in(scope).expression("expr", f.Type), custom.pos("expr")}, d.c.vars
		if combine.Expr != nil {
			d.c.fixVars(combine.Reads())
		}
		f.Combine = func(old, written any, now time.Time) (any, error) {
			return combine.Eval(fixedEnv{map[string]any{"old": old, "new": written, "vars": vars}, now})
		}
		return
	}
	name, ok := d.Constant("reducer").(string)
	if !ok {
		return
	}
	kinds, limited := reducerKinds[engine.Reducer(name)]
	switch {
	case d.uncertain:
	case limited && !slices.Contains(kinds, f.Type.Kind):
		d.Errorf("reducer", "type-mismatch", "the reducer %s is for %s, and %s is %s", name, anyOf(kinds), f.Name, f.Type)
	case name == string(engine.Add) && f.Type.Date:
		d.Errorf("reducer", "type-mismatch", "the reducer add would join two dates into text that is none")
	case name == string(engine.Add) && len(f.Type.Enum) > 0:
		d.Errorf("reducer", "type-mismatch", "the reducer add would take %s outside its enum", f.Name)
	default:
		f.Reducer = engine.Reducer(name)
	}
}

func (d fieldCompiler) declareLifetime(f *engine.Field) {
	public, _ := d.Constant("public").(string)
	f.Public = engine.Access(public)
	f.PerRun = d.Constant("scope") == "run"
	f.KeepLast, _ = d.static("keep_last").(int)
	if _, isList := f.Type.Element(); f.KeepLast > 0 && !isList && !d.uncertain {
		d.Errorf("keep_last", "type-mismatch", "`keep_last` is for lists and messages, and %s is %s", f.Name, f.Type)
	}
}

// anyOf returns "a, b or c".
func anyOf(kinds []value.Kind) string {
	names := lists.Map(kinds, value.Kind.String)
	last := len(names) - 1
	if last == 0 {
		return names[0]
	}
	return strings.Join(names[:last], ", ") + " or " + names[last]
}
