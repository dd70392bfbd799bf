package dsl_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/testkit/modeltest"
)

func TestFieldsHoldWhatTheFlowWrites(t *testing.T) {
	for _, c := range []struct{ name, field, write, want string }{
		{"text starts empty", "string", "", `""`},
		{"an enum starts as its first value", "{type: string, enum: [no, on, 2024-10-01]}", "", `"no"`},
		{"a nullable field starts as null", "{type: int, nullable: true}", "", `null`},
		{"an object starts with its fields", "{type: object, fields: {a: int, b: {type: string, default: x}}}", "", `{"a":0,"b":"x"}`},
		{"a default may use vars", "{type: int, default: '${vars.k * 2}'}", "", `6`},
		{"a default of false or zero counts", "{type: int, nullable: true, default: 0}", "", `0`},
		{"an int is exact", "int", "update: {f: 9007199254740993}", `9007199254740993`},
		{"a date is text", "string", "update: {f: 2024-10-01}", `"2024-10-01"`},
		{"one expression keeps its type", "any", "update: {f: '${[1, vars.k]}'}", `[1,3]`},
		{"text around it makes text", "any", "update: {f: ' ${[1, null]}${null}'}", `" [1,null]"`},
		{"two dollars are a literal", "string", "update: {f: '$${input}'}", `"${input}"`},
		{"input is never evaluated", "string", "update: {f: '${input}'}", `"${vars.k}"`},
		{"templates nest", "map<list<int>>", "update: {f: {a: [1, '${vars.k}']}}", `{"a":[1,3]}`},
		{"add sums", "{type: number, reducer: add}", "update: {f: 0.25}", `0.5`},
		{"add joins text", "{type: string, reducer: add}", "update: {f: ab}", `"abab"`},
		{"append takes an element", "{type: list<int>, reducer: append}", "update: {f: 1}", `[1,1]`},
		{"append takes a list", "{type: list<int>, reducer: append}", "update: {f: [1, 2]}", `[1,2,1,2]`},
		{"union leaves out repeats", "{type: list<int>, reducer: union}", "update: {f: [1, 2]}", `[1,2]`},
		{"keep_last drops the oldest", "{type: list<int>, reducer: append, keep_last: 3}", "update: {f: [1, 2]}", `[2,1,2]`},
		{"merge keeps other keys", "{type: object, reducer: merge, fields: {a: int, b: int}, default: {a: 5}}", "update: {f: {b: 1}}", `{"a":5,"b":1}`},
		{"an expression reduces", "{type: int, reducer: {expr: 'old * 10 + new + vars.k'}}", "update: {f: 1}", `44`},
		{"replace passes the reducer", "{type: int, reducer: add}", "replace: {f: 2}", `2`},
		{"reset comes first", "{type: int, reducer: add, default: 5}", "reset: f, update: {f: 1}", `6`},
		{"a run field starts afresh", "{type: int, reducer: add, scope: run}", "update: {f: 1}", `1`},
		{"items come in order", "{type: list<int>, reducer: append, scope: run}", "for_each: 5..7, when: index != 1, update: {f: '${item}'}", `[5,7]`},
	} {
		t.Run(c.name, func(t *testing.T) {
			thread := start(t, sourceOf(completed("vars: {k: 3}\nstate: {f: "+c.field+"}\nnodes:\n  a: {type: set, "+c.write+"}\n")), dsl.Options{})
			thread.send("first")
			if result := thread.send("${vars.k}"); value.JSON(result.State["f"]) != c.want || result.Status != engine.Done {
				t.Errorf("after two runs f is %s (%v), want %s", value.JSON(result.State["f"]), result.Failure, c.want)
			}
		})
	}
}

func TestAFailureInARunNamesItsPlace(t *testing.T) {
	flow := completed("state: {n: int, v: {type: any, default: x}}\nnodes:\n  a:\n    type: reply\n    text: ${state.n / state.v}\n")
	if failure := start(t, sourceOf(flow), dsl.Options{}).send("").Failure; failure == nil || !strings.Contains(failure.Message, "flow.yaml:5:11") {
		t.Errorf("got %v", failure)
	}
}

