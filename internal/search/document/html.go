package document

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/graphrun/graphrun/internal/search/document/script"
)

const lineAttribute = "data-source-line"

func htmlBlocks(text string) ([]block, error) {
	root, err := html.Parse(bytes.NewReader(numberTags(text)))
	if err != nil {
		return nil, fmt.Errorf("damaged HTML: %w", err)
	}
	new(styleFlattener).rewrite(root, script.Baseline)
	new(linkWriter).rewrite(root)
	r := htmlReader{line: 1}
	r.read(root)
	r.endParagraph()
	return r.blocks, nil
}

// numberTags gives each start tag its line as an attribute, because the parser keeps no positions.
func numberTags(text string) []byte {
	var out []byte
	line := 1
	for z := html.NewTokenizer(strings.NewReader(text)); ; {
		kind := z.Next()
		raw := z.Raw()
		switch kind {
		case html.ErrorToken:
			return out
		case html.SelfClosingTagToken: // XHTML's <script/> would swallow the page, and <a/> would never close
			z.NextIsNotRawText()
			name := raw[1:bytes.IndexAny(raw, " \t\n\f/>")]
			if out = append(out, raw...); !bytes.EqualFold(name, []byte("br")) && !bytes.EqualFold(name, []byte("p")) {
				out = fmt.Appendf(out, "</%s>", name)
			}
		case html.StartTagToken:
			end := bytes.IndexAny(raw, " \t\n\f/>")
			out = fmt.Appendf(out, `%s %s="%d" %s`, raw[:end], lineAttribute, line, raw[end:])
		default:
			out = append(out, raw...)
		}
		line += bytes.Count(raw, []byte("\n"))
	}
}

func attribute(n *html.Node, key string) string {
	i := slices.IndexFunc(n.Attr, func(a html.Attribute) bool { return a.Key == key })
	if i < 0 {
		return ""
	}
	return n.Attr[i].Val
}

func numberAttribute(n *html.Node, key string, fallback int) int {
	value := attribute(n, key)
	if number, err := strconv.Atoi(value); err == nil {
		return number
	}
	return fallback
}

// isSkipped reports whether an element is code, a control or navigation, rather than the page's own text.
func isSkipped(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Script, atom.Style, atom.Template, atom.Noscript, atom.Svg, atom.Nav, atom.Select, atom.Iframe, atom.Noframes, atom.Rp, atom.Rt:
		return true
	case atom.A: // a heading's link to itself
		href := attribute(n, "href")
		return strings.HasPrefix(href, "#") && n.FirstChild != nil &&
			slices.Contains([]string{"¶", "#", "🔗"}, strings.TrimSpace(n.FirstChild.Data))
	}
	role := attribute(n, "role")
	class := attribute(n, "class")
	docBook := []string{"toc", "list-of-tables", "list-of-figures", "list-of-examples", "navheader", "navfooter"}
	return role == "navigation" || slices.Contains(docBook, class)
}

func isBlock(n *html.Node) bool {
	switch n.DataAtom {
	case atom.P, atom.Div, atom.Section, atom.Article, atom.Main, atom.Aside, atom.Header, atom.Footer, atom.Blockquote,
		atom.Dl, atom.Dt, atom.Dd, atom.Figure, atom.Figcaption, atom.Details, atom.Summary, atom.Address, atom.Hr, atom.Form,
		atom.Fieldset, atom.Legend, atom.Center, atom.Caption, atom.Table, atom.Tr, atom.Td, atom.Th, atom.Ul, atom.Ol, atom.Li, atom.Pre:
		return true
	}
	return headingLevel(n) > 0
}

func headingLevel(n *html.Node) int {
	return slices.Index([]atom.Atom{atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6}, n.DataAtom) + 1
}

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
