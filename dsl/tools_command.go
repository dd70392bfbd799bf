package dsl

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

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
	words, stdin, env := compileCommand(t), t.Template("stdin"), compileWithFixedNames(t, "env")
	if words != nil {
		checkScriptVariables(t, t.value("command").Items)
	}
	t.entry.setRun(func(ctx context.Context, call *toolCall) (any, error) {
		command := tool.Command{Program: t.program(call, words, env), Stdin: value.Text(call.eval(stdin)), Key: call.key}
		if call.err != nil {
			return nil, call.err
		}
		return command.Run(ctx, call.keep)
	})
}

func (t toolCompiler) program(call *toolCall, words []word, env nodes.Template) tool.Program {
	p := tool.Program{Dir: filepath.Dir(t.at.File), Env: call.evalMap(env)}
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
	for _, s := range w.segments {
		if value.Text(c.eval(s)) != "" {
			return s.free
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

var shellVariable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$(?:\$\{)?([A-Z][A-Z0-9_]{2,})\b`) })

// setForScripts are the variables that a shell, or graphrun, sets itself.
const setForScripts = "GRAPHRUN_IDEMPOTENCY_KEY RANDOM SECONDS PPID UID EUID IFS OLDPWD LINENO HOSTNAME REPLY OPTARG OPTIND PIPESTATUS BASHPID BASH_REMATCH"

// checkScriptVariables warns of a variable that a shell script reads and that will be
// empty.
func checkScriptVariables(t toolCompiler, words []*syntax.Node) {
	i := scriptIndex(words)
	if i == 0 || !strings.HasSuffix(words[0].Text, "sh") {
		return
	}
	script, given := words[i], t.node.Get("env")
	for _, match := range shellVariable().FindAllStringSubmatch(script.Text, -1) {
		name := match[1]
		isSet := strings.Count(script.Text, name) > strings.Count(script.Text, match[0]) || // it also appears without $, as in NAME=…
			given != nil && (given.Kind != syntax.Map || given.Get(name) != nil)
		if !isSet && !tool.IsInherited(name) && !slices.Contains(strings.Fields(setForScripts), name) {
			t.c.Warnf(script.Pos, "uninherited-variable", "the script reads $%s, which a command does not inherit; pass it with `env: {%[1]s: \"${env.%[1]s}\"}`", name)
			return
		}
	}
}

// scriptIndex returns which word a shell or an interpreter would run as code, or 0.
func scriptIndex(words []*syntax.Node) int {
	letters := "" // those of the options that take code, once an interpreter is named
	for i, w := range words[:len(words)-1] {
		text := strings.ToLower(w.Text)
		isOption := len(text) > 1 && (text[0] == '-' || text == "/c")
		switch {
		case letters == "":
			letters = codeOptions(text)
		case !isOption && strings.Contains(text, "."):
			return 0 // a script's file, and what follows are its own arguments
		case text == "-command" || text == "--eval" || (isOption && text[1] != '-' && strings.ContainsAny(text[len(text)-1:], letters)):
			return i + 1
		}
	}
	return 0
}

func codeOptions(program string) string {
	switch strings.TrimRight(strings.TrimSuffix(filepath.Base(program), ".exe"), ".0123456789") {
	case "sh", "bash", "dash", "zsh", "ksh", "fish", "cmd", "powershell", "pwsh", "python":
		return "c"
	case "node", "perl", "ruby":
		return "e"
	default:
		return ""
	}
}
