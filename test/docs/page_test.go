package docs

import (
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

// A page is what can be tested in a Markdown file.
type page struct {
	blocks  []block
	links   []string
	anchors map[string]bool
}

type block struct {
	place, language, text string
}

var notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)

func parsePage(t *testing.T, path string) page {
	t.Helper()
	source := []byte(read(t, path))
	p := page{anchors: map[string]bool{}}
	tree := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	must(t, ast.Walk(tree, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := node.(type) {
		case *ast.Link:
			p.links = append(p.links, string(n.Destination))
		case *ast.Image:
			p.links = append(p.links, string(n.Destination))
		case *ast.Heading:
			p.addAnchor(string(n.Lines().Value(source)))
		case *ast.FencedCodeBlock:
			comment, _ := n.PreviousSibling().(*ast.HTMLBlock)
			if n.Lines().Len() > 0 && (comment == nil || !strings.HasPrefix(string(comment.Lines().Value(source)), "<!-- not run: ")) {
				line := strings.Count(string(source[:n.Lines().At(0).Start]), "\n")
				p.blocks = append(p.blocks, block{fmt.Sprintf("%s:%d", pageName(path), line), string(n.Language(source)), string(n.Lines().Value(source))})
			}
		}
		return ast.WalkContinue, nil
	}))
	return p
}

// addAnchor names a heading as GitHub does.
func (p page) addAnchor(heading string) {
	name := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(strings.TrimSpace(heading)), ""), " ", "-")
	anchor := name
	for n := 1; p.anchors[anchor]; n++ {
		anchor = fmt.Sprintf("%s-%d", name, n)
	}
	p.anchors[anchor] = true
}

func TestLinks(t *testing.T) {
	c := openCheckout(t)
	for _, path := range c.pages(t) {
		for _, link := range parsePage(t, path).links {
			address, err := url.Parse(link)
			must(t, err)
			target := path
			if address.Path != "" {
				target = filepath.Join(filepath.Dir(path), address.Path)
			}
			switch {
			case address.IsAbs():
			case !exists(target):
				t.Errorf("%s: %s leads to no file", pageName(path), link)
			case address.Fragment != "" && filepath.Ext(target) == ".md" && !parsePage(t, target).anchors[address.Fragment]:
				t.Errorf("%s: %s leads to no heading", pageName(path), link)
			}
		}
	}
}
