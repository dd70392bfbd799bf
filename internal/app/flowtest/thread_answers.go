package flowtest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/text/answer"
)

var errUnanswered = errors.New("the thread's questions were not answered")

// together is how far apart the answers of one request may have been stored.
const together = time.Millisecond

// A storedAnswer is an answer of the history. use marks it as given.
type storedAnswer struct {
	engine.Answer
	use func()
}

// answer makes the turn that gives the earliest answers to the open questions.
func (p *player) answer() (input engine.Input, at time.Time, err error) {
	open := p.result.Questions
	found, seen := make([]*storedAnswer, len(open)), map[string]int{}
	var offered []any // what the questions so far have found, which no other may take
	for i, q := range open {
		// The nodes of a subflow have the index of their parent's item.
		index, node := engine.NoIndex, q.Node
		if items := p.waiting[node]; len(items) == 0 || items[0] == engine.NoIndex {
			node = topNode(node)
		}
		if items := p.waiting[node]; seen[node] < len(items) {
			index = items[seen[node]]
		}
		seen[node]++
		found[i] = p.answerTo(q, index, i == len(open)-1, &offered)
		isFirst := slices.IndexFunc(open, func(other engine.Question) bool { return other.Node == q.Node }) == i
		if a := found[i]; a != nil && isFirst && (at.IsZero() || a.At.Before(at)) {
			at = a.At
		}
	}
	step := p.stepOf(p.result.Next)
	if at.IsZero() {
		// A cancelled run may end with the part of a step that had been done.
		wasCancelled := (p.run.intercepted || p.End.Status == engine.Cancelled) && step != nil && step == p.run.steps[len(p.run.steps)-1]
		v := p.visitOf(open[0].Node)
		if v != nil && (step.open || wasCancelled) {
			return input, at, errUnanswered
		}
		if v != nil && v.traced == nil && open[0].Node != topNode(open[0].Node) {
			return input, at, needsTrace(open[0].Node, "the history keeps only the last answer that a subflow had")
		}
		return input, at, fmt.Errorf("%s asks a question to which the history has no answer", open[0].Node)
	}
	input = engine.Input{Continue: true, Answers: map[string]string{}}
	texts, passed := map[string][]string{}, map[string]bool{}
	for i, q := range open {
		// A test answers a node's questions in their order.
		a := found[i]
		if passed[q.Node] = passed[q.Node] || a == nil || a.At.Sub(at) > together; passed[q.Node] {
			continue
		}
		if a.use(); step != nil {
			step.asked = true
		}
		if len(open) == 1 && (strings.TrimSpace(a.Text) != "" || len(a.Files) > 0) {
			if input, err = p.say(a.Text, a.Files); err == nil && step != nil && step.edits != nil {
				input.Edits, err = p.edit(step.edits, false)
				step.edits = nil
			}
			return input, at, err
		}
		input.Answers[q.ID] = p.secrets.redactText(a.Text)
		texts[q.Node] = append(texts[q.Node], input.Answers[q.ID])
	}
	written := map[string]any{}
	for node, list := range texts {
		if written[node] = list; len(list) == 1 {
			written[node] = list[0]
		}
	}
	p.turn.input.add("answers", written)
	return input, at, nil
}

func (p *player) hasOpenAnswers(step *storedStep) bool {
	return slices.ContainsFunc(step.nodes, func(node string) bool { v := p.visitOf(node); return v != nil && len(v.answers) > 0 })
}

// answerTo returns nil if the history has no answer.
func (p *player) answerTo(q engine.Question, index int, isLast bool, offered *[]any) *storedAnswer {
	v := p.visitOf(q.Node)
	if v == nil {
		return nil
	}
	for i := range v.answers {
		a := &v.answers[i]
		fits := a.Node == q.Node && p.sameJSON(a.Args, q.Args) ||
			a.Node == "" && q.Tool == "" && (q.Node == topNode(q.Node) || p.secrets.redactText(a.Question) == q.Text)
		if fits && !a.At.IsZero() && offer(offered, a) {
			return &storedAnswer{a.Answer, func() { a.At = time.Time{} }}
		}
	}
	if q.Tool != "" {
		return p.approvalOf(v, q, index, offered)
	}
	return p.answerFromField(v, q, index, isLast)
}

func offer(offered *[]any, source any) bool {
	if slices.Contains(*offered, source) {
		return false
	}
	*offered = append(*offered, source)
	return true
}

