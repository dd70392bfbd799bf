package document

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const maxAddress = 2000 // bytes; a longer one is data, and would fill chunks of its own

// destination returns an address as a Markdown link takes it, or "" if it leads nowhere outside the document.
func destination(address string) string {
	address = strings.TrimSpace(address)
	scheme, _, _ := strings.Cut(strings.ToLower(address), ":")
	if strings.HasPrefix(address, "#") || len(address) > maxAddress || slices.Contains([]string{"javascript", "vbscript", "data"}, scheme) {
		return ""
	}
	return addressEscaper.Replace(address)
}

var addressEscaper = strings.NewReplacer(" ", "%20", "(", "%28", ")", "%29", "|", "%7C", "\n", "", "\r", "", "\t", "")

// link writes a Markdown link, unless the text already shows the address. Space around the text stays outside.
func link(text, address string) string {
	label := strings.TrimSpace(text)
	if address = destination(address); address == "" || label == "" || shows(label, address) {
		return text
	}
	before, after, _ := strings.Cut(text, label)
	return before + "[" + label + "](" + address + ")" + after
}

func shows(label, address string) bool {
	return strings.TrimSuffix(label, "/") == strings.TrimSuffix(strings.TrimPrefix(address, "mailto:"), "/")
}

func withFragment(address, fragment string) string {
	if fragment == "" {
		return address
	}
	return address + "#" + fragment
}

var linkPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[((?:[^\[\]]|\[[^\[\]]*\])*)\]\([^\s()]+\)`) })

// headingBlocks moves a heading's links into a paragraph below it, since every chunk of the section repeats the heading.
func headingBlocks(text string, level, place int) []block {
	if !strings.Contains(text, "](") || len(text) > maxHeading+maxAddress {
		return []block{{kind: heading, level: level, text: text, place: place}}
	}
	return []block{
		{kind: heading, level: level, text: linkPattern().ReplaceAllString(text, "$1"), place: place},
		{kind: list, text: strings.Join(linkPattern().FindAllString(text, -1), "\n"), place: place},
	}
}

// A linkWriter rewrites the links of a page as Markdown, within their text.
type linkWriter struct{ base *url.URL }

func (w *linkWriter) rewrite(parent *html.Node) {
	for n := range parent.ChildNodes() {
		switch {
		case isSkipped(n), n.DataAtom == atom.Pre:
		case n.DataAtom == atom.Base && w.base == nil:
			if base, err := url.Parse(attribute(n, "href")); err == nil && base.IsAbs() && len(base.String()) <= maxHeading {
				w.base = base
			}
		case n.DataAtom == atom.A && destination(attribute(n, "href")) != "":
			w.mark(firstLine(n), strings.TrimSpace(attribute(n, "href")))
		default:
			w.rewrite(n)
		}
	}
}

// mark makes one link of pieces of text that follow each other.
func (w *linkWriter) mark(pieces []*html.Node, address string) {
	if len(pieces) == 0 {
		return
	}
	if w.base != nil {
		if whole, err := w.base.Parse(address); err == nil {
			address = whole.String()
		}
	}
	var text strings.Builder
	for _, piece := range pieces {
		text.WriteString(piece.Data)
		piece.Data = ""
	}
	pieces[0].Data = link(text.String(), address)
}

// firstLine returns the pieces of text in an element, up to the first break after any. A link may hold whole blocks,
// and a Markdown link cannot.
func firstLine(parent *html.Node) (pieces []*html.Node) {
	ended := false
	var collect func(*html.Node)
	collect = func(parent *html.Node) {
		for n := range parent.ChildNodes() {
			breaks := isBlock(n) || n.DataAtom == atom.Br
			switch ended = ended || breaks && len(pieces) > 0; {
			case ended, isSkipped(n), n.DataAtom == atom.Pre:
			case n.Type == html.TextNode && (len(pieces) > 0 || !isBlank(n.Data)):
				pieces = append(pieces, n)
			default:
				collect(n)
				ended = ended || breaks && len(pieces) > 0
			}
		}
	}
	collect(parent)
	return pieces
}
