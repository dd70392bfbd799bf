package dsl

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/search/classify"
	"github.com/graphrun/graphrun/nodes"
)

// maxExampleErrors ends the reading of a file that is wrong throughout.
const maxExampleErrors = 20

func (b nodeBuilder) Classifier(option, embedding string, into nodes.Field, fallback string) *nodes.Classifier {
	c := b.c
	config := classify.Config{IndexDir: c.IndexDir, Notify: c.Notify}
	if entry := b.usedModel(embedding); entry != nil && !c.Offline {
		config.Embedder, _ = modelapi.ForQueries(entry.embedder()) // examples are texts of the same kind as the input
	}
	r := exampleReader{c: c, field: into.Name, enum: lists.Map(into.Type.Enum, value.Text), before: len(c.List), seen: map[string]placedExample{}, labels: map[string]bool{}}
	b.offerLabels(option, into, fallback)
	switch n := b.value(option); {
	case n == nil || n.Kind == syntax.Invalid:
		return nil
	case n.Kind == syntax.Map:
		r.readMapping(n)
	case n.Kind == syntax.String && n.MapHint().Text == "":
		root := c.includeText(n)
		if root.Kind == syntax.Invalid {
			return nil
		}
		r.readFile(root, fallback)
	default:
		b.Errorf(option, "type-mismatch", "`%s` must be a mapping of labels to texts, or the path of a file, not %s%s", option, n.Kind, n.MapHint())
	}
	if len(r.examples) == 0 && r.errors() == 0 {
		b.Errorf(option, "invalid-value", "`%s` has no examples", option)
	}
	if config.Examples = r.examples; r.errors() > 0 {
		return nil
	}
	return classify.New(config)
}

// An exampleReader collects and checks the examples of one node.
type exampleReader struct {
	c        *compiler
	field    string
	enum     []string // the field's
	before   int      // the number of findings when it began
	examples []classify.Example
	seen     map[string]placedExample // by classify.Key
	labels   map[string]bool          // those that were checked
}

type placedExample struct {
	label string
	line  int
}

func (r *exampleReader) errors() int { return len(r.c.List) - r.before }

func (r *exampleReader) isOver() bool {
	return r.errors() >= maxExampleErrors || len(r.examples) > classify.MaxExamples
}

func (r *exampleReader) readMapping(n *syntax.Node) {
	if file := n.Get("file"); len(n.Pairs) == 1 && file.IsScalar() && slices.Contains([]string{".csv", ".tsv", ".jsonl"}, filepath.Ext(file.Text)) {
		r.c.Errorf(n.Pos, "invalid-value", "this would be one example of the label \"file\"; write `examples: %s`", file.Text)
		return
	}
	for _, pair := range n.Pairs {
		if r.isOver() {
			return
		}
		label, texts := pair.Key.Text, pair.Value.OneOrMany()
		if r.checkLabel(label, pair.Key.Pos); pair.Value.Kind == syntax.Null || len(texts) == 0 {
			r.c.Errorf(pair.Key.Pos, "invalid-value", "the label %q has no examples", label)
			continue
		}
		for _, text := range texts {
			if !r.isOver() && r.c.isScalar(text, "an example") {
				r.add(classify.Example{Text: strings.TrimSpace(text.Text), Label: label}, text.Pos)
			}
		}
	}
}

// readFile takes labels in any letter case. Each is spelled as the flow spells it, or else as its first row does.
func (r *exampleReader) readFile(root *syntax.Node, fallback string) {
	spellings := map[string]string{strings.ToLower(fallback): fallback}
	inEnum := map[string]bool{}
	for _, label := range r.enum {
		spellings[strings.ToLower(label)], inEnum[label] = label, true
	}
	r.seen = make(map[string]placedExample, min(strings.Count(root.Text, "\n"), classify.MaxExamples))
	for line, err := range classify.ReadFile(root.Pos.File, root.Text) {
		pos := diag.Pos{File: root.Pos.File, Line: line.Number, Column: 1}
		if _, isMissing := errors.AsType[classify.MissingError](err); isMissing {
			r.c.Errorf(pos, "missing-key", "%v", err)
		} else if err != nil {
			r.c.Errorf(pos, "invalid-value", "%v", err)
		} else {
			label := strings.TrimSpace(line.Label)
			if spelled, known := spellings[strings.ToLower(label)]; !known {
				spellings[strings.ToLower(label)] = label
			} else if !inEnum[label] {
				label = spelled
			}
			r.checkLabel(label, pos)
			r.add(classify.Example{Text: strings.TrimSpace(line.Text), Label: label}, pos)
		}
		if r.isOver() {
			return
		}
	}
}

// checkLabel reports a label that is outside the enum only where it first appears.
func (r *exampleReader) checkLabel(label string, pos diag.Pos) {
	switch enum := r.enum; {
	case strings.TrimSpace(label) == "":
		r.c.Errorf(pos, "invalid-value", "the example's label is empty")
	case !r.labels[label] && len(enum) > 0 && !slices.Contains(enum, label):
		r.c.Errorf(pos, "enum-value", "the label %q is not a value of state.%s%s", label, r.field, diag.Spelling(label, enum, "it may be"))
	}
	r.labels[label] = true
}

// add drops an example that repeats another.
func (r *exampleReader) add(e classify.Example, pos diag.Pos) {
	key := classify.Key(e.Text)
	switch earlier, isRepeat := r.seen[key]; {
	case key == "":
		r.c.Errorf(pos, "invalid-value", "the example's text is empty")
	case e.Label == "":
	case !isRepeat:
		r.seen[key], r.examples = placedExample{e.Label, pos.Line}, append(r.examples, e)
		if len(r.examples) > classify.MaxExamples {
			r.c.Errorf(pos, "limit", "there are more examples than the limit of %d", classify.MaxExamples)
		}
	case earlier.label != e.Label:
		r.c.Errorf(pos, "invalid-value", "%.80q has the label %q here and %q on line %d; case, spacing and end punctuation do not tell examples apart",
			e.Text, e.Label, earlier.label, earlier.line)
	}
}
