package workspace

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/lang/manual"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/text/phrase"
	"github.com/graphrun/graphrun/nodes"
)

// Hover explains what is written at a place, in Markdown, and says where that stands. The text is "" if there is nothing to say.
func (w *Workspace) Hover(at diag.Pos) (text string, pos diag.Pos) {
	for u := range w.unitsOf(at.File) {
		for _, r := range u.referencesAt(at) {
			if r.Of != nil {
				return describe(r), r.Use
			}
		}
		if part, pos, found := u.index.PartAt(at); found {
			return paragraphs(code(part.Text)+": "+code(part.Type), prose(part.Doc)), pos
		}
		pair, option := u.index.OptionAt(at)
		if option == nil {
			continue
		}
		if !pair.Value.Pos.Covers(at) {
			return manual.Explain(*option), pair.Key.Pos
		}
		if spec, ok := specOf(pair.Value.Text); ok && option.Name == "type" {
			return paragraphs(code(spec.Type)+": "+spec.Summary, spec.Description), pair.Value.Pos
		}
		return manual.Explain(*option), pair.Value.Pos
	}
	return "", pos
}

func specOf(nodeType string) (nodes.Spec, bool) {
	for _, spec := range nodes.Catalogue() {
		if spec.Type == nodeType {
			return spec, true
		}
	}
	return nodes.Spec{}, false
}

func describe(r inspect.Reference) string {
	d := r.Of.Describe(r.Kind, r.Name)
	heading := r.Kind.String() + " " + code(r.Name)
	if d.Detail != "" {
		heading += ": " + code(d.Detail)
	}
	facts := lists.Map(d.Facts, code)
	if spec, ok := specOf(d.Detail); ok && r.Kind == inspect.Node && d.Text == "" {
		return paragraphs(heading, spec.Summary)
	}
	if r.Kind == inspect.Field {
		writers, readers := r.Of.Accesses(r.Name)
		facts = append(facts, "Written by "+someOf(writers), "Read by "+someOf(readers))
	}
	return paragraphs(heading, prose(d.Text), strings.Join(lists.Map(facts, func(fact string) string { return "- " + fact }), "\n"))
}

func someOf(names []string) string {
	const most = 20
	listed := strings.Join(lists.Map(names[:min(len(names), most)], code), ", ")
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", listed, len(names)-most)
	}
	return cmp.Or(listed, "no node")
}

func paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}

// code returns any text as inline code.
func code(text string) string {
	text, fence := phrase.OneLine(text), "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if fence != "`" {
		text = " " + text + " "
	}
	return fence + text + fence
}

// prose keeps a user's text from being shown as a link, a picture or HTML.
func prose(text string) string {
	return strings.NewReplacer(`\`, `\\`, "[", `\[`, "<", `\<`, "`", "\\`", "*", `\*`).Replace(strings.TrimSpace(text))
}
