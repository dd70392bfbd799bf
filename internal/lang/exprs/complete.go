package exprs

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"

	"github.com/graphrun/graphrun/engine/value"
)

// A Completion is what may come next in an expression.
type Completion struct {
	Typed   string   // the start of it that is there already
	Quoted  bool     // it stands inside quotes
	Origin  string   // see Mention
	Names   []Word   // of the scope, or the members of what stands before the dot
	Calls   []Word   // functions or methods
	Values  []any    // of an enum
	Symbols []string // operators and constants that are words
}

// A Word is a name, with its type or its parameters.
type Word struct{ Name, Detail, Doc string }

// cursor is parsed in place of the word that is being typed.
const cursor = "_cursor_"

// Complete returns what may come between the text, which is cut at the cursor, and rest. The whole must fit one of wanted.
func (t Text) Complete(rest string, wanted []value.Type) (c Completion) {
	text := t.Text
	if t.IsTemplate {
		var last *source
		for src, closed := range sourcesIn(text) {
			if !closed {
				last = src
			}
		}
		if last == nil {
			return c
		}
		if text = last.text; last.offset > len("${") {
			wanted = nil
		}
		rest = rest[:max(expressionLength(text+rest)-len(text), 0)]
	}
	_, quote := closersOf(text)
	start := len(strings.TrimRightFunc(text, isWordRune))
	if c.Quoted = quote >= 0; c.Quoted {
		start = quote + 1
	}
	c.Typed, text = text[start:], text[:start]
	if !c.Quoted && endsInOperand(text) {
		if c.Typed != "" { // the expression may as well be finished
			c.Symbols = wordOperators
		}
	} else if p := t.Scope.checkUnfinished(text+cursor, strings.TrimLeftFunc(rest, isWordRune)); p != nil && (c.Quoted || c.Typed == "" || IsName(c.Typed)) {
		c.fill(t.Scope, p, wanted)
	}
	return c
}

var wordOperators = []string{"and", "or", "in", "not in", "contains", "startsWith", "endsWith", "matches"}

func isWordRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// IsName reports whether a name can stand after a dot.
func IsName(name string) bool {
	return strings.TrimFunc(name, isWordRune) == "" && strings.IndexFunc(name, unicode.IsDigit) != 0 && name != ""
}

func endsInOperand(text string) bool {
	text = strings.TrimSpace(text)
	rest := strings.TrimRightFunc(text, isWordRune)
	if word := text[len(rest):]; word != "" {
		return strings.HasSuffix(rest, ".") || !slices.Contains(wordOperators, word) && !slices.Contains([]string{"not", "if", "else", "let"}, word)
	}
	return text != "" && strings.ContainsAny(text[len(text)-1:], ")]}\"'`")
}

// closersOf returns what closes the brackets and the quote that are open, and where that quote is, or -1.
func closersOf(text string) (closers string, quote int) {
	for i := 0; i < len(text); i++ {
		switch c := text[i]; c {
		case '(', '[', '{':
			closers = string(")]}"[strings.IndexByte("([{", c)]) + closers
		case ')', ']', '}':
			closers = closers[min(1, len(closers)):]
		case '"', '\'', '`':
			length := quotedLength(text[i:])
			if i+length == len(text) {
				return string(c) + closers, i
			}
			i += length
		}
	}
	return closers, -1
}

// checkUnfinished checks text and rest together or, failing that, the longest end of text that parses once it
// is closed. The whole does not if, say, a choice still lacks its second half.
func (s *Scope) checkUnfinished(text, rest string) *program {
	if whole := (Text{Scope: s, Text: text + rest}).programs(); whole != nil && ast.Find(whole[0].tree, isCursor) != nil {
		return whole[0]
	}
	const longest = 1000 // of the ends that are tried, since each is parsed
	for from := 0; from < len(text) && len(text) <= maxSource; from = max(from+1, len(text)-longest) {
		if from > 0 && !strings.ContainsAny(text[from-1:from], " \n([{,?:!") {
			continue
		}
		closers, _ := closersOf(text[from:])
		src := &source{text: text[from:] + closers, offset: from}
		if tree, err := parseTree(src.text); err == nil {
			if c := s.check(src, tree); !c.exhausted() {
				return c.program
			}
			break
		}
	}
	return nil
}

func isCursor(n ast.Node) bool {
	text, _ := literal(n)
	name, isName := n.(*ast.IdentifierNode)
	return text == cursor || isName && name.Value == cursor
}

func (c *Completion) fill(s *Scope, p *program, wanted []value.Type) {
	var locals []Word
	for n := range p.types {
		switch n := n.(type) {
		case *ast.MemberNode:
			if _, isFixed := n.Property.(*ast.StringNode); isFixed && isCursor(n.Property) {
				c.addMembers(p.typeOf(n.Node))
				return
			}
		case *ast.VariableDeclaratorNode:
			locals = append(locals, Word{Name: n.Name, Detail: p.typeOf(n.Value).inFull()})
		}
		p.comparisons(n, func(subject *typ, operand ast.Node) {
			if isCursor(operand) {
				c.Values, c.Origin = subject.enum, subject.origin
			}
		})
	}
	if c.Values == nil && p.source.offset == 0 && slices.ContainsFunc(elementsOf(p.tree), isCursor) {
		for _, t := range wanted {
			c.Values = append(c.Values, leaf(declared(t, "")).enum...)
		}
	}
	if c.Quoted || ast.Find(p.tree, isCursor) == nil {
		return
	}
	slices.SortFunc(locals, func(a, b Word) int { return strings.Compare(a.Name, b.Name) })
	c.Names, c.Symbols = locals, []string{"true", "false", "null", "not"}
	for _, name := range s.names() {
		c.Names = append(c.Names, Word{Name: name, Detail: s.find(name).typ.inFull(), Doc: meaning(name)})
	}
	for _, name := range functionNames() {
		c.Calls = append(c.Calls, Word{Name: name, Detail: signature(name), Doc: meaning(name)})
	}
}

func (c *Completion) addMembers(t *typ) {
	c.Values, c.Origin = nil, ""
	if t.kind == kindObject {
		descriptions := map[string]string{}
		if t.shape.declared != nil {
			for _, f := range t.shape.declared.Fields {
				descriptions[f.Name] = f.Description
			}
		}
		for _, name := range t.shape.fields().names {
			c.Names = append(c.Names, Word{name, t.field(name).inFull(), cmp.Or(descriptions[name], meaning(t.origin+"."+name))})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(methods())) {
		if m := methods()[name]; !c.Quoted && !t.unknown() && t.may(m.receiver) {
			c.Calls = append(c.Calls, Word{Name: name, Detail: m.signature(name)})
		}
	}
}

// functionNames returns those of the functions and the loops, sorted.
func functionNames() []string {
	names := slices.AppendSeq(slices.DeleteFunc(slices.Clone(builtin.Names), func(name string) bool { return !isLoop(name) }), maps.Keys(functions()))
	slices.Sort(names)
	return slices.Compact(names)
}
