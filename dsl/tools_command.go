package dsl

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/tool"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/nodes"
)

// A word is one element of a command, as written. It may stand for no argument
// (null) or for several (a list).
type word struct {
	whole    nodes.Template
	segments []segment
}

func (w word) hasFreeText() bool {
	return slices.ContainsFunc(w.segments, func(s segment) bool { return s.free })
}

func compileCommandTool(t toolCompiler) {
	words, stdin, env := compileCommand(t), t.Template("stdin"), compileProgramEnv(t)
	if words != nil {
		checkScriptVariables(t, t.value("command").Items)
	}
	t.entry.setRun(func(ctx context.Context, call *toolCall) (any, error) {
		command := tool.Command{Program: t.c.program(call, words, env), Stdin: value.Text(call.eval(stdin)), Key: call.key}
		if call.err != nil {
			return nil, call.err
		}
		return command.Run(ctx, call.keep)
	})
}

func compileProgramEnv(t toolCompiler) nodes.Template {
	requireFixedNames(t, "env")
	return compileTextMap(t, "env")
}

func (c *compiler) program(call *toolCall, words []word, env nodes.Template) tool.Program {
	p := tool.Program{Dir: filepath.Dir(c.source.Path), Env: call.evalMap(env)}
	optionsEnded := false
	for _, w := range words {
		for _, argument := range tool.Texts(call.eval(w.whole)) {
			if !optionsEnded && looksLikeOption(argument) && call.startsWithFreeText(w) {
				call.err = fmt.Errorf("the argument %.60q starts with -, so the program would take it for an option", argument)
			}
			optionsEnded = optionsEnded || argument == "--"
			p.Argv = append(p.Argv, argument)
		}
	}
	return p
}

func looksLikeOption(argument string) bool {
	_, err := strconv.ParseFloat(argument, 64)
	isNumber := err == nil && strings.Trim(argument, "-.0123456789") == ""
	return strings.HasPrefix(argument, "-") && !isNumber
}

// startsWithFreeText reports whether the start of the word comes from a run.
func (c *toolCall) startsWithFreeText(w word) bool {
	for _, p := range w.segments {
		if value.Text(c.eval(p)) != "" {
			return p.free
		}
	}
	return false
}

func compileCommand(t toolCompiler) []word {
	n := t.value("command")
	if n.Kind != syntax.List || len(n.Items) == 0 {
		if n.Kind != syntax.Invalid {
			t.Errorf("command", "type-mismatch", "`command` is a list of a program and its arguments, such as [ls, -l], since no shell reads it")
		}
		return nil
	}
	words := make([]word, len(n.Items))
	for i, item := range n.Items {
		if !item.IsScalar() {
			t.c.expect(item, syntax.String, "an argument of `command`")
			continue
		}
		if item.Kind != syntax.String { // 007, true and ~ are text in a command
			item = literal(item.Text, item.Pos)
		}
		whole := t.values("command").compile(item, anyType)
		words[i] = word{whole, segmentsOf(whole)}
	}
	if words[0].hasFreeText() {
		t.c.Errorf(n.Items[0].Pos, "unsafe-argument", "the program must be fixed by the flow, or chosen from an enum")
	}
	if i := scriptIndex(n.Items); i > 0 && words[i].hasFreeText() {
		t.c.Errorf(n.Items[i].Pos, "unsafe-argument",
			"text from a run would be run as code here; pass it in `env` or `stdin`, or as a further argument after the script")
	}
	return words
}
