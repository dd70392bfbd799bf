package engine

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/text/answer"
)

// Who is to answer a question.
const (
	ByUser     = "user"
	ByOperator = "operator"
)

// The refusals that are only for end users. Their text holds nothing that is kept from them.
var (
	// ErrForbidden is in the error for what only the operator may do.
	ErrForbidden = errors.New("only the operator may do that")
	// ErrOperatorsTurn is in the error for input to a thread that waits for the operator.
	ErrOperatorsTurn = errors.New("the thread waits for the operator")
)

// IsDenial reports whether err is one of those.
func IsDenial(err error) bool {
	return errors.Is(err, ErrForbidden) || errors.Is(err, ErrOperatorsTurn)
}

// Forbiddenf returns an error that matches [ErrForbidden] and [ErrRefused].
func Forbiddenf(format string, args ...any) error {
	return refuse(taggedError{fmt.Errorf(format, args...), ErrForbidden})
}

// IsUsers reports whether an end user may see and answer the question. An approval is theirs only if the flow says so.
func (q Question) IsUsers() bool { return q.By == ByUser || q.By == "" && q.Tool == "" }

// CheckEndUser reports why an end user may not send an input to a thread that stands at head.
// [Runner.Start] checks it again under the thread's lock, since a question may open meanwhile.
func (g *Graph) CheckEndUser(head *Result, input Input) error {
	in, err := g.checkInput(input)
	if err != nil {
		return refuse(err)
	}
	return in.checkEndUser(head, input)
}

func (in *incoming) checkEndUser(head *Result, input Input) error {
	own := slices.DeleteFunc(slices.Clone(head.Questions), func(q Question) bool { return !q.IsUsers() })
	onlyAnswers := input.Continue && len(input.Answers) > 0 && len(in.writes) == 0 && len(own) > 0
	if head.Status == Paused || len(own) < len(head.Questions) && !onlyAnswers {
		return refuse(taggedError{fmt.Errorf("thread %q waits for the operator, and takes nothing until they have answered", head.Thread), ErrOperatorsTurn})
	}
	answers := input.Answers
	if !input.Continue && len(own) == 1 {
		answers = map[string]string{"": in.text}
	}
	for _, id := range slices.Sorted(maps.Keys(answers)) {
		at, err := findQuestion(head.Thread, own, id)
		if err != nil {
			return err
		}
		// A prefix that also fits one of the operator's questions is refused when it is matched.
		if _, isEdit, _ := answer.Edit(answers[id]); isEdit && own[at].Tool != "" {
			return Forbiddenf("a user may approve or refuse a call, but not edit it")
		}
	}
	return in.checkOnlyAdds(head)
}

// checkOnlyAdds refuses writes that would replace a message, also one that a new thread starts with.
func (in *incoming) checkOnlyAdds(head *Result) error {
	for _, w := range in.writes {
		if w.overwrite && head.Checkpoint != "" {
			return Forbiddenf("a user may not replace a field")
		}
		edits, _ := w.value.([]edit)
		if !slices.ContainsFunc(edits, func(e edit) bool { return e.message.ID != "" }) {
			continue
		}
		held, _ := head.State[w.field.Name].([]value.Message)
		first, _ := w.field.Start().([]value.Message)
		taken := map[string]bool{}
		for _, m := range slices.Concat(held, first) {
			taken[m.ID] = m.ID != ""
		}
		if i := slices.IndexFunc(edits, func(e edit) bool { return taken[e.message.ID] }); i >= 0 {
			return Forbiddenf("the thread has a message with the id %.80q already, and a user may not replace it", edits[i].message.ID)
		}
	}
	return nil
}

// admitEndUser does nothing for the operator.
func (inv *invocation) admitEndUser(in *incoming, input Input) error {
	if !inv.options.EndUser {
		return nil
	}
	head := &Result{Thread: inv.header.ID, Status: inv.run.status, Checkpoint: inv.state.id, State: inv.state.values}
	if head.Status == Waiting {
		head.Questions = inv.journal.questions(head.Thread, inv.state)
	}
	if err := in.checkEndUser(head, input); err != nil {
		return err
	}
	// The operator said yes to the state as it was, so the rest of their run must go by that.
	goesOn := inv.run.status.open() && (input.Continue || in.answers(inv))
	for _, w := range in.writes {
		isSame := w.field.replaces() && reflect.DeepEqual(w.value, inv.state.values[w.field.Name])
		isAnswer := w.field.Name == inv.graph.Conversation && !input.Continue
		if goesOn && inv.run.operator&hasDecided != 0 && !isSame && !isAnswer {
			return Forbiddenf("the operator has given an answer in this run, so a user may not change the field %s until it has ended", w.field.Name)
		}
	}
	return nil
}

// An operatorPart is what the operator has had to do with a run. Its bits are the stored format.
type operatorPart uint8

const (
	hasDecided operatorPart = 1 << iota // answered a question that was not the user's
	gaveInput                           // and that answer is the run's input now
)

func (inv *invocation) noteAnswerer(q Question) {
	part := inv.run.operator
	switch {
	case q.Tool != "" && !q.IsUsers():
		part |= hasDecided
	case q.Tool != "":
	case q.IsUsers():
		part &^= gaveInput
	default:
		part |= hasDecided | gaveInput
	}
	inv.runChanged, inv.run.operator = inv.runChanged || part != inv.run.operator, part
}

// InputIsOperators reports whether the run's input is the answer to a question for the operator.
func (t *Task) InputIsOperators() bool { return t.graph.inv.run.operator&gaveInput != 0 }

// withClaims adds the claims that name vars of the graph. One that does not fit
// its var is read from its text, since providers send most claims as text.
func (g *Graph) withClaims(given, claims map[string]any) map[string]any {
	if len(claims) == 0 {
		return given
	}
	vars := map[string]any{}
	for _, v := range g.Vars {
		claim, isClaimed := claims[v.Name]
		if !isClaimed {
			continue
		}
		vars[v.Name] = claim
		if _, err := v.Type.Coerce(claim); err != nil {
			if parsed, err := v.Type.Parse(value.Text(claim)); err == nil {
				vars[v.Name] = parsed
			}
		}
	}
	maps.Copy(vars, given)
	return vars
}
