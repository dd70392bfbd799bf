package engine

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/storage/codec"
)

// A failure that has been caught is journalled, so that a replay takes the same
// way. Once the state has been edited, the work gets another try.

// KeepFailure runs work that makes calls of its own, such as a subflow, and
// journals its failure as [Request.KeepFailure] does that of one call.
func (t *Task) KeepFailure(ctx context.Context, work func() error) error {
	key := t.key("kept failure")
	if o, found := t.replayCaught(key); found {
		t.effects.fingerprint = 0   // the journalled fingerprint includes this one
		if o.effects.trace != nil { // and so does the journalled trace
			t.effects.trace = nil
		}
		t.effects.merge(o.effects)
		return o.caught
	}
	err := work()
	if !t.graph.isNodeFailure(ctx, err) {
		return err
	}
	failure := failureOf("", NoIndex, err)
	t.journalCaught(key, failure, &t.effects, nil)
	return failure
}

func (t *Task) caughtKey() string { return t.journalKey("caught") }

// journalCaught journals a failure with what later steps need of the task: part of
// its effects, and writes.
func (t *Task) journalCaught(key string, failure *Failure, l *taskEffects, writes []write) {
	kept := keptOf(writes)
	kept["state"], kept["course"] = t.graph.digest.of(&t.Scope)[0], int(l.fingerprint)
	if l.answer != nil {
		kept["answer"], kept["answered"] = l.answer.Text, int(l.answer.At.UnixMicro())
	}
	if l.trace != nil { // the calls are not made again, and the step's trace must still have them
		kept["trace"] = string(encodeTrace(l.trace))
	}
	e := &entry{at: t.graph.inv.now(), failure: failure, response: Response{Value: kept, Model: l.model, Usage: l.usage}}
	t.list.journalSlots()
	t.graph.inv.journal.put(key, e)
	l.dropOnRetry = append(l.dropOnRetry, key)
	l.noteTime(e.at)
}

// keptOf returns writes as the journal holds them: the messages that they add, by
// field, and the others as pairs of a field and a value.
func keptOf(writes []write) map[string]any {
	byField, others := map[string]any{}, []any{}
	for _, w := range writes {
		edits, isEdits := w.value.([]edit)
		if !isEdits && !w.overwrite && !w.keyed {
			others = append(others, []any{w.field.Name, w.value})
		}
		for _, e := range edits {
			if messages, _ := byField[w.field.Name].([]value.Message); !e.remove && !e.removeAll {
				byField[w.field.Name] = append(messages, e.message)
			}
		}
	}
	return map[string]any{"messages": byField, "writes": others}
}

// rewrite undoes keptOf. A write fails only if an edit of the flow took its field away.
func (t *Task) rewrite(kept map[string]any) []write {
	again := Task{Scope: t.Scope, node: t.node}
	others, _ := kept["writes"].([]any)
	for _, other := range others {
		if pair, _ := other.([]any); len(pair) == 2 {
			_ = again.Write(t.graph.presentField(value.Text(pair[0])), pair[1])
		}
	}
	byField, _ := kept["messages"].(map[string]any)
	for _, field := range slices.Sorted(maps.Keys(byField)) {
		_ = again.Write(t.graph.presentField(field), byField[field])
	}
	return again.writes
}

func (t *Task) replayCaught(key string) (_ outcome, found bool) {
	e := t.graph.inv.journal.get(key)
	if e == nil {
		return outcome{}, false
	}
	kept, _ := e.response.Value.(map[string]any)
	if sum, _ := kept["state"].(int); !slices.Contains(t.graph.digest.of(&t.Scope), sum) {
		return outcome{}, false
	}
	sum, _ := kept["course"].(int)
	l := &taskEffects{usage: e.response.Usage, model: e.response.Model, latest: e.at, fingerprint: replayFingerprint(sum), dropOnRetry: []string{key}}
	if trace, isTraced := kept["trace"].(string); isTraced {
		l.trace, _ = decodeTrace([]byte(trace), true)
	}
	if text, answered := kept["answer"].(string); answered {
		at, _ := kept["answered"].(int)
		l.answer = &Answer{Text: text, At: time.UnixMicro(int64(at))}
	}
	return outcome{caught: e.failure, attempts: max(t.node.Attempts, 1), effects: l, writes: t.rewrite(kept)}, true
}

// A stateDigest is worked out at most once a step, however many items fail.
type stateDigest struct {
	once sync.Once
	sums []int
}

// of returns the state's hash, and then those that it had before the flow was
// edited. It leaves out the ids of messages, which in a subflow change with a fork,
// and their authors and marks, which a run from format 1 was journalled without.
func (d *stateDigest) of(s *Scope) []int {
	d.once.Do(func() {
		names := slices.Sorted(maps.Keys(s.state))
		values := lists.Map(names, func(name string) any {
			if messages, ok := s.state[name].([]value.Message); ok {
				return lists.Map(messages, func(m value.Message) value.Message { m.ID, m.Author, m.Shown = "", "", false; return m })
			}
			return s.state[name]
		})
		for _, naming := range append([][]string{names}, s.FormerNames(names)...) {
			state := make(map[string]any, len(naming))
			for i, name := range naming {
				state[name] = values[i]
			}
			d.sums = append(d.sums, fingerprint(codec.Encode(nil, state)))
		}
		if e := s.graph.inv.journal.get(migratedKey(d.sums[0])); e != nil {
			earlier, _ := e.response.Value.([]any)
			d.sums = append(d.sums, lists.Map(earlier, func(v any) int { sum, _ := v.(int); return sum })...)
		}
	})
	return d.sums
}

func (w *graphRun) stateSums() []int {
	return new(stateDigest).of(&Scope{graph: w, state: w.state.values})
}

func migratedKey(sum int) string { return digest("migrated", strconv.Itoa(sum)) }

// keepCaught notes that the state has only been fitted to an edited flow, which
// is no reason to try failed work again. before holds its hashes until then.
func (inv *invocation) keepCaught(before []int) {
	if now := inv.graph.stateSums()[0]; now != before[0] {
		inv.journal.put(migratedKey(now), &entry{response: Response{Value: lists.Map(before, func(sum int) any { return sum })}})
	}
}
