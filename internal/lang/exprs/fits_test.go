package exprs

import (
	"testing"

	"github.com/graphrun/graphrun/engine/value"
)

func TestFitsFollowsCoerce(t *testing.T) {
	message, _ := of(value.Messages).Element()
	required := value.Type{Kind: value.Object, Fields: []value.Field{{Name: "id", Type: text, Required: true}, {Name: "n", Type: integer}}}
	for _, c := range []struct {
		source string
		into   value.Type
		want   finding // zero if it fits
	}{
		{source: `state.count`, into: number},
		{source: `2.0`, into: integer},
		{source: `round(state.ratio)`, into: integer},
		{source: `state.extra.n`, into: integer},
		{source: `now()`, into: text},
		{source: `nil`, into: nullable(text)},
		{source: `state.budget ?? 0`, into: integer},
		{source: `[]`, into: of(value.Documents)},
		{source: `{}`, into: person},
		{source: `state.people[0]`, into: person},
		{source: `state.done ? "fast" : state.mode`, into: mode},
		{source: `input`, into: message},
		{source: `last(state.messages)`, into: message},
		{source: `["hi", {role: "ai", content: input}]`, into: of(value.Messages)},
		{source: `map(state.docs, {{text: .title}})`, into: of(value.Documents)},
		{source: `state.docs`, into: value.ListOf(value.MapOf(of(value.Any)))},

		{`state.count / 2`, integer, finding{codeMismatch, "state.count / 2", "int() or round()"}},
		{`state.count`, text, finding{codeMismatch, "state.count", "string()"}},
		{`state.docs`, of(value.Bool), finding{codeMismatch, "state.docs", "len(state.docs) > 0"}},
		{`state.done ? 1 : nil`, integer, finding{codeMismatch, "nil", "nullable: true"}},
		{`state.tags`, value.ListOf(integer), finding{codeMismatch, "state.tags", "expected list<int>"}},
		{`state.docs`, of(value.Messages), finding{codeMismatch, "state.docs", "expected messages"}},
		{`[1, "a"]`, value.ListOf(integer), finding{codeMismatch, `"a"`, "expected int"}},
		{`{name: "a", age: "b"}`, person, finding{codeMismatch, `"b"`, "expected int"}},
		{`{naem: "a"}`, person, finding{codeUnknownField, "naem", `did you mean "name"?`}},
		{`{n: 1}`, required, finding{codeMismatch, "{n: 1}", `"id" is missing`}},
		{`let p = {name: 1}; p`, person, finding{codeMismatch, "p", `"name" is int, not string`}},
		{`map(1..2, {{naem: "a"}})`, value.ListOf(person), finding{codeUnknownField, "naem", "no field"}},
		{`state.行程`, value.ListOf(person), finding{codeMismatch, "state.行程", `no field "城市"`}},
		{`{role: "bot"}`, message, finding{codeEnum, `"bot"`, "assistant"}},
		{`state.done ? "fast" : "slwo"`, mode, finding{codeEnum, `"slwo"`, `did you mean "slow"?`}},
		{`map(state.tags, # == "a" ? "slow" : "x")`, value.ListOf(mode), finding{codeEnum, `"x"`, "fast, slow"}},
		{`last(state.messages).role`, mode, finding{codeEnum, "last(state.messages).role", "never"}},
		{`state.budget`, integer, finding{codeNullable, "state.budget", "may be null"}},
	} {
		e := mustCompile(t, c.source)
		v, err := e.Eval(newEnv())
		if err != nil {
			t.Fatalf("%s: %v", c.source, err)
		}
		if c.want == (finding{}) {
			wantProblems(t, c.source, e.Fits(c.into))
			if recordKind(c.into) == value.Messages { // only the list reads a string as a message
				c.into, v = of(value.Messages), []any{v}
			}
			if _, err := c.into.Coerce(v); err != nil {
				t.Errorf("%s fits %s, but Coerce says: %v", c.source, c.into, err)
			}
			continue
		}
		wantProblems(t, c.source, e.Fits(c.into), c.want)
	}
}

func TestTemplateFitsAsText(t *testing.T) {
	for _, c := range []struct {
		source string
		into   value.Type
		want   []finding
	}{
		{"${state.count}", integer, nil},
		{"${input}t", mode, nil},
		{"fsat", mode, []finding{{codeEnum, "fsat", `did you mean "fast"?`}}},
		{"${ '杭' }", mode, []finding{{codeEnum, "'杭'", "fast, slow"}}},
		{"state.count + 1", integer, []finding{{codeMismatch, "state.count + 1", "is written ${…}"}}},
		{"${state.count} + 1", integer, []finding{{codeMismatch, "${state.count} + 1", "exactly one ${…}"}}},
	} {
		e, _ := testScope().Template(c.source)
		wantProblems(t, c.source, e.Fits(c.into), c.want...)
	}
}
