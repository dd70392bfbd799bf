package engine

import (
	"hash/fnv"
	"strconv"
	"time"

	"github.com/graphrun/graphrun/engine/value"
)

// A Question is something that a run waits for a person to answer.
type Question struct {
	ID   string // 32 hex digits
	Node string
	Text string
	Tool string // for an approval: the tool, and the arguments it would get
	Args any
	By   string // who is to answer, if the flow says so: ByUser or ByOperator

	// Uncertain says that this very call was approved before, and may have taken effect.
	Uncertain bool
}

// An Answer is a person's reply to a question.
type Answer struct {
	Question string // as it was asked
	AskedAt  time.Time
	Text     string
	Files    []value.File // sent with it
	At       time.Time
}

// storedQuestion is a question as the journal holds it.
type storedQuestion struct {
	order  int // among the open questions, from 1; 0 until it is put to the user
	node   string
	text   string
	tool   string
	args   any
	by     string
	stage  stage
	answer string
	files  []value.File // of the answer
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
func (t *Task) Ask(question string) (Answer, error) { return t.AskOf("", question) }

// AskOf is Ask for a question that says who is to answer it.
func (t *Task) AskOf(by, question string) (Answer, error) {
	e, err := t.await(t.questionKey(), storedQuestion{text: question, by: by})
	if err != nil {
		return Answer{}, err
	}
	a := Answer{Question: e.question.text, AskedAt: t.now, Text: e.question.answer, Files: e.question.files, At: e.at.In(t.now.Location())}
	if earlier := t.effects.answer; earlier != nil {
		a.AskedAt = earlier.At
	}
	// The operator's answer is not the user's word, so memory does not learn from it.
	if t.effects.answer = &a; by != ByOperator {
		t.answers = append(t.answers, a.Text)
		t.noteShown(value.Message{Role: value.RoleAssistant, Content: a.Question}, value.Message{Role: value.RoleUser, Content: a.Text})
	}
	t.traceAnswer(a)
	return a, nil
}

// await returns the entry of an answered question. Else it opens the question,
// or puts it again if it now reads differently.
func (t *Task) await(key string, question storedQuestion) (*entry, error) {
	inv := t.graph.inv
	if inv.player != nil {
		return inv.player.await(t, question)
	}
	e := inv.journal.get(key)
	switch {
	case e != nil && e.question.stage != unanswered:
		t.effects.noteTime(e.at)
		return e, nil
	case inv.replayOnly:
		return nil, errNotRun
	case e == nil || e.question.text != question.text || e.question.by != question.by:
		question.node = t.name()
		inv.journal.put(key, &entry{question: &question})
	case e.question.node != t.name():
		inv.journal.put(key, e.withQuestion(func(q *storedQuestion) { q.node = t.name() }))
	}
	t.effects.waitingOn = append(t.effects.waitingOn, key)
	return nil, ErrWaiting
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

// startFingerprint covers what has led to the task, and its item if it has one.
func (t *Task) startFingerprint() replayFingerprint {
	if t.index == NoIndex {
		return t.graph.fingerprint
	}
	return t.graph.fingerprint + replayFingerprint(fingerprintOf(t.item))
}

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
