package dsl_test

import (
	"strings"
	"testing"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
)

func TestErrorsNeverQuoteTheEnvironment(t *testing.T) {
	const call = "nodes:\n  a: {type: call, tool: t}\n"
	for _, text := range []string{
		"models: {default: '${env.X}'}\n",
		"models: {default: '${upper(env.X)}/x'}\n",
		"models: {default: {model: openai/x, base_url: '${env.X}'}}\n",
		"models: {default: {model: 'openai/${env.X}', base_url: nowhere}}\n",
		"models: {default: {model: openai/x, timeout: '${env.X}'}}\n",
		"models: {default: {model: openai/x, retries: '${int(env.X)}'}}\n",
		"knowledge: {faq: {files: ['${env.X}']}}\n",
		"knowledge: {faq: {files: '${fromJSON(env.X)}'}}\n",
		"tools: {t: {description: T, command: [true, '${int(upper(env.X))}']}}\n" + call,
		"tools: {t: {description: T, command: [true], stdin: {a: ['${date(env.X[1:])}']}}}\n" + call,
		"tools: {t: {description: T, http: {url: 'http://127.0.0.1:0', query: {n: '${float(env.X[2:])}'}}}}\n" + call,
	} {
		options := dsl.Options{Getenv: func(name string) string { return map[string]string{"X": "a-hunter2"}[name] }}
		var message string
		if _, err := dsl.Compile(sourceOf(completed(text)), options); err != nil {
			message = err.Error()
		} else if result, err := start(t, sourceOf(completed(text)), options).runner.Start(t.Context(), engine.Input{}, engine.Options{}); err != nil {
			message = err.Error()
		} else if result.Failure != nil {
			message = result.Failure.Error()
		}
		if !strings.Contains(message, "not shown") || strings.Contains(strings.ToLower(message), "hunter2") {
			t.Errorf("%s gives %q", text, message)
		}
	}
}
