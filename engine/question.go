package engine

import (
	"fmt"
	"hash/fnv"
	"strconv"
	"time"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/text/answer"
)

// A Question is something that a run waits for a person to answer.
type Question struct {
	ID   string // 32 hex digits
	Node string
	Text string
	Tool string // for an approval: the tool, and the arguments it would get
	Args any

	// Uncertain says that this very call was approved before, and may have taken effect.
	Uncertain bool
}

const uncertainPreface = "An approved call did not finish, and may have taken effect. "

// An Answer is a person's reply to a question.
type Answer struct {
	Question string // as it was asked
	AskedAt  time.Time
	Text     string
	At       time.Time
}

// storedQuestion is a question as the journal holds it.
type storedQuestion struct {
	order  int // among the open questions, from 1; 0 until it is put to the user
	node   string
	text   string
	tool   string
	args   any
	stage  stage
	answer string
}

type stage uint8

// The numbers of the stages are the stored format.
const (
	unanswered stage = iota
	answered
	used    // an approval whose call has been started
	expired // a refusal that has failed its run
)

// Ask returns the answer to the task's next question, or ErrWaiting. An answer
// belongs to its place in the task, so rewording a flow does not lose it. But a
// subflow asks again if its item, or the answer to an earlier call, has changed.
func (t *Task) Ask(question string) (Answer, error) {
	e, err := t.await(t.questionKey(), storedQuestion{text: question})
	if err != nil {
		return Answer{}, err
	}
	a := Answer{Question: e.question.text, AskedAt: t.now, Text: e.question.answer, At: e.at.In(t.now.Location())}
	if earlier := t.effects.answer; earlier != nil {
		a.AskedAt = earlier.At
	}
	t.effects.answer, t.answers = &a, append(t.answers, a.Text)
	return a, nil
}

// await returns the entry of an answered question. Else it opens the question,
// or puts it again if it now reads differently.
func (t *Task) await(key string, question storedQuestion) (*entry, error) {
	inv := t.graph.inv
	e := inv.journal.get(key)
	switch {
	case e != nil && e.question.stage != unanswered:
		t.effects.noteTime(e.at)
		return e, nil
	case inv.replayOnly:
		return nil, errNotRun
	case e == nil || e.question.text != question.text:
		question.node = t.name()
		inv.journal.put(key, &entry{question: &question})
	}
	t.effects.waitingOn = append(t.effects.waitingOn, key)
	return nil, ErrWaiting
}

// approve returns nil once a person has said yes to this very call. A yes is
// spent before the call starts, so a call caught in flight needs another.
func (t *Task) approve(callKey string, request Request) error {
	warning, preface := "", ""
	if request.Uncertain {
		warning = uncertainPreface
	}
	for round := 0; ; round++ {
		key := approvalKey(callKey, round)
		text := fmt.Sprintf("%sRun %s with %s? (yes/no)", warning+preface, request.Name, value.JSON(request.Body))
		e, err := t.await(key, storedQuestion{text: text, tool: request.Name, args: request.Body})
		if err != nil {
			return err
		}
		yes, reason, err := answer.Approval(e.question.answer)
		switch {
		case e.question.stage == used:
			warning, preface = uncertainPreface, ""
		case e.question.stage == expired:
			preface = ""
		case err != nil:
			preface = "Please answer yes or no. "
		case yes:
			t.graph.inv.journal.put(key, e.withQuestion(func(q *storedQuestion) { q.stage = used }))
			return nil
		default:
			t.effects.denials = append(t.effects.denials, key)
			if reason != "" {
				reason = ": " + reason
			}
			return failuref(kindDenied, "the call to %s was not approved%s", request.Name, reason)
		}
	}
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

func (e *entry) withQuestion(change func(*storedQuestion)) *entry {
	changed, question := *e, *e.question
	change(&question)
	changed.question = &question
	return &changed
}

// A replayFingerprint is a hash of what has led a subflow to its current step:
// its item, and the answers to its calls. A subflow is replayed, so after a retry
// or an edit it may reach a question with a different draft. A yes to the first
// draft must not send the second, so an answer is valid for one fingerprint only.
//
// The thread's own steps are never replayed, and do not use it.
type replayFingerprint int

func fingerprint(data []byte) int {
	hash := fnv.New64a()
	_, _ = hash.Write(data) // never fails
	return int(hash.Sum64() >> 1)
}

// questionKey returns the journal key of the task's next question. With another
// fingerprint it has another key, and so another id.
func (t *Task) questionKey() string {
	journal, place := t.graph.inv.journal, t.key("question")
	if !t.graph.isSubflow() {
		return place
	}
	key := digest(place, strconv.Itoa(int(t.graph.fingerprint+t.effects.fingerprint)))
	if journal.get(key) != nil || t.graph.inv.replayOnly {
		return key
	}
	if journal.get(place) != nil {
		t.emit(Event{Kind: EventNotice, Text: t.name() + " asks again, because what led to its question has changed"})
	}
	journal.put(place, &entry{})
	return key
}
