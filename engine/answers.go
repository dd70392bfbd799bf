package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/graphrun/graphrun/engine/value"
)

// openKeys returns the keys of the questions that the user has been asked and
// has not answered, in order.
func (j *journal) openKeys() []string {
	var keys []string
	for key, e := range j.entries {
		if q := e.question; q != nil && q.stage == unanswered && q.order > 0 {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, func(a, b string) int { return cmp.Compare(j.entries[a].question.order, j.entries[b].question.order) })
	return keys
}

// publish makes keys the open questions, and returns those not asked before.
// Any other open question is obsolete: the flow or the state has changed.
func (j *journal) publish(keys []string) (fresh []string) {
	current := make(map[string]bool, len(keys))
	for i, key := range keys {
		current[key] = true
		e := j.entries[key]
		if e.question.order == 0 {
			fresh = append(fresh, key)
		}
		if e.question.order != i+1 {
			j.put(key, e.withQuestion(func(q *storedQuestion) { q.order = i + 1 }))
		}
	}
	j.forget(slices.DeleteFunc(j.openKeys(), func(key string) bool { return current[key] }))
	return fresh
}

func (j *journal) question(thread string, f *threadState, key string) Question {
	q := j.entries[key].question
	id := hexDigest(thread, f.run, strconv.Itoa(f.step), key)
	return Question{ID: id, Node: q.node, Text: q.text, Tool: q.tool, Args: q.args, By: q.by, Uncertain: q.tool != "" && strings.HasPrefix(q.text, uncertainPreface)}
}

func (j *journal) questions(thread string, f *threadState) []Question {
	var questions []Question
	for _, key := range j.openKeys() {
		questions = append(questions, j.question(thread, f, key))
	}
	return questions
}

// NeedsPerson reports whether q is an approval, or a question for the operator. No model may answer those.
func (q Question) NeedsPerson() bool { return q.Tool != "" || q.By == ByOperator }

// matchAnswers returns answers by the journal keys of their questions. They come keyed by
// a question's id, or a prefix of it that fits no other; the empty prefix suits a lone question.
func (inv *invocation) matchAnswers(answers map[string]string) (map[string]string, error) {
	keys, questions := inv.journal.openKeys(), inv.journal.questions(inv.header.ID, inv.state)
	matched := map[string]string{}
	for _, prefix := range slices.Sorted(maps.Keys(answers)) {
		i, err := findQuestion(inv.header.ID, questions, prefix)
		if err != nil {
			return nil, err
		}
		if inv.options.FromModel && questions[i].NeedsPerson() {
			return nil, refusef("thread %q waits for a person's decision, which a model's message cannot give; nothing was changed", inv.header.ID)
		}
		if _, taken := matched[keys[i]]; taken {
			return nil, refusef("question %s is given two answers", questions[i].ID)
		}
		if _, err := (value.Type{Kind: value.String}).Coerce(answers[prefix]); err != nil {
			return nil, refusef("the answer: %w", err)
		}
		if questions[i].Tool != "" && len(inv.attached) > 0 {
			return nil, refusef("thread %q waits for an approval, and its answer takes no files", inv.header.ID)
		}
		matched[keys[i]] = answers[prefix]
	}
	return matched, nil
}

// answer fills the questions that matchAnswers has found.
func (inv *invocation) answer(matched map[string]string) {
	for key, text := range matched {
		e := inv.journal.entries[key].withQuestion(func(q *storedQuestion) { q.stage, q.answer, q.files = answered, text, inv.attached })
		e.at = inv.now()
		inv.journal.put(key, e)
	}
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
