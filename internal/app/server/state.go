package server

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"net/http"
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/service/runs"
)

func checkpointOf(thread, id string) object {
	return object{"thread_id": thread, "checkpoint_ns": "", "checkpoint_id": orNull(id)}
}

// stateOf describes a thread at c, which is nil if it has no checkpoint yet.
func stateOf(r *engine.Result, c *engine.Checkpoint) object {
	state := object{
		"values": valuesOf(r.State), "next": orEmpty(r.Next), "tasks": tasksOf(r), "interrupts": each(r.Questions, interruptOf),
		"checkpoint": checkpointOf(r.Thread, r.Checkpoint), "parent_checkpoint": nil, "metadata": object{}, "created_at": nil,
	}
	if c == nil {
		return state
	}
	source := c.Source.String()
	if c.Source == engine.FromStep {
		source = "loop"
	}
	state["created_at"] = c.CreatedAt
	state["metadata"] = object{"source": source, "step": c.Step, "graph_id": r.Flow, "assistant_id": r.Flow, "thread_id": r.Thread}
	if c.Parent != "" || c.IsFirst() {
		state["parent_checkpoint"] = checkpointOf(r.Thread, cmp.Or(c.Parent, engine.Origin))
	}
	return state
}

// originOf describes the empty thread, as LangGraph does before the first input.
// A client edits a message by going on from the parent of the state that added it.
func (s *server) originOf(ctx context.Context, id string) (object, error) {
	thread, err := s.threads.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	empty := &engine.Result{Thread: id, Flow: thread.Flow, Checkpoint: engine.Origin}
	state := stateOf(empty, &engine.Checkpoint{Source: engine.FromInput, Step: -1, CreatedAt: thread.CreatedAt})
	state["next"] = []string{startID}
	return state, nil
}

func (s *server) describeState(ctx context.Context, thread, at string) (any, error) {
	if at == engine.Origin {
		return s.originOf(ctx, thread)
	}
	promised := at == "" && s.queue.Has(thread)
	result, err := s.threads.Show(ctx, thread, at)
	if promised && errors.Is(err, store.ErrNotFound) {
		result, err = &engine.Result{Thread: thread}, nil
	}
	if err != nil {
		return nil, err
	}
	if result.Checkpoint == "" {
		return stateOf(result, nil), nil
	}
	line, err := s.threads.History(ctx, thread, engine.HistoryFilter{From: result.Checkpoint, Limit: 1})
	if err != nil {
		return nil, err
	}
	return stateOf(result, line[0]), nil
}

func (s *server) getState(r *http.Request) (any, error) {
	return s.describeState(r.Context(), r.PathValue("thread"), r.PathValue("checkpoint"))
}

func (s *server) getStateAt(r *http.Request) (any, error) {
	var at checkpointRef
	if err := readBody(r, fields{"checkpoint": &at, "subgraphs": nil}); err != nil {
		return nil, err
	}
	return s.describeState(r.Context(), r.PathValue("thread"), string(at))
}

// history lists every branch, as LangGraph does, unless a checkpoint names one line.
func (s *server) history(r *http.Request) (any, error) {
	p, thread := page{limit: defaultLimit}, r.PathValue("thread")
	var before, from checkpointRef
	var metadata runs.Object
	if err := readBody(r, p.with(fields{"before": &before, "checkpoint": &from, "metadata": &metadata})); err != nil {
		return nil, err
	}
	filter := engine.HistoryFilter{All: from == "", From: string(from), Before: string(before)}
	if len(metadata) == 0 {
		filter.Limit = p.end()
	}
	var states []object
	for state, err := range s.states(r.Context(), thread, filter) {
		if err != nil {
			return nil, err
		}
		if includes(state["metadata"].(object), metadata) {
			states = append(states, state)
		}
		if len(states) >= p.end() {
			break
		}
	}
	return p.selected(cut(states, p)), nil
}

// states yields the states that filter selects, and then the origin unless the
// way to it was pruned. The caller stops at an error, and at the filter's limit.
func (s *server) states(ctx context.Context, thread string, filter engine.HistoryFilter) iter.Seq2[object, error] {
	return func(yield func(object, error) bool) {
		history, err := s.threads.History(ctx, thread, filter)
		for i := 0; i < len(history) && err == nil; i++ {
			var result *engine.Result
			if result, err = s.threads.Show(ctx, thread, history[i].ID); err == nil && !yield(stateOf(result, history[i]), nil) {
				return
			}
		}
		if err == nil && len(history) == 0 && filter.Before != "" { // the previous page ended at the oldest checkpoint
			history, err = s.threads.History(ctx, thread, engine.HistoryFilter{From: filter.Before, Limit: 1})
		}
		if err != nil {
			yield(nil, err)
		} else if filter.From == engine.Origin && filter.Before == "" || slices.ContainsFunc(history, (*engine.Checkpoint).IsFirst) {
			yield(s.originOf(ctx, thread))
		}
	}
}

func (s *server) updateState(r *http.Request) (any, error) {
	var values, replace runs.Object
	var at checkpointRef
	if err := readBody(r, fields{"values": &values, "replace": &replace, "checkpoint": &at, "checkpoint_id": &at}); err != nil {
		return nil, err
	}
	thread, err := s.threads.Get(r.Context(), r.PathValue("thread"))
	if err != nil {
		return nil, err
	}
	graph, err := s.graphOfThread(thread)
	if err != nil {
		return nil, err
	}
	writes, writesErr := writesOf(graph, "values", values)
	set, setErr := writesOf(graph, "replace", replace)
	if err := cmp.Or(writesErr, setErr, s.queue.RequireIdle(r.Context(), thread.ID)); err != nil {
		return nil, err
	}
	// An edit runs no node, so it is made here even where runs go elsewhere.
	target, edits := engine.Target{Thread: thread.ID, At: string(at)}, engine.Edits{Set: set, Writes: writes}
	result, err := engine.NewRunner(graph, s.Store).Update(r.Context(), target, edits, engine.Options{})
	if err != nil {
		return nil, err
	}
	checkpoint := checkpointOf(thread.ID, result.Checkpoint)
	return object{"checkpoint": checkpoint, "configurable": checkpoint, "checkpoint_id": result.Checkpoint}, nil
}

func (s *server) graphOfThread(thread engine.Thread) (*engine.Graph, error) {
	name := cmp.Or(thread.Flow, value.Text(thread.Metadata["graph_id"]))
	if served := s.Flows.Served(); name == "" && len(served) == 1 {
		return served[0].Graph, nil
	}
	if name == "" {
		return nil, invalidf("thread %q has no flow yet; run one on it, or create it with metadata.graph_id", thread.ID)
	}
	flow, err := s.Flows.Find(name)
	if err != nil {
		return nil, err
	}
	return flow.Graph, nil
}
