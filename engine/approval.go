package engine

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/text/answer"
)

// An Approval says how a person is asked about a [Request]. The zero Approval shows
// the body, and takes only a yes or a no.
type Approval struct {
	// Question returns what to ask about a body.
	Question func(body any) (string, error)
	// Edit returns a body with the person's changes, or what is wrong with them.
	Edit func(body any, changes map[string]any) (any, error)
	By   string // see Question
	// Uncertain warns the person that an equal call may have taken effect.
	Uncertain bool
	// TextRefuses takes an answer that is no yes and no edit as a refusal, for a model to read.
	TextRefuses bool
}

const uncertainPreface = "An approved call did not finish, and may have taken effect. "

// Edited returns the body with which the latest [Task.Do] was made, if a person
// changed it when approving, and otherwise nil.
func (t *Task) Edited() any { return t.edited }

// approve returns nil once a person has said yes to this very call, or has edited it.
// A yes is spent before the call starts, so a call caught in flight needs another.
func (t *Task) approve(callKey string, request Request) error {
	journal, terms := t.graph.inv.journal, &request.Approval
	uncertain, preface := terms.Uncertain, ""
	for round := 0; ; round++ {
		key := approvalKey(callKey, round)
		e, err := t.awaitApproval(key, request, uncertain, preface)
		if err != nil {
			return err
		}
		said := strings.TrimSpace(e.question.answer)
		edited, editErr := terms.edit(request.Body, said)
		yes, reason, unclear := answer.Approval(said)
		if preface = ""; edited != nil {
			request.Body, t.edited = edited, edited
		}
		switch {
		case e.question.stage == used:
			uncertain = true
		case e.question.stage == expired:
		case editErr != nil:
			preface = fmt.Sprintf("That edit cannot be used: %v. ", editErr)
		case yes || edited != nil:
			journal.put(key, e.withQuestion(func(q *storedQuestion) { q.stage = used }))
			return nil
		// If the person has already been asked again, their later answer counts.
		case unclear != nil && (!terms.TextRefuses || said == "" || journal.get(approvalKey(callKey, round+1)) != nil):
			preface = "Please answer yes or no. "
		default:
			t.effects.denials = append(t.effects.denials, key)
			if unclear != nil {
				reason = deniedWithText + said
			} else if reason != "" {
				reason = ": " + reason
			}
			return failuref(kindDenied, "%s", deniedCall+request.Name+denied+reason)
		}
	}
}

// These make up the message of a denial.
const (
	deniedCall     = "the call to "
	denied         = " was not approved"
	deniedWithText = ", so it was not made; the person said: "
)

// DenialAnswer returns the answer that led to the message of a denial, or "" for any other
// text. Without a trace, the history has only that message.
func DenialAnswer(text string) string {
	before, reason, found := strings.Cut(text, denied)
	if !found || !strings.Contains(before, deniedCall) {
		return ""
	}
	if said, isText := strings.CutPrefix(reason, deniedWithText); isText {
		return said
	}
	return "no" + reason
}

func (t *Task) awaitApproval(key string, request Request, uncertain bool, preface string) (_ *entry, err error) {
	var text string
	if ask := request.Approval.Question; ask != nil {
		if text, err = ask(request.Body); err != nil {
			return nil, err
		}
	}
	text = preface + cmp.Or(strings.TrimSpace(text), fmt.Sprintf("Run %s with %s? (yes/no)", request.Name, value.JSON(request.Body)))
	if uncertain {
		text = uncertainPreface + text
	}
	return t.await(key, storedQuestion{text: text, tool: request.Name, args: request.Body, by: request.Approval.By})
}

// edit returns nil, and no error, if the answer is not an edit.
func (a *Approval) edit(body any, said string) (any, error) {
	changes, isEdit, err := answer.Edit(said)
	switch {
	case !isEdit || err != nil:
		return nil, err
	case a.Edit == nil:
		return nil, errors.New("this call cannot be changed")
	}
	edited, err := a.Edit(body, changes)
	if err != nil {
		return nil, err
	}
	return edited, nil
}

func isRefusal(said string) bool {
	yes, _, unclear := answer.Approval(strings.TrimSpace(said))
	return !yes && unclear == nil
}

func approvalKey(callKey string, round int) string {
	return digest(callKey, "approval", strconv.Itoa(round))
}

// hasDecision reports whether a person has answered for a call. Their no holds
// even if the flow has since dropped the need for approval.
func (j *journal) hasDecision(callKey string) bool {
	if j.isEmpty() {
		return false
	}
	e := j.get(approvalKey(callKey, 0))
	return e != nil && e.question.stage != unanswered
}

// expireDenials uses up refusals, so that resuming asks again.
func (j *journal) expireDenials(keys []string) {
	for _, key := range keys {
		j.put(key, j.get(key).withQuestion(func(q *storedQuestion) { q.stage = expired }))
	}
}
