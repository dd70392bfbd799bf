package syntax

import (
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/graphrun/graphrun/internal/lang/diag"
)

// A builder turns yaml.v3's tree into ours. An alias shares its anchor's Node,
// so expansion costs no memory here; but it is counted in full, as whoever
// walks the tree will meet every copy.
type builder struct {
	*parser
	cursor    cursor
	anchors   map[*yaml.Node]anchored
	multiline []*Node
	total     extent
	depth     int
	inFlow    bool // inside [ ] or { }
	stopped   bool
}

// An extent measures a tree with its aliases expanded.
type extent struct{ values, text, depth int }

type anchored struct {
	node *Node
	extent
}

// build returns the tree of the first document, and reports a second.
func (p *parser) build(documents []*yaml.Node) (tree *Node, multiline []*Node) {
	if len(documents) == 0 {
		return &Node{Kind: Null, Pos: p.pos(0, "")}, nil
	}
	if len(documents) > 1 {
		p.found.Errorf(diag.Pos{File: p.name, Line: documents[1].Line, Column: 1, Length: len("---")}, codeDocument,
			`a second YAML document starts here, and would be ignored; remove the "---", or move what follows to a file of its own`)
	}
	b := builder{parser: p, cursor: cursor{source: p.source}, anchors: map[*yaml.Node]anchored{}}
	if tree = b.node(documents[0].Content[0]); b.stopped {
		return nil, nil
	}
	return tree, b.multiline
}

func (b *builder) node(y *yaml.Node) *Node {
	switch {
	case y.Kind == yaml.AliasNode:
		return b.alias(y)
	case y.Anchor == "":
		return b.content(y)
	}
	before := b.total
	b.total.depth = b.depth
	n := b.content(y)
	b.anchors[y] = anchored{n, extent{b.total.values - before.values, b.total.text - before.text, b.total.depth - b.depth}}
	b.total.depth = max(b.total.depth, before.depth)
	return n
}

func (b *builder) alias(y *yaml.Node) *Node {
	pos := b.posOf(y)
	pos.Length += len(y.Value)
	target, complete := b.anchors[y.Alias]
	if !b.count(target.extent, pos) {
		return &Node{Pos: pos}
	}
	if !complete {
		b.found.Errorf(pos, codeSyntax, "the alias *%s stands inside the value that it names, or names one that is broken", y.Value)
		return &Node{Pos: pos}
	}
	return target.node
}

// count adds a value to the totals, checks the limits, and reports whether to go on.
func (b *builder) count(e extent, pos diag.Pos) bool {
	b.total = extent{b.total.values + e.values, b.total.text + e.text, max(b.total.depth, b.depth+e.depth)}
	switch {
	case b.stopped:
	case b.total.depth > maxDepth:
		b.found.Errorf(pos, codeLimit, tooDeep, maxDepth)
	case b.total.values > maxValues:
		b.found.Errorf(pos, codeLimit, "with its aliases expanded, the file holds more than %d values", maxValues)
	case b.total.text > maxText:
		b.found.Errorf(pos, codeLimit, "with its aliases expanded, the file holds more than %d MiB of text", maxText>>20)
	case len(b.found) >= maxFindings:
		b.found.Errorf(pos, codeLimit, tooManyFindings, maxFindings)
	default:
		return true
	}
	b.stopped = true
	return false
}

func (b *builder) posOf(y *yaml.Node) diag.Pos {
	return diag.Pos{File: b.name, Line: min(y.Line, len(b.starts)), Column: y.Column, Length: 1}
}

func (b *builder) content(y *yaml.Node) *Node {
	n := &Node{Pos: b.posOf(y)}
	size := extent{values: 1, text: len(y.Value)}
	if y.Kind != yaml.ScalarNode {
		size.depth = 1
	}
	if !b.count(size, n.Pos) || y.Value == placeholder && len(b.found) > 0 {
		return n
	}
	at, tag := b.skipProperties(y, n)
	if tag != "" && !isStandardTag(tag, y) {
		b.reportTag(b.cursor.seek(y.Line, y.Column))
		return n
	}
	if y.Kind == yaml.ScalarNode {
		b.scalar(n, y, at, tag)
		return n
	}
	wasInFlow := b.inFlow
	b.depth, b.inFlow = b.depth+1, y.Style&yaml.FlowStyle != 0
	if y.Kind == yaml.MappingNode {
		b.mapping(n, y)
	} else {
		b.list(n, y)
	}
	b.depth, b.inFlow = b.depth-1, wasInFlow
	return n
}

// skipProperties moves n past its anchor and tag, and returns its offset and
// the tag as written: of the tag "!" yaml.v3 keeps no trace.
func (b *builder) skipProperties(y *yaml.Node, n *Node) (at int, tag string) {
	at = b.cursor.seek(y.Line, y.Column)
	isAbsent := y.Kind == yaml.ScalarNode && y.Value == "" && y.Style&^yaml.TaggedStyle == 0
	for anchor := y.Anchor; ; {
		rest := b.text[at:]
		size := 0
		switch {
		case anchor != "" && strings.HasPrefix(rest, "&"+anchor):
			size, anchor = 1+len(anchor), ""
		case tag == "" && strings.HasPrefix(rest, "!"):
			size = len(rest) - len(strings.TrimLeftFunc(rest, func(r rune) bool { return !isBlank(r) }))
			tag = rest[:size]
		default:
			return at, tag
		}
		next := len(b.text) - len(skipBlanksAndComments(rest[size:]))
		if isAbsent && b.lineOf(next) > b.lineOf(at) {
			return at + size, tag
		}
		if line := b.lineOf(next); line == n.Pos.Line {
			n.Pos.Column += utf8.RuneCountInString(b.text[at:next])
		} else {
			n.Pos = b.pos(next, "")
		}
		at = next
	}
}

