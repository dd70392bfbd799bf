package nodes

import (
	"context"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/search/classify"
	"github.com/graphrun/graphrun/internal/text/spell"
)

// A Classifier labels a text by the examples that it resembles.
type Classifier = classify.Classifier

// classifierBuilder is the part of a [Builder] that reads examples.
type classifierBuilder interface {
	// Classifier reads the examples of an option, whose labels must suit into. embedding is
	// the option that names its embedding model, and fallback a further label, or "".
	Classifier(option, embedding string, into Field, fallback string) *Classifier
}

func classifySpec() Spec {
	return Spec{
		Type:    "classify",
		Summary: "Labels a text by the examples that it resembles.",
		Description: "It needs no model. With `model`, it asks one only when the examples leave doubt. " +
			"An example itself always gets its label.",
		Options: []Option{
			{
				Name: "into", Kind: WriteField, Required: true, Accepts: []value.Kind{value.String, value.List},
				Description: "A `string` field for the label. If it has an `enum`, each label must be in it.",
			},
			{
				Name: "examples", Kind: Examples, Required: true,
				Description: "The texts of each label, or the path of a CSV or JSON lines file with `text` and `label`.",
			},
			{Name: "text", Kind: Text, Default: "${input}", Description: "What to label."},
			{
				Name: "else", Kind: Constant, Type: stringType,
				Description: "The label of a text that is near to no other. It may have examples too. Without it, the nearest label is taken.",
			},
			{
				Name: "min_score", Kind: Setting, Type: numberType, Min: new(0.0), Max: new(1.0), Default: classify.DefaultMinScore,
				NoEffect:    "without `else` or `model`, since the nearest label is always taken",
				Description: "The least score at which a label is near.",
			},
			{Name: "embedding", Kind: ModelName, Description: "An entry of `models` with which texts are compared by meaning too."},
			{Name: "model", Kind: ModelName, Description: "An entry of `models` to ask if no label is near, or if two are about as near."},
		},
		Cacheable:  true,
		OnlyShows:  true,
		Category:   engine.CategoryRetrieval,
		Computes:   true,
		InRequests: []string{"examples", "text"},
		Example: `version: 1
state:
  intent: {type: string, enum: [question, small_talk, refund]}
nodes:
  sort:
    type: classify
    into: intent
    examples:
      small_talk: [Hello, Thanks a lot, 谢谢]
      refund: [I want my money back, 我要退款]
    else: question
  tell:
    type: reply
    text: That is ${state.intent}.
edges:
  - from: START
    to: sort
  - from: sort
    to: tell
`,
		Build: buildClassify,
	}
}

type classifyNode struct {
	into           Field
	text, minScore Template
	fallback       string // "" without else
	classifier     *Classifier
	model          Model // optional
}

func buildClassify(b Builder) engine.Action {
	n := &classifyNode{into: b.Field("into"), text: b.Template("text"), model: b.Model("model")}
	if n.into.Name != "" && n.into.Type.Kind != value.String {
		b.Errorf("into", "type-mismatch", "a label is a string, which state.%s cannot hold; under `for_each`, it may be a list of strings with `reducer: append`", n.into.Name)
	}
	if fallback, given := b.Constant("else").(string); given {
		n.fallback = fallback
		if enum := texts(n.into.Type.Enum); strings.TrimSpace(fallback) == "" {
			b.Errorf("else", "invalid-value", "`else` is empty; give it a label, such as other")
		} else if len(enum) > 0 && !slices.Contains(enum, fallback) {
			b.Errorf("else", "enum-value", "%q is not a value of state.%s%s", fallback, n.into.Name, spell.HintOrList(fallback, enum, "it may be"))
		}
	}
	if b.Has("else") || b.Has("model") {
		n.minScore = b.Template("min_score")
	}
	n.classifier = b.Classifier("examples", "embedding", n.into, n.fallback)
	return func(ctx context.Context, task *engine.Task) error {
		label, err := n.label(ctx, task)
		if err != nil {
			return err
		}
		return n.into.Write(task, label)
	}
}

func (n *classifyNode) label(ctx context.Context, task *engine.Task) (string, error) {
	e := evaluator{env: task}
	text, minScore := eval[string](&e, n.text), eval[float64](&e, n.minScore)
	if e.err != nil {
		return "", e.err
	}
	if label, isExample := n.classifier.Lookup(text); isExample {
		return label, nil
	}
	if n.fallback != "" && strings.TrimSpace(text) == "" {
		return n.fallback, nil
	}
	result, err := n.compare(ctx, task, text)
	switch isNear := result.Score >= minScore; {
	case err != nil:
		return "", err
	case n.model != nil && (!isNear || !result.Clear):
		return n.askModel(ctx, task, text, result.Nearest)
	case !isNear:
		return n.fallback, nil
	}
	return result.Nearest[0].Label, nil
}

// compare needs the journal only if it calls an embedding model.
func (n *classifyNode) compare(ctx context.Context, task *engine.Task, text string) (classify.Result, error) {
	embedder := n.classifier.Embedder()
	if embedder == nil {
		return n.classifier.Classify(ctx, text)
	}
	request := engine.Request{Kind: engine.SearchCall, Name: embedder.Name(), Body: map[string]any{"query": text, "examples": n.classifier.Fingerprint()}}
	if addressed, ok := embedder.(interface{ Address() string }); ok {
		request.Target = addressed.Address()
	}
	answer, err := task.Do(ctx, request, func(ctx context.Context, _ engine.Call) (engine.Response, error) {
		result, err := n.classifier.Classify(ctx, text)
		return engine.Response{Value: resultValue(result)}, err
	})
	return resultOf(answer), err
}

// resultValue returns a result as the journal stores it, and resultOf reads that back.
func resultValue(r classify.Result) map[string]any {
	return map[string]any{"score": r.Score, "clear": r.Clear, "nearest": lists.Map(r.Nearest, func(c classify.Candidate) any {
		return map[string]any{"label": c.Label, "examples": listOf(c.Examples)}
	})}
}

func resultOf(v any) (r classify.Result) {
	entries := entriesOf(v)
	r.Score, _ = entries["score"].(float64)
	r.Clear, _ = entries["clear"].(bool)
	nearest, _ := entries["nearest"].([]any)
	r.Nearest = lists.Map(nearest, func(v any) classify.Candidate {
		candidate := entriesOf(v)
		examples, _ := candidate["examples"].([]any)
		return classify.Candidate{Label: value.Text(candidate["label"]), Examples: texts(examples)}
	})
	return r
}
