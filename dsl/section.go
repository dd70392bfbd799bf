package dsl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/exprs"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/text/spell"
	"github.com/graphrun/graphrun/nodes"
)

// A section reads a mapping whose keys are a known list of options. The types
// that compile nodes, edges, fields and tools each wrap one.
type section struct {
	c       *compiler
	node    *syntax.Node
	at      diag.Pos // where a missing key is reported
	options []nodes.Option
	read    []bool // by option: whether its value was asked for
	scope   *exprs.Scope
	owner   *component

	uncertain bool // an unknown key or type hides what was meant, so follow-up errors are left out
}

// section checks the keys of a mapping. It returns nil if n is not one.
func (c *compiler) section(what string, n *syntax.Node, at diag.Pos, options []nodes.Option, scope *exprs.Scope) *section {
	if n != nil && n.Kind != syntax.Map && n.Kind != syntax.Invalid && n.MapHint().Text == "" {
		c.Errorf(n.Pos, "type-mismatch", "%s must be a mapping, not %s%s", what, n.Kind, spell.HintOrList("", optionNames(options), "its keys are"))
		return nil
	}
	if !c.expect(n, syntax.Map, what) {
		return nil
	}
	c.index.Mapping(n, options, c)
	s := &section{c: c, node: c.withFiles(n, options), at: at, options: options, read: make([]bool, len(options)), scope: scope, owner: &c.unowned}
	for _, pair := range n.Pairs {
		if key := pair.Key.Text; s.option(key) == nil && !strings.HasPrefix(key, "x-") {
			reportUnknownKey(s, what, pair)
		}
	}
	for _, option := range options {
		if option.Required && !s.Has(option.Name) {
			reportMissingKey(s, what, option)
		}
	}
	return s
}

// expect reports whether n is of the given kind. If it is not, that is an error,
// unless n is absent or had a syntax error.
func (c *compiler) expect(n *syntax.Node, kind syntax.Kind, what string) bool {
	if n != nil && n.Kind != kind && n.Kind != syntax.Invalid {
		c.Errorf(n.Pos, "type-mismatch", "%s must be %s, not %s%s", what, kind, n.Kind, n.MapHint())
	}
	return n != nil && n.Kind == kind
}

// entries returns the pairs of a mapping whose keys are the user's own names.
func (c *compiler) entries(n *syntax.Node, what string) []syntax.Pair {
	if !c.expect(n, syntax.Map, what) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(n.Pairs), func(pair syntax.Pair) bool { return strings.HasPrefix(pair.Key.Text, "x-") })
}

// isScalar reports whether n is a scalar whose text can be taken as written. If it is
// not, that is an error.
func (c *compiler) isScalar(n *syntax.Node, what string) bool {
	return (n.IsScalar() && n.Kind != syntax.Null) || c.expect(n, syntax.String, what)
}

// distinct returns the scalars of an option, and reports those that it lists twice.
func (s *section) distinct(option, what string) []*syntax.Node {
	listed := map[string]bool{}
	return slices.DeleteFunc(s.value(option).OneOrMany(), func(n *syntax.Node) bool {
		if !s.c.isScalar(n, what) {
			return true
		}
		isRepeat := listed[n.Text]
		if listed[n.Text] = true; isRepeat {
			s.c.Errorf(n.Pos, "invalid-value", "`%s` lists %s twice", option, n.Text)
		}
		return isRepeat
	})
}

func (s *section) index(option string) int {
	for i := range s.options {
		if s.options[i].Name == option {
			return i
		}
	}
	return -1
}

// option returns nil if the section has no such option.
func (s *section) option(name string) *nodes.Option {
	if i := s.index(name); i >= 0 {
		return &s.options[i]
	}
	return nil
}

// Has takes a key with no value as absent.
func (s *section) Has(option string) bool { return s.node.Given(option) != nil }

// value returns an option as written, or else its default, or else nil.
func (s *section) value(name string) *syntax.Node {
	i := s.index(name)
	if i < 0 {
		return nil
	}
	s.read[i] = true
	switch option := &s.options[i]; {
	case s.Has(name):
		return s.node.Get(name)
	case option.SameAs != "":
		return s.value(option.SameAs)
	case option.Default != nil:
		return literal(option.Default, s.at)
	default:
		return nil
	}
}

// pos returns where to report a mistake in an option: at a scalar, at the key of
// anything else, and at the section if the option is absent.
func (s *section) pos(option string) diag.Pos {
	switch n := s.node.Get(option); {
	case n == nil:
		return s.at
	case n.IsScalar() && n.Kind != syntax.Null:
		return n.Pos
	default:
		return s.node.Key(option).Pos
	}
}

func (s *section) Errorf(option, code, format string, args ...any) {
	s.c.Errorf(s.pos(option), code, format, args...)
}

// group returns the mapping under an option. It is nil if the option is absent,
// faulty, or one of the words of its enum.
func (s *section) group(option string) *section {
	n := s.value(option)
	if n == nil || (n.IsScalar() && len(s.option(option).Type.Enum) > 0) {
		return nil
	}
	return s.nested(option, n, s.pos(option), "`"+option+"`")
}

func (s *section) groups(option string) []*section {
	n := s.value(option)
	if !s.c.expect(n, syntax.List, "`"+option+"`") {
		return nil
	}
	var groups []*section
	for _, item := range n.Items {
		if group := s.nested(option, item, item.Pos, "an entry of `"+option+"`"); group != nil {
			groups = append(groups, group)
		}
	}
	return groups
}

func (s *section) nested(option string, n *syntax.Node, at diag.Pos, what string) *section {
	group := s.c.section(what, n, at, s.option(option).Options, s.scope)
	if group != nil {
		group.owner = s.owner
	}
	return group
}

// in returns the section with another scope.
func (s *section) in(scope *exprs.Scope) *section {
	scoped := *s
	scoped.scope = scope
	return &scoped
}

// assuming returns the section with the paths that are known not to be null at the i-th node or edge.
func (s *section) assuming(notNull [][]string, i int) *section {
	if i >= len(notNull) {
		return s
	}
	return s.in(s.scope.Assuming(notNull[i]))
}

// reportUnused reports the options that the flow gives and nothing has asked for.
// reason ends the message, unless the option has its own.
func (s *section) reportUnused(reason string) {
	for i := range s.options {
		if o := &s.options[i]; !s.read[i] && s.Has(o.Name) && o.Name != "type" {
			s.c.Errorf(s.node.Key(o.Name).Pos, "unused-option", "`%s` has no effect %s", o.Name, cmp.Or(o.NoEffect, reason))
		}
	}
}

// foreignKeys lists each of our keys, followed by what other tools call it.
var foreignKeys = [...][]string{
	{"when", "if", "condition", "guard"},
	{"from", "source", "knowledge"},
	{"to", "target", "next", "goto", "then"},
	{"into", "output", "outputs", "result", "save_as", "to"},
	{"type", "kind"},
	{"nodes", "steps"},
	{"use", "import", "imports", "include", "includes", "extends"},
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
	hint := diag.DidYouMean(key, meant, isTypo && spell.IsSlip(key, meant, names))
	switch {
	case slices.Contains([]string{"next", "to", "then", "goto"}, key) && s.option("on_error") != nil:
		meant, hint = "", diag.Advice("; what runs next is said under `edges`")
	case meant == "" && strings.Contains(key, ":"):
		hint = diag.Advice("; put a space after the colon")
	case meant == "":
		hint = diag.Spelling(key, names, "its keys are")
	case s.node.Get(meant) != nil:
		hint.Fix = diag.Fix{} // it would be there twice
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