func skipBlanksAndComments(s string) string {
	for s = strings.TrimLeftFunc(s, isBlank); strings.HasPrefix(s, "#"); s = strings.TrimLeftFunc(s, isBlank) {
		_, s, _ = strings.Cut(s, "\n")
	}
	return s
}

// isStandardTag accepts !!str on any scalar, and the other tags where they change nothing.
func isStandardTag(tag string, y *yaml.Node) bool {
	if y.Kind != yaml.ScalarNode {
		return tag == "!!map" && y.Kind == yaml.MappingNode || tag == "!!seq" && y.Kind == yaml.SequenceNode
	}
	kind, _ := resolve(y.Value)
	return tag == "!!str" || y.Style == yaml.TaggedStyle && tag == map[Kind]string{Null: "!!null", Bool: "!!bool", Int: "!!int", Float: "!!float"}[kind]
}

func (b *builder) scalar(n *Node, y *yaml.Node, at int, tag string) {
	style := y.Style &^ yaml.TaggedStyle
	n.Kind, n.Text = String, unmask(y.Value, style == yaml.DoubleQuotedStyle)
	n.written = &written{source: b.text[at:], style: style, inFlow: b.inFlow}
	end := at + len(n.Text)
	switch {
	case style&quotedStyles != 0:
		end = at + max(closingQuote(b.text[at:]), 0)
	case style != 0:
		end = at
	case !strings.HasPrefix(b.text[at:], n.Text):
		end = at + n.aligned().end
	}
	firstLine, _, goesOn := strings.Cut(b.text[at:end], "\n")
	n.Pos.Length = max(utf8.RuneCountInString(firstLine), 1)
	if goesOn || style&blockStyles != 0 {
		b.multiline = append(b.multiline, n)
	}
	if style != 0 || tag == "!!str" {
		return
	}
	if n.Kind, _ = resolve(n.Text); n.Kind == Invalid {
		b.found.Errorf(n.Pos, codeLimit, "this number does not fit in 64 bits; if it is text, %s", b.quoteIt(at, n.Text, false))
	} else if b.misread(n, end) {
		n.Kind = Invalid
	}
}

func (b *builder) list(n *Node, y *yaml.Node) {
	items := make([]*Node, len(y.Content))
	for i, item := range y.Content {
		if items[i] = b.node(item); b.stopped || b.cutAtComma(items[i]) {
			return
		}
	}
	n.Kind, n.Items = List, items
	b.checkWideComma(n)
}

func (b *builder) mapping(n *Node, y *yaml.Node) {
	own := &Node{Pairs: make([]Pair, 0, len(y.Content)/2)}
	var merges []Pair
	for i := 0; i+1 < len(y.Content); i += 2 {
		key, isAlias := b.node(y.Content[i]), y.Content[i].Kind == yaml.AliasNode
		if b.stopped || b.notAKey(key, isAlias) {
			return
		}
		pair := Pair{key, b.node(y.Content[i+1])}
		if b.stopped || b.cutAtComma(pair.Value) {
			return
		}
		switch first := own.Key(key.Text); {
		case key.Kind == Invalid:
		case y.Content[i].Tag == "!!merge":
			merges = append(merges, pair)
		case first != nil:
			pos := key.Pos
			if isAlias { // its Node is where the anchor is
				pos = b.posOf(y.Content[i])
			}
			b.found.Errorf(pos, codeDuplicate, "duplicate key %q: it is already given on line %d; remove or rename one of them", key.Text, first.Pos.Line)
		default:
			own.add(pair)
		}
	}
	if !b.inFlow && len(own.Pairs) > 0 && own.Pairs[0].Key.Pos.Line == n.Pos.Line {
		n.Pos = own.Pairs[0].Key.Pos
	}
	if merged, ok := b.merge(own, merges); ok {
		n.Kind, n.Pairs, n.index = Map, merged.Pairs, merged.index
	}
}

// merge expands "<<". The merged keys come first; the mapping's own keys win,
// and after them the earlier of two merged mappings.
func (b *builder) merge(own *Node, merges []Pair) (*Node, bool) {
	if merges == nil {
		return own, true
	}
	merged := &Node{}
	for _, merge := range merges {
		for _, from := range merge.Value.OneOrMany() {
			if from.Kind != Map {
				if from.Kind != Invalid {
					b.found.Errorf(merge.Key.Pos, codeSyntax, `"<<" merges a mapping or a list of mappings, as in "<<: *name", but this is %s`, from.Kind)
				}
				return nil, false
			}
			for _, pair := range from.Pairs {
				if own.Key(pair.Key.Text) == nil && merged.Key(pair.Key.Text) == nil {
					merged.add(pair)
				}
			}
		}
	}
	for _, pair := range own.Pairs {
		merged.add(pair)
	}
	return merged, true
}
