package document

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/graphrun/graphrun/internal/search/document/script"
)

// A styleFlattener rewrites a page so that its text means the same without its styles: it removes what is hidden or struck
// out, and marks superscripts and subscripts.
type styleFlattener struct {
	last   string // the text before, in the same line
	level  script.Level
	newBox bool // the next text is laid out apart, so its digits are another number
}

func (r *styleFlattener) rewrite(parent *html.Node, level script.Level) {
	display := inlineStyle(parent, "display")
	holdsBoxes := strings.HasSuffix(display, "flex") || strings.HasSuffix(display, "grid")
	for n, next := parent.FirstChild, (*html.Node)(nil); n != nil; n = next {
		next = n.NextSibling
		switch {
		case n.Type == html.TextNode:
			if level != r.level || r.newBox {
				n.Data = script.Separator(r.last, n.Data, level) + n.Data
			}
			r.last, r.level, r.newBox = n.Data, level, false
		case isRemoved(n):
			parent.RemoveChild(n)
		case isSkipped(n):
		case isBlock(n), n.DataAtom == atom.Br:
			r.last = ""
			r.rewrite(n, level)
			r.last = ""
		default:
			r.newBox = r.newBox || holdsBoxes
			r.rewrite(n, levelOf(n, level))
		}
	}
}

// isRemoved reports whether an element is struck out, or hidden within a line. A hidden block is kept: it is
// mostly a tab or a folded answer, which a script shows.
func isRemoved(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Del, atom.S, atom.Strike:
		return true
	case atom.Span, atom.Font, atom.Small, atom.A, atom.B, atom.I, atom.Em, atom.Strong, atom.Sup, atom.Sub:
		if isHidden(n) {
			return true
		}
	}
	return strings.Contains(inlineStyle(n, "text-decoration")+inlineStyle(n, "text-decoration-line"), "line-through")
}

func isHidden(n *html.Node) bool {
	for _, a := range n.Attr {
		if a.Key == "hidden" && !strings.EqualFold(a.Val, "until-found") {
			return true
		}
	}
	return inlineStyle(n, "display") == "none" || inlineStyle(n, "visibility") == "hidden"
}

func levelOf(n *html.Node, inherited script.Level) script.Level {
	switch align := inlineStyle(n, "vertical-align"); {
	case n.DataAtom == atom.Sup, align == "super":
		return script.Raised
	case n.DataAtom == atom.Sub, align == "sub":
		return script.Lowered
	}
	return inherited
}

// inlineStyle returns the last value that an element's style attribute gives a property, in lower case.
func inlineStyle(n *html.Node, property string) (value string) {
	for declaration := range strings.SplitSeq(attribute(n, "style"), ";") {
		if name, given, _ := strings.Cut(declaration, ":"); strings.EqualFold(strings.TrimSpace(name), property) {
			value, _, _ = strings.Cut(given, "!")
		}
	}
	return strings.ToLower(strings.TrimSpace(value))
}
