package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/answer"
)

// A Question is something that a run waits for a person to answer.
type Question struct {
	ID   string // 32 hex digits
	Node string
	Text string
	Tool string // for an approval: the tool, and the arguments it would get
	Args any
}

// An Answer is a person's reply to a question.
type Answer struct {
	Question string // as it was asked
	AskedAt  time.Time
	Text     string
	At       time.Time
}

// asked is a question as the journal holds it.
type asked struct {
	order  int // among the open questions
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
	spent // an approval whose call has been started
)

// Ask returns the answer to the task's next question, or ErrWaiting. An answer
// belongs to its place in the task, so rewording a flow does not lose it.
func (t *Task) Ask(question string) (Answer, error) {
	e, err := t.await(t.key("question"), asked{text: question})
	if err != nil {
		return Answer{}, err
	}
	a := Answer{Question: e.question.text, AskedAt: t.now, Text: e.question.answer, At: e.at.In(t.now.Location())}
	if earlier := t.ledger.answer; earlier != nil {
		a.AskedAt = earlier.At
	}
	t.ledger.answer = &a
	return a, nil
}

func (t *Task) await(key string, question asked) (*entry, error) {
	inv := t.walk.inv
	e := inv.journal.get(key)
	switch {
	case e != nil && e.question.stage != unanswered:
		t.ledger.reach(e.at)
		return e, nil
	case inv.replayOnly:
		return nil, errNotRun
	case e == nil:
		question.node = t.name()
		inv.journal.put(key, &entry{question: &question})
	}
	t.ledger.waitingOn = append(t.ledger.waitingOn, key)
	return nil, ErrWaiting
}

// approve returns nil once a person has said yes to this very call. A yes is
// spent before the call starts, so a call caught in flight needs another.
func (t *Task) approve(callKey string, request Request) error {
	preface := ""
	for round := 0; ; round++ {
		key := digest(callKey, "approval", strconv.Itoa(round))
		text := fmt.Sprintf("%sRun %s with %s? (yes/no)", preface, request.Name, value.JSON(request.Body))
		e, err := t.await(key, asked{text: text, tool: request.Name, args: request.Body})
		if err != nil {
			return err
		}
		yes, err := answer.Parse(value.Type{Kind: value.Bool}, e.question.answer)
		switch {
		case e.question.stage == spent:
			preface = "An approved call did not finish, and may have taken effect. "
		case err != nil:
			preface = "Please answer yes or no. "
		case yes == true:
			t.walk.inv.journal.put(key, e.withQuestion(func(q *asked) { q.stage = spent }))
			return nil
		default:
			return failuref(kindDenied, "the call to %s was not approved", request.Name)
		}
	}
}

func (e *entry) withQuestion(change func(*asked)) *entry {
	changed, question := *e, *e.question
	change(&question)
	changed.question = &question
	return &changed
}

// openKeys returns the keys of the unanswered questions, in order.
func (j *journal) openKeys() []string {
	var keys []string
	for key, e := range j.entries {
		if e.question != nil && e.question.stage == unanswered {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, func(a, b string) int {
		return cmp.Or(cmp.Compare(j.entries[a].question.order, j.entries[b].question.order), cmp.Compare(a, b))
	})
	return keys
}

// publish makes keys the open questions, and returns those not asked before.
// Any other open question is obsolete: the flow or the state has changed.
func (j *journal) publish(keys []string) (fresh map[string]bool) {
	for i, key := range keys {
		setKey(&fresh, key, j.show(digest("asked", key)))
		j.put(key, j.entries[key].withQuestion(func(q *asked) { q.order = i }))
	}
	j.forget(slices.DeleteFunc(j.openKeys(), func(key string) bool {
		_, current := fresh[key]
		return current
	}))
	return fresh
}

func (j *journal) question(thread string, f *frame, key string) Question {
	q := j.entries[key].question
	id := hexDigest(thread, f.run, strconv.Itoa(f.step), key)
	return Question{ID: id, Node: q.node, Text: q.text, Tool: q.tool, Args: q.args}
}

func (j *journal) questions(thread string, f *frame) []Question {
	var questions []Question
	for _, key := range j.openKeys() {
		questions = append(questions, j.question(thread, f, key))
	}
	return questions
}

// answer fills open questions. An answer is keyed by its question's id, or a
// prefix of it that fits no other; the empty prefix suits a lone question.
func (inv *invocation) answer(answers map[string]string) error {
	keys, questions := inv.journal.openKeys(), inv.journal.questions(inv.header.ID, inv.frame)
	filled := map[string]bool{}
	for _, prefix := range slices.Sorted(maps.Keys(answers)) {
		i, err := findQuestion(inv.header.ID, questions, prefix)
		if err != nil {
			return err
		}
		if filled[keys[i]] {
			return refusef("question %s is given two answers", questions[i].ID)
		}
		if _, err := (value.Type{Kind: value.String}).Coerce(answers[prefix]); err != nil {
			return refusef("the answer: %w", err)
		}
		filled[keys[i]] = true
		e := inv.journal.entries[keys[i]].withQuestion(func(q *asked) { q.stage, q.answer = answered, answers[prefix] })
		e.at = inv.now()
		inv.journal.put(keys[i], e)
	}
	return nil
}

func findQuestion(thread string, questions []Question, prefix string) (int, error) {
	var matches []int
	for i, q := range questions {
		if strings.HasPrefix(q.ID, prefix) {
			matches = append(matches, i)
		}
	}
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(questions) == 0:
		return 0, refusef("thread %q is not waiting for an answer", thread)
	case len(matches) == 0:
		return 0, refusef("thread %q has no open question %q; it waits on:%s", thread, prefix, listQuestions(questions))
	default:
		return 0, refusef("thread %q waits on %d questions, so an answer must name its own, as ID=TEXT:%s",
			thread, len(questions), listQuestions(questions))
	}
}

func listQuestions(questions []Question) string {
	var list strings.Builder
	for _, q := range questions {
		fmt.Fprintf(&list, "\n  %s  %s", q.ID, q.Text)
	}
	return list.String()
}
