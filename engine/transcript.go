package engine

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/graphrun/graphrun/engine/store"
)

// A Transcript is all that a thread keeps of one line of its history.
type Transcript struct {
	Entries []TranscriptEntry // the oldest first
	End     *Result           // the thread at the last of them
	// OpenAnswers are the answers that the step after End has had so far, the oldest first.
	OpenAnswers []OpenAnswer
	// OpenReplies are the same for its models.
	OpenReplies []any

	journal *journal
}

// A TranscriptEntry is a checkpoint, with what is stored beside it.
type TranscriptEntry struct {
	*Checkpoint
	Input    *string        // the user's message, or in a step the latest answer
	Vars     map[string]any // of an input: those that its run overrides
	State    map[string]any // after an input or an update
	Migrates bool           // it fits the state to a flow that has changed
	Notes    map[string]any // by node: what it passed to [Task.Continue]
	Trace    []TracedCall
	Failed   []TranscriptEntry // the tries of the next step that failed; see [FailedStep]
}

// An OpenAnswer is an answer in a step that has not ended.
type OpenAnswer struct {
	Node string
	Args any // of an approval
	Answer
}

// Transcript returns a thread's history as far as a checkpoint, or else its head.
func (t Threads) Transcript(ctx context.Context, id, at string) (*Transcript, error) {
	return readThread(ctx, t.store, id, func(v view) (*Transcript, error) {
		var s commitBuffer
		earlier, err := v.branchPoint(at)
		if earlier != nil {
			s.state, s.run, s.journal = earlier.state, earlier.stoppedRun(), &journal{}
		} else if err == nil {
			err = s.loadHead(v, nil)
		}
		if err != nil {
			return nil, err
		}
		entries, err := v.entriesUpTo(s.state.id)
		if earlier != nil && len(entries) > 0 {
			entries[len(entries)-1].Failed = nil
		}
		return &Transcript{entries, describe(v.Thread, s.state, s.run, s.journal), s.journal.answers(), s.journal.replies(), s.journal}, err
	})
}

func (v view) entriesUpTo(id string) (entries []TranscriptEntry, err error) {
	failed, err := v.failedEntries()
	if err != nil {
		return nil, err
	}
	if err := v.walkAncestors(id, func(c *Checkpoint) bool {
		entries = append(entries, TranscriptEntry{Checkpoint: c, Input: c.input, Migrates: c.layout != nil, Failed: failed[c.ID]})
		return true
	}); err != nil {
		return nil, err
	}
	slices.Reverse(entries)
	var state replayer
	for i := range entries {
		e := &entries[i]
		if i == 0 {
			state.threadState, err = v.stateAt(e.ID) // after pruning, its changes are not all of it
		} else {
			err = damaged(v.ID, "checkpoint "+e.ID, state.follow(e.Checkpoint))
		}
		if err != nil {
			return nil, err
		}
		if body, err := v.records.Get(tableTraces, e.ID); err == nil {
			if e.Trace, err = v.trace(store.Record{Key: e.ID, Body: body}, &state, true); err != nil {
				return nil, err
			}
		} else if ignoreNotFound(err) != nil {
			return nil, err
		}
		for _, node := range e.Nodes {
			if node.Continues {
				setKey(&e.Notes, node.Name, node.note)
			}
		}
		if e.Source != FromStep {
			e.State = state.declared()
		}
		if e.Source == FromInput {
			run, err := v.runByID(e.run)
			if err != nil {
				return nil, err
			}
			e.Vars = run.vars
		}
	}
	return entries, nil
}

func (v view) failedEntries() (map[string][]TranscriptEntry, error) {
	entries := map[string][]TranscriptEntry{}
	return entries, v.each(store.Range{Table: tableFailures}, func(record store.Record) error {
		step, trace, err := decodeFailedStep(record.Body)
		entries[step.Parent] = append(entries[step.Parent], TranscriptEntry{Checkpoint: &step.Checkpoint, Trace: trace})
		return damaged(v.ID, "a failed step", err)
	})
}

func (j *journal) answers() (answers []OpenAnswer) {
	for _, e := range j.entries {
		if q := e.question; q != nil && q.stage != unanswered {
			answers = append(answers, OpenAnswer{q.node, q.args, Answer{Question: q.text, Text: q.answer, Files: q.files, At: e.at}})
		}
	}
	slices.SortFunc(answers, func(a, b OpenAnswer) int { return a.At.Compare(b.At) })
	return answers
}

func (j *journal) replies() (replies []any) {
	for _, e := range slices.SortedFunc(maps.Values(j.entries), func(a, b *entry) int { return a.at.Compare(b.at) }) {
		if e.kind == ModelCall {
			replies = append(replies, e.response.Value)
		}
	}
	return replies
}

// Journalled returns the outcome that the step after End has saved for a request, to whichever
// model. task is as in an [Event], and repeat counts the equal requests that it has made before.
func (t *Transcript) Journalled(task string, request Request, repeat int) (response any, failure *Failure, found bool) {
	names := map[string]bool{request.Name: true}
	for _, e := range t.journal.entries {
		if e.kind == ModelCall && request.Kind == ModelCall {
			names[e.response.Model] = true
		}
	}
	for request.Name = range names {
		if e := t.journal.get(digest(task, request.identity(), strconv.Itoa(repeat))); e != nil {
			return e.response.Value, e.failure, true
		}
	}
	return nil, nil, false
}
