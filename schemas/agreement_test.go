package schemas

import (
	"strings"
	"testing"
)

// A sample is a file with one gap, and texts that fill it well or badly.
type sample struct {
	file, frame    string
	valid, invalid []string
}

const (
	head  = "version: 1\nvars: {n: 2, wait: 1s}\n"
	state = "state: {messages: messages, n: int, found: memories}\n"
	node  = "nodes: {a: {type: set}}\n"
	edges = "edges: [{from: START, to: a}]\n"
)

var samples = []sample{
	{
		"flow.yaml", "GAP\n" + node + edges,
		[]string{"version: 1", "version: 1\nname: 2024", "version: 1\ndescription:", "version: 1\nx-anchors: [1]"},
		[]string{"name: x", "version: 2", "version: 1\ntitle: x", "version: 1\nname: [x]", "version: 1\nvars: [x]"},
	},
	{
		"flow.yaml", head + node + edges + "GAP\n",
		[]string{
			"max_steps: 5", "max_steps: ${vars.n}",
			"models: {default: openai/gpt-4o-mini, x-note: [1]}",
			"models: {default: {model: openai/m, retries: 0, timeout: 1d12h, headers: {a: '${env.A}'}, extra: {top_p: 0.5}}}",
			"knowledge: {faq: {files: docs}}", "knowledge: {faq: {files: [docs], chunk: {size: 500}}}",
			"intercept: [{when: 'input == \"/reset\"', to: a}]",
		},
		[]string{
			"max_steps: 0", "max_steps: many", "max_steps: 1.5",
			"models: [openai/m]", "models: {default: {base_url: 'http://localhost'}}", "models: {default: {model: openai/m, timeout: soon}}",
			"models: {default: {model: openai/m, headers: [a]}}",
			"knowledge: {faq: {}}", "knowledge: {faq: {files: docs, chunk: {sise: 5}}}",
			"intercept: [{to: a}]", "intercept: {when: true, to: a}",
		},
	},
	{
		"flow.yaml", head + node + edges + "state:\n  目的地: GAP\n",
		[]string{
			"string", "list<map<int>>", "{type: int, default: '${vars.n}', reducer: add}", "{type: int, reducer: {expr: 'max(old, new)'}}",
			"{type: string, enum: [a, b], nullable: true, scope: run}", "{type: list<object>, keep_last: 3, fields: {a: int, b: {type: bool}}}",
		},
		[]string{
			"str", "list", "list<text>", "[string]", "{default: 1}", "{type: int, reducer: sum}", "{type: int, reducer: {}}",
			"{type: int, scope: forever}", "{type: int, nullable: maybe}", "{type: object, fields: {a: {type: int, reducer: add}}}",
		},
	},
	{
		"flow.yaml", head + state + edges + "nodes:\n  a: GAP\n",
		[]string{
			"{type: llm, temperature: 0.5, max_tokens: '${state.n}', cache: 1h, x-note: 1}", "{type: llm, into: [n], prompt: 42}",
			"{type: llm, timeout: '${vars.wait}', retry: {attempts: 2}, on_error: continue, system: null}",
			"{type: trim, max_messages: 4, start_on: user, prefer: [cited]}", "{type: set, when: true, update: {n: 1}, reset: found}",
			"{type: memory, forget: last}", "{type: memory, forget: {kind: goal}, namespace: '${[run.user]}'}",
			"{type: flow, file: draft.yaml, with: {topic: tea}, for_each: '[1]', concurrency: 2}",
			"{type: extract-memory, rules: [{match: tea}], profile: {name: string}}",
		},
		[]string{
			"llm", "{}", "{type: lmm}", "{type: llm, temperature: 3}", "{type: llm, temperature: warm}", "{type: llm, system: [a]}",
			"{type: llm, retry: 3}", "{type: llm, trim: {strategy: middle}}", "{type: reply}", "{type: reply, text: a, cache: 1h}",
			"{type: ask, question: a, for_each: '[1]'}", "{type: memory, forget: some}", "{type: set, update: [n]}",
			"{type: trim, max_messages: 4, prefer: long}", "{type: extract-memory, rules: {match: tea}}",
		},
	},
	{
		"flow.yaml", head + node + edges + "tools:\n  t: GAP\n",
		[]string{
			"{expr: 1 + 1, parameters: {city: string}}", "{http: {url: 'http://localhost/a', method: POST, json: [1]}, approve: true}",
			"{command: [echo, 1], stdin: {a: 1}, timeout: 5s}", "{mcp: {command: [server]}, only: read}", "{flow: draft.yaml, result: draft}",
		},
		[]string{"echo", "{http: {}}", "{http: {url: 'http://localhost/a', method: FETCH}}", "{expr: '1', approve: maybe}", "{shell: ls}"},
	},
	{
		"flow.yaml", head + node + "edges: GAP\n",
		[]string{"[{from: START, to: [a]}, {from: [a], to: END}]"},
		[]string{"{from: START, to: a}", "[{from: START}]", "[{from: START, to: a, if: true}]", "[{from: START, to: {a: 1}}]"},
	},
	{
		"draft.eval.yaml", "cases: [{message: hi, more: [a, b], fields: {topic: tea}}]\nscores: {a: true, b: {judge: It rhymes.}}\nGAP\n",
		[]string{"min: {a: 0.5}", "set: ${case.fields}", "turns: ${case.more}", "turns: [hi, {message: '${case.message}', expect: {status: done}}]"},
		[]string{"min: {a: 90}", "min: 0.5", "mesage: hi", "turns: hi", "turns: [{mesage: hi}]", "set: topic"},
	},
	{
		"draft.test.yaml", "GAP\n",
		[]string{"x-mocks: {}\ntests: [{name: a, user: 7, now: 2026-03-01, vars: {tone: dry}, mock: {write: a}, turns: [{}]}]"},
		[]string{"test: []", "tests: {}", "tests: [{turns: [{}]}]", "tests: [{name: a}]", "tests: [{name: a, turns: [hello]}]"},
	},
	{
		"draft.test.yaml", "tests:\n  - name: a\n    turns:\n      - GAP\n",
		[]string{
			"{message: 8000, set: {topic: tea}, pause_before: write}", "{answers: {write: [a, b]}}",
			"{mock: {write: [{error: down}, {tool_calls: [{name: a}]}]}}",
			"{expect: {status: waiting, path: [], reply: hi, questions: [a, {contains: [b, c]}]}}",
			"{expect: {error: {matches: a}, state: {topic: a}, assert: 'reply == \"\"'}}",
		},
		[]string{
			"{mesage: hi}", "{message: [hi]}", "{set: [topic]}", "{mock: hi}", "{expect: {status: ok}}", "{expect: {reply: [a]}}",
			"{expect: {reply: {has: a}}}", "{expect: {reply: {equals: [a]}}}", "{expect: {questions: a}}", "{expect: {assert: [{a: b}]}}",
		},
	},
}

func TestSchemaAndCompilerAgree(t *testing.T) {
	j := newJudge(t)
	for _, s := range samples {
		for valid, fillings := range map[bool][]string{true: s.valid, false: s.invalid} {
			for _, filling := range fillings {
				j.agree(t, j.write(t, s.file, strings.Replace(s.frame, "GAP", filling, 1)), valid)
			}
		}
	}
}