func TestVarsSetOptionsAndCanBeOverridden(t *testing.T) {
	t.Chdir(folderOf(t, map[string]string{"faq/a.md": "Tea is green.", "faq/b.md": "Tea is black.", "faq/c.md": "Tea is white."}))
	flow := sourceOf(completed("vars: {k: 1}\nknowledge: {faq: {files: faq}}\nstate: {docs: documents}\n" +
		"nodes:\n  a: {type: retrieve, from: faq, into: docs, top_k: '${vars.k}'}\n  b: {type: reply, text: '${len(state.docs)}'}\n"))
	for want, vars := range map[string]map[string]string{"1": nil, "2": {"k": "2"}} {
		if got := start(t, flow, dsl.Options{Vars: vars}).send("tea").Reply; got != want {
			t.Errorf("with %v: %q passages, want %s", vars, got, want)
		}
	}
	for want, vars := range map[string]map[string]string{"vars.k": {"k": "few"}, `no var "kk"`: {"kk": "1"}} {
		if _, err := dsl.Compile(flow, dsl.Options{Vars: vars}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("with %v: %v", vars, err)
		}
	}
}

func TestModelsReadTheEnvironmentOnlyToRun(t *testing.T) {
	server := modeltest.Start(t, func(r modeltest.Request) modeltest.Response {
		return modeltest.Response{Text: r.Model + " " + r.Header.Get("Authorization")}
	})
	flow := sourceOf(completed("models:\n  default:\n    model: openai/${env.NAME ?? 'small'}\n    base_url: ${env.URL}\n    api_key: ${env.KEY}\n" +
		"state: {messages: messages}\nnodes:\n  a: {type: llm}\n"))
	environment := map[string]string{"URL": server.URL}
	options := dsl.Options{Getenv: func(name string) string { return environment[name] }}
	if err := start(t, flow, options).flow.Ready(); err == nil || !strings.Contains(err.Error(), "flow.yaml:5:16: the environment variable KEY") {
		t.Errorf("with no key: %v", err)
	}
	environment["KEY"] = "k"
	if got := start(t, flow, options).send("Hi").Reply; got != "small Bearer k" {
		t.Errorf("got %q", got)
	}
	options.Model, options.BaseURL = "openai/other", server.URL
	if got := start(t, flow, options).send("Hi").Reply; !strings.HasPrefix(got, "other") || strings.Contains(got, "Bearer k") {
		t.Errorf("another model must not get the flow's key: %q", got)
	}
}

func TestSubflowsUseTheirCallersModelsAndPassQuestionsUp(t *testing.T) {
	server := modeltest.Start(t, func(r modeltest.Request) modeltest.Response {
		return modeltest.Response{Text: "On " + r.Last().Content}
	})
	folder := folderOf(t, map[string]string{
		"parts/draft.yaml": completed("state: {topic: string, tone: string, draft: string}\nnodes:\n  tone: {type: ask, question: Tone?, into: tone}\n" +
			"  write: {type: llm, model: fast, prompt: '${state.topic}, ${state.tone}', into: draft}\n"),
	})
	flow := completed("models: {fast: {model: openai/x, base_url: '" + server.URL + "'}}\nstate: {drafts: {type: list<string>, reducer: append}}\n" +
		"nodes:\n  sub: {type: flow, file: parts/draft.yaml, with: {topic: '${input}'}, into: {drafts: draft}}\n")
	thread := start(t, dsl.Source{Path: filepath.Join(folder, "main.yaml"), Data: []byte(flow)}, dsl.Options{Getenv: noEnvironment})
	if result := thread.send("tea"); result.Reply != "Tone?" {
		t.Fatalf("got %+v", result)
	}
	if got := value.JSON(thread.send("dry").State["drafts"]); got != `["On tea, dry"]` {
		t.Errorf("got %s", got)
	}
}

func TestTheHashIgnoresHowAFlowWasSaved(t *testing.T) {
	hash := func(text string) string { return start(t, sourceOf(text), dsl.Options{}).flow.Graph.Hash }
	flow := completed("nodes:\n  a: {type: reply, text: Hello}\n")
	if hash(flow) != hash("\ufeff# A comment\r\n"+strings.ReplaceAll(flow, "\n", "\r\n")) || hash(flow) == hash(strings.Replace(flow, "Hello", "Bye", 1)) {
		t.Error("the hash must follow the content alone")
	}
}
