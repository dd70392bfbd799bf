package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/storage/wire"
)

// A DialogueLine is a reply of a run, or a question with its answer.
type DialogueLine struct {
	Text     string
	Answered bool
	Answer   string
	Tool     string // if the question was an approval
	Refusal  string // why the answer was not accepted
}

// replyPrefix begins the journal key of a reply in a step that has not ended.
const replyPrefix = "reply "

func refusalKey(node, answer string, at time.Time) string {
	return digest("refusal", node, answer, strconv.FormatInt(at.UnixMicro(), 10))
}

// Refuse records why the task does not accept an answer, before it asks again.
func (t *Task) Refuse(a Answer, why string) {
	inv, key := t.graph.inv, refusalKey(t.name(), a.Text, a.At)
	if inv.player == nil && !inv.replayOnly && inv.journal.get(key) == nil {
		inv.journal.put(key, &entry{response: Response{Value: why}})
	}
}

// dialogue returns what the step has said and been told so far, in order.
func (j *journal) dialogue() (lines []DialogueLine) {
	keys := slices.DeleteFunc(slices.Collect(maps.Keys(j.entries)), func(key string) bool {
		q := j.entries[key].question
		return (q == nil || q.stage == unanswered) && !strings.HasPrefix(key, replyPrefix)
	})
	slices.SortFunc(keys, func(a, b string) int { return cmp.Or(j.entries[a].at.Compare(j.entries[b].at), cmp.Compare(a, b)) })
	for _, key := range keys {
		e := j.entries[key]
		line := DialogueLine{Text: value.Text(e.response.Value)}
		if q := e.question; q != nil {
			line = DialogueLine{Text: q.text, Answered: true, Answer: q.answer, Tool: q.tool}
			if refusal := j.entries[refusalKey(q.node, q.answer, e.at)]; refusal != nil {
				line.Refusal = value.Text(refusal.response.Value)
			}
		}
		lines = append(lines, line)
	}
	return lines
}

// keepDialogue stores a step's replies in the journal until it has a checkpoint c. That
// takes them and the answers, if the flow has no conversation to hold them.
func (inv *invocation) keepDialogue(c *Checkpoint, said []string) {
	switch {
	case c == nil && len(said) > 0:
		inv.journal.put(replyPrefix+newOrderedID(), &entry{at: inv.now(), response: Response{Value: strings.Join(said, "\n\n")}})
	case c != nil && inv.graph.Conversation == "":
		if len(inv.journal.entries) > 0 {
			c.Dialogue = inv.journal.dialogue()
		}
		for _, text := range said {
			c.Dialogue = append(c.Dialogue, DialogueLine{Text: text})
		}
	}
}

// OpenDialogue returns the lines of the step after a thread's head, which no checkpoint has yet.
func (t Threads) OpenDialogue(ctx context.Context, id string) ([]DialogueLine, error) {
	j, err := readThread(ctx, t.store, id, view.journal)
	if err != nil {
		return nil, err
	}
	return j.dialogue(), nil
}

func writeDialogueLine(w *wire.Writer, l DialogueLine) {
	w.Text(l.Text)
	if w.Bool(l.Answered); l.Answered {
		w.Text(l.Answer)
		w.Text(l.Tool)
		w.Text(l.Refusal)
	}
}

func readDialogueLine(r *wire.Reader) DialogueLine {
	l := DialogueLine{Text: r.Text(), Answered: r.Bool()}
	if l.Answered {
		l.Answer, l.Tool, l.Refusal = r.Text(), r.Text(), r.Text()
	}
	return l
}
