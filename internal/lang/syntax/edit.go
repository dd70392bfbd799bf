package syntax

import (
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lists"
)

// The edits here add to a file's text, and leave its comments and layout as they are.

// An Entry is a key and a value, each a name that needs no quotes.
type Entry struct{ Key, Value string }

// IsPlainText reports whether a word is read as that text without quotes, wherever it stands.
func IsPlainText(word string) bool {
	kind, _ := resolve(word)
	return kind == String && strings.TrimFunc(word, isNameRune) == "" && word[0] != '-'
}

// InnerQuote returns the quote for a text within an expression that stands in n.
func (n *Node) InnerQuote() string {
	if n.written != nil && n.written.style == yaml.DoubleQuotedStyle {
		return "'"
	}
	return `"`
}

// QuoteInFlow returns the edits that put n in quotes, if it could not hold brackets without.
func (n *Node) QuoteInFlow() []diag.Edit {
	if n.written == nil || !n.written.inFlow || n.written.style != 0 {
		return nil
	}
	return []diag.Edit{insertAt(n.Pos, "'"), insertAt(n.End(), "'")}
}

func insertAt(pos diag.Pos, text string) diag.Edit {
	pos.Length = 0
	return diag.Edit{Pos: pos, Text: text}
}

func (f *File) offsetOf(pos diag.Pos) int {
	return (&cursor{source: f.source}).seek(pos.Line, pos.Column)
}

func (f *File) insert(offset int, text string) diag.Edit {
	return insertAt(f.source.pos(offset, ""), text)
}

// word returns a name as it is written beside a key: in quotes if that is, as in JSON.
func (f *File) word(key diag.Pos, name string) string {
	if strings.HasPrefix(f.source.text[f.offsetOf(key):], `"`) || !IsPlainText(name) {
		return strconv.Quote(name)
	}
	return name
}

// valueAfter returns where the value of a key starts, with any anchor.
func (f *File) valueAfter(key diag.Pos) int {
	key.Column += key.Length
	return len(f.source.text) - len(skipBlanksAndComments(strings.TrimPrefix(trimBlanks(f.source.text[f.offsetOf(key):]), ":")))
}

// IsShared reports whether the value of the key at a place is an alias, or has an anchor.
func (f *File) IsShared(key diag.Pos) bool {
	return strings.IndexAny(f.source.text[f.valueAfter(key):], "&*") == 0
}

// AddEntries adds to n, which is the value of the key at owner, or a list's item at owner. A scalar is taken
// to be short for {type: n}. What shares n through an alias does not get the entries.
func (f *File) AddEntries(owner diag.Pos, n *Node, entries []Entry) []diag.Edit {
	written := lists.Map(entries, func(e Entry) string { return f.word(owner, e.Key) + ": " + f.word(owner, e.Value) })
	start := f.offsetOf(n.Pos)
	isFlow := f.source.text[start] == '{'
	if n.Kind != Map || owner != n.Pos && f.IsShared(owner) {
		return f.wrap(owner, n, written)
	}
	separator := "\n" + strings.Repeat(" ", n.Pos.Column-1)
	if isFlow {
		separator, start = ", ", start+len("{")
	}
	added := strings.Join(written, separator)
	key, kind := n.Key("type"), n.Get("type")
	switch {
	case key == nil || diag.Compare(key.Pos, n.Pos) < 0 || diag.Compare(kind.Pos, key.Pos) < 0: // or it is written elsewhere
		return []diag.Edit{f.insert(start, added+separator)}
	case isFlow:
		return []diag.Edit{insertAt(kind.End(), separator+added)}
	default:
		return []diag.Edit{f.insert(f.source.end(kind.End().Line), separator+added)}
	}
}

// wrap makes a value part of a new mapping, which also has the entries.
func (f *File) wrap(owner diag.Pos, n *Node, entries []string) []diag.Edit {
	text, key := f.source.text, "<<"
	start, end := f.valueAfter(owner), f.offsetOf(n.Pos)
	switch {
	case text[start] == '*':
		end = start + 1 + len(anchorName(text[start:]))
	case n.Kind != Map:
		end = f.offsetOf(n.End())
	case text[end] == '{':
		end += closing(text[end:])
	default:
		indent := "\n" + strings.Repeat(" ", n.Pos.Column-1)
		edits := []diag.Edit{{Pos: f.source.pos(start-1, " "), Text: indent + strings.Join(append(entries, "<<: "), indent)}}
		for line := f.source.lineOf(start) + 1; line <= len(f.source.starts) && (isEmpty(f.source.line(line)) || indentOf(f.source.line(line)) >= owner.Column); line++ {
			if indentOf(f.source.line(line)) >= owner.Column {
				edits = append(edits, f.insert(f.source.starts[line-1], "  "))
			}
		}
		return edits
	}
	if n.Kind != Map {
		key = f.word(owner, "type")
	}
	return []diag.Edit{f.insert(start, "{"+key+": "), f.insert(end, ", "+strings.Join(entries, ", ")+"}")}
}

// Replace puts a name in place of a scalar.
func (f *File) Replace(n *Node, name string) diag.Edit {
	return diag.Edit{Pos: n.Pos, Text: f.word(n.Pos, name)}
}

// AddItem puts a name first in n, the value of the key at owner. n is a list, its one item, or nothing.
func (f *File) AddItem(owner diag.Pos, n *Node, name string) []diag.Edit {
	name = f.word(owner, name)
	switch start := f.offsetOf(n.Pos); {
	case n.Text == "" && n.Kind == Null:
		owner.Column += owner.Length + len(":")
		return []diag.Edit{insertAt(owner, " "+name)}
	case n.Kind == Null:
		return []diag.Edit{{Pos: n.Pos, Text: name}}
	case n.Kind != List:
		return []diag.Edit{f.insert(start, "["+name+", "), insertAt(n.End(), "]")}
	case f.source.text[start] == '-':
		return []diag.Edit{f.insert(start, "- "+name+"\n"+strings.Repeat(" ", n.Pos.Column-1))}
	case len(n.Items) == 0:
		return []diag.Edit{f.insert(start+len("["), name)}
	default:
		return []diag.Edit{f.insert(start+len("["), name+", ")}
	}
}