func (p *player) sameJSON(stored, played any) bool {
	return value.JSON(p.clean(stored)) == value.JSON(asJSON(played))
}

// answerFromField is for a question that was written to no conversation. Its step
// keeps only the latest answer as it was typed, and the others as their fields' values.
func (p *player) answerFromField(v *visit, q engine.Question, index int, isLast bool) *storedAnswer {
	if v.step.input == nil {
		return nil
	}
	place := fmt.Sprintln("answer", q.Node, index)
	a := &storedAnswer{engine.Answer{Text: *v.step.input, At: v.step.at}, func() { v.taken[place] = true }}
	if v.taken[place] {
		return nil
	}
	targets, _ := p.into.targetsOf(q.Node)
	for _, t := range targets {
		written, found := p.valueFor(v, t, index)
		if !found {
			continue
		}
		if a.Files = t.Type.Files(written); t.Type.IsFiles() {
			return a
		}
		if parsed, err := answer.Parse(t.Type, a.Text); err != nil || !p.sameJSON(parsed, written) {
			a.Text = value.Text(written)
		} else if !isLast {
			a.At = a.At.Add(2 * together)
		}
		return a
	}
	if v.step.asked || len(p.result.Questions) > 1 {
		p.notef("%s needs --trace: the history keeps only the last answer of a step, so that stands in", q.Node)
	}
	return a
}

// approvalOf tells an answer by what came of it, since the history does not keep its words.
func (p *player) approvalOf(v *visit, q engine.Question, index int, offered *[]any) *storedAnswer {
	at, log := v.step.at, v.callLog
	if len(v.step.tries) > 0 {
		at, log = v.step.tries[0].at, v.step.tries[0].callLog
	}
	place := fmt.Sprintln(q.Node, index, q.Text, len(v.step.tries))
	says := func(text string, used *bool) *storedAnswer {
		return &storedAnswer{engine.Answer{Text: text, At: at}, func() { *used, v.taken[place] = true, true }}
	}
	asked := value.JSON(asJSON(q.Args))
	for _, edited := range []bool{false, true} {
		for _, t := range log.traced {
			if t.used || t.approved || !t.isOf(q.Node, index) || t.Name != q.Tool || t.Edited != edited || !edited && t.request != asked || !offer(offered, t) {
				continue
			}
			if t.Refused {
				return says(engine.DenialAnswer(t.Failure.Message), &t.used)
			}
			return says(p.editOf(q.Args, t.Request), &t.approved)
		}
	}
	if f := log.failureOf(q.Node, index); f != nil && f.Kind == "denied" && !v.taken[place] {
		return says(cmp.Or(engine.DenialAnswer(f.Message), "no"), new(bool))
	}
	for _, r := range v.results {
		if r.Name != q.Tool || r.approved || r.used || !r.edited && !p.agrees(r.Args, q.Args) || r.edited && p.isOpen(r.Args) || !offer(offered, r) {
			continue
		}
		if no := engine.DenialAnswer(r.message.Content); no != "" {
			return says(no, &r.used)
		} else if r.edited {
			return says(p.editOf(q.Args, r.Args), &r.approved)
		}
		return says("yes", &r.approved)
	}
	if node := nodeOf(p.graph, topNode(q.Node)); !v.taken[place] && (v.Name != "" || len(v.step.tries) > 0) && (node.Type == "call" || node.Type == "flow") {
		return says("yes", new(bool))
	}
	return nil
}

// isOpen reports whether some open question is about a call with these arguments.
func (p *player) isOpen(args map[string]any) bool {
	return len(p.result.Questions) > 1 && slices.ContainsFunc(p.result.Questions, func(q engine.Question) bool { return q.Tool != "" && p.agrees(args, q.Args) })
}

// editOf returns the answer that has a call made with other arguments.
func (p *player) editOf(asked, made any) string {
	changes, _ := p.clean(made).(map[string]any)
	maps.DeleteFunc(changes, func(name string, v any) bool { return value.JSON(v) == value.JSON(asJSON(member(asked, name))) })
	if len(changes) == 0 {
		return "yes"
	}
	return "edit: " + value.JSON(changes)
}

// agrees reports whether a call with the arguments that a model wrote could have
// been made with checked ones, which have their defaults, types and files.
func (p *player) agrees(written map[string]any, checked any) bool {
	for name, v := range written {
		got := asJSON(member(checked, name))
		if text := value.Text(p.clean(v)); v != nil && got != nil && text != value.Text(got) && text != member(got, "name") {
			return false
		}
	}
	return true
}
