package dsl

import (
	"slices"
	"strings"

	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/text/spell"
	"github.com/graphrun/graphrun/nodes"
)

// foreignKeys lists each of our keys, followed by what other tools call it.
var foreignKeys = [...][]string{
	{"when", "if", "condition", "guard"},
	{"from", "source", "knowledge"},
	{"to", "target", "next", "goto", "then"},
	{"into", "output", "outputs", "result", "save_as", "to"},
	{"type", "kind"},
	{"nodes", "steps"},
	{"retry", "retries"},
	{"attempts", "max_attempts", "times", "count"},
	{"system", "system_prompt", "instructions"},
	{"text", "message", "content", "prompt"},
	{"question", "prompt", "text", "message"},
	{"update", "set", "values"},
	{"top_k", "k", "limit"},
	{"for_each", "map", "loop", "each"},
	{"enum", "values", "choices", "options"},
	{"fields", "properties"},
	{"nullable", "optional"},
	{"file", "path", "flow"},
	{"files", "path", "paths"},
	{"with", "input", "inputs", "args"},
}

// reportUnknownKey reports a key, and replaces it by the one that was probably meant,
// so that no missing key is reported as well. The value is kept only after a typo:
// under another tool's key it may have another form.
func reportUnknownKey(s *section, what string, pair syntax.Pair) {
	key, names := pair.Key.Text, optionNames(s.options)
	meant, isTypo := spell.Nearest(key, names)
	for _, foreign := range foreignKeys {
		if slices.Contains(foreign[1:], key) && s.option(foreign[0]) != nil && s.node.Get(foreign[0]) == nil {
			meant, isTypo = foreign[0], false
			break
		}
	}
	hint := "; did you mean \"" + meant + "\"?"
	switch {
	case slices.Contains([]string{"next", "to", "then", "goto"}, key) && s.option("on_error") != nil:
		meant, hint = "", "; what runs next is said under `edges`"
	case meant == "" && strings.Contains(key, ":"):
		hint = "; put a space after the colon"
	case meant == "":
		hint = spell.HintOrList(key, names, "its keys are")
	}
	s.c.Errorf(pair.Key.Pos, "unknown-key", "%s has no key %q%s", what, key, hint)
	if meant == "" || s.node.Get(meant) != nil {
		s.uncertain = true
		return
	}
	if !isTypo || len(key) > len(meant)+2 {
		pair.Value = &syntax.Node{Kind: syntax.Invalid, Pos: pair.Value.Pos}
	}
	pair.Key = literal(meant, pair.Key.Pos)
	s.node = &syntax.Node{Kind: syntax.Map, Pos: s.node.Pos, Pairs: append(knownPairs(s), pair)}
}

func knownPairs(s *section) []syntax.Pair {
	return slices.DeleteFunc(slices.Clone(s.node.Pairs), func(pair syntax.Pair) bool { return s.option(pair.Key.Text) == nil })
}

func reportMissingKey(s *section, what string, option nodes.Option) {
	switch {
	case s.node.Get(option.Name) != nil:
		s.Errorf(option.Name, "missing-key", "`%s` has no value", option.Name)
	case option.Name == "version":
		s.Errorf(option.Name, "missing-key", "%s needs `version: 1`", what)
	default:
		s.Errorf(option.Name, "missing-key", "%s needs `%s`", what, option.Name)
	}
}

func optionNames(options []nodes.Option) []string {
	return lists.Map(options, func(o nodes.Option) string { return o.Name })
}
