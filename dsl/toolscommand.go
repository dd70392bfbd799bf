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
	whole  nodes.Template
	pieces []piece
}

func (s *section) commandTool(e *toolEntry) {
	words, stdin, env := s.commandWords(), s.Template("stdin"), s.programEnv()
	if words != nil {
		s.checkScriptVariables(s.value("command").Items)
	}
	e.runs(func(ctx context.Context, call *toolCall) (any, error) {
		command := tool.Command{Program: s.c.program(call, words, env), Stdin: value.Text(call.eval(stdin)), Key: call.key}
		if call.err != nil {
			return nil, call.err
		}
		return command.Run(ctx, call.keep)
	})
}

func (s *section) programEnv() nodes.Template {
	s.forbidChosenNames("env")
	return s.namedValues("env")
}

func (c *compiler) program(call *toolCall, words []word, env nodes.Template) tool.Program {
	p := tool.Program{Dir: filepath.Dir(c.source.Path), Env: call.evalMap(env)}
	optionsEnded := false
	for _, w := range words {
		for _, argument := range tool.Texts(call.eval(w.whole)) {
			if !optionsEnded && looksLikeOption(argument) && call.leadsWithFreeText(w) {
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

// leadsWithFreeText reports whether a run chose how the word begins.
func (c *toolCall) leadsWithFreeText(w word) bool {
	for _, p := range w.pieces {
		if value.Text(c.eval(p)) != "" {
			return p.free
		}
	}
	return false
}

func (s *section) commandWords() []word {
	n := s.value("command")
	if n.Kind != syntax.List || len(n.Items) == 0 {
		if n.Kind != syntax.Invalid {
			s.Errorf("command", "type-mismatch", "`command` is a list of a program and its arguments, such as [ls, -l], since no shell reads it")
		}
		return nil
	}
	words := make([]word, len(n.Items))
	for i, item := range n.Items {
		if !item.IsScalar() {
			s.c.expect(item, syntax.String, "an argument of `command`")
			continue
		}
		item = literalIfNull(asWritten(item))
		if words[i].whole = s.values("command").compile(item, anyType); words[i].whole != nil {
			words[i].pieces = s.pieces(item)
		}
	}
	if slices.ContainsFunc(words[0].pieces, func(p piece) bool { return p.free }) {
		s.c.Errorf(n.Items[0].Pos, "unsafe-argument", "the program must be fixed by the flow, or chosen from an enum")
	}
	if i := scriptIndex(n.Items); i > 0 && slices.ContainsFunc(words[i].pieces, func(p piece) bool { return p.free }) {
		s.c.Errorf(n.Items[i].Pos, "unsafe-argument",
			"text from a run would be run as code here; pass it in `env` or `stdin`, or as a further argument after the script")
	}
	return words
}

// literalIfNull keeps a bare ~ or null, which a command means as text.
func literalIfNull(n *syntax.Node) *syntax.Node {
	if n.Kind == syntax.Null {
		return literal(n.Text, n.Pos)
	}
	return n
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
