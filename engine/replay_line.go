package engine

import (
	"context"
	"iter"
	"slices"

	"github.com/graphrun/graphrun/engine/store"
)

// A line is the checkpoints that lead to a thread's head. It is read a page at a time,
// so that a long thread takes little memory, and keeps no writer waiting.
type line struct {
	threads store.Threads
	header  store.Thread
	ids     []string // of the checkpoints after the page, the oldest first
	page    []*storedStep
	state   replayer // for view.fillIn
}

// maxPage is about how many stored bytes a page holds.
const maxPage = 1 << 20

// A storedStep is a checkpoint with its run and its trace.
type storedStep struct {
	*Checkpoint
	run   *run
	trace []TracedCall
}

// isOrdinary is false for an input, an edit, and what was salvaged of a cancelled step.
func (s *storedStep) isOrdinary() bool {
	return s.Source == FromStep && (len(s.Next) > 0 || s.run.status != Cancelled)
}

func (t Threads) readLine(ctx context.Context, id string) (*line, error) {
	return readThread(ctx, t.store, id, func(v view) (*line, error) {
		l := &line{threads: t.store, header: store.Thread{ID: v.ID, User: v.User}}
		_, err := v.walkRecords(v.Head, "", func(record store.Record) bool {
			l.ids = append(l.ids, record.Key)
			return true
		})
		if slices.Reverse(l.ids); err == nil {
			l.page, err = v.readPage(l.ids, &l.state)
		}
		return l, err
	})
}

// steps can be used once. If the thread is deleted or pruned meanwhile, it yields [store.ErrNotFound].
func (l *line) steps(ctx context.Context) iter.Seq2[*storedStep, error] {
	return func(yield func(*storedStep, error) bool) {
		current := &run{status: Done}
		for {
			for _, step := range l.page {
				if step.run == nil {
					step.run = current
				}
				if current = step.run; !yield(step, context.Cause(ctx)) {
					return
				}
			}
			if l.ids = l.ids[len(l.page):]; len(l.ids) == 0 {
				return
			}
			var err error
			if l.page, err = readThread(ctx, l.threads, l.header.ID, func(v view) ([]*storedStep, error) { return v.readPage(l.ids, &l.state) }); err != nil {
				yield(nil, err)
				return
			}
		}
	}
}

// readPage returns the first of the checkpoints with these ids. Only one that begins a run has it set.
func (v view) readPage(ids []string, state *replayer) (page []*storedStep, err error) {
	if len(ids) == 0 {
		return nil, nil
	}
	size := 0
	for record, err := range v.records.Scan(store.Range{Table: tableCheckpoints, From: ids[0], To: ids[len(ids)-1] + "\x00"}) {
		if err != nil {
			return nil, err
		}
		if record.Key != ids[len(page)] {
			continue // another branch
		}
		step := &storedStep{}
		if step.Checkpoint, err = v.decode(record); err == nil && step.Checkpoint.run != "" {
			step.run, err = v.runByID(step.Checkpoint.run)
		}
		if err != nil {
			return nil, err
		}
		if step.hasPatches() {
			size += maxPage / 64 // their values may be far larger
		}
		if page, size = append(page, step), size+len(record.Body); size > maxPage {
			break
		}
	}
	if len(page) == 0 {
		return nil, notFoundf("thread %q was pruned while it was read", v.ID)
	}
	traces, length, err := v.tracesOf(ids[:len(page)])
	for i := 0; i < length && err == nil; i++ {
		if err = v.fillIn(state, page[i].Checkpoint); err == nil && traces[i].Body != nil {
			page[i].trace, err = v.trace(traces[i], state, false)
		}
	}
	return page[:length], err
}

// tracesOf returns the traces of the first of the checkpoints. Those are fewer if the traces are large.
func (v view) tracesOf(ids []string) (traces []store.Record, length int, err error) {
	const maxTraces = 8 * maxPage // a trace may have whole prompts, which are not decoded
	traces, size := make([]store.Record, len(ids)), 0
	for record, err := range v.records.Scan(store.Range{Table: tableTraces, From: ids[0], To: ids[len(ids)-1] + "\x00"}) {
		if err != nil {
			return nil, 0, err
		}
		at, isOnLine := slices.BinarySearch(ids, record.Key)
		if !isOnLine {
			continue
		}
		if traces[at], size = record, size+len(record.Body); size > maxTraces {
			return traces, at + 1, nil
		}
	}
	return traces, len(ids), nil
}
