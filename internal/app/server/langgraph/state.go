package langgraph

import (
	"cmp"
	"errors"
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/app/server/web"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/service/queue"
)

func checkpointOf(thread, id string) object {
	return object{"thread_id": thread, "checkpoint_ns": "", "checkpoint_id": web.OrNull(id)}
}

// stateOf describes a thread at c, which is nil if it has no checkpoint yet.
func stateOf(r *engine.Result, c *engine.Checkpoint) object {
	state := object{
		"values": valuesOf(r.State), "next": web.OrEmpty(r.Next), "tasks": tasksOf(r), "interrupts": lists.Map(r.Questions, interruptOf),
		"checkpoint": checkpointOf(r.Thread, r.Checkpoint), "parent_checkpoint": nil, "metadata": object{}, "created_at": nil,
	}
	if c == nil {
		return state
	}
	state["created_at"], state["metadata"] = c.CreatedAt, metadataAt(r.Thread, r.Flow, c)
	if c.Parent != "" || c.IsFirst() {
		state["parent_checkpoint"] = checkpointOf(r.Thread, cmp.Or(c.Parent, engine.Origin))
	}
	return state
}

func metadataAt(thread, flow string, c *engine.Checkpoint) object {
	source := c.Source.String()
	if c.Source == engine.FromStep {
		source = "loop"
	}
	return object{"source": source, "step": c.Step, "graph_id": flow, "assistant_id": flow, "thread_id": thread}
}

// originOf describes the empty thread, as LangGraph does before the first input.
// A client edits a message by going on from the parent of the state that added it.
func originOf(thread engine.Thread) object {
	empty := &engine.Result{Thread: thread.ID, Flow: thread.Flow, Checkpoint: engine.Origin}
	state := stateOf(empty, originCheckpoint(thread))
	state["next"] = []string{startID}
	return state
}

func originCheckpoint(thread engine.Thread) *engine.Checkpoint {
	return &engine.Checkpoint{ID: engine.Origin, Source: engine.FromInput, Step: -1, CreatedAt: thread.CreatedAt}
}

func describeState(r *web.Request, thread, at string) (any, error) {
	if at == engine.Origin {
		described, err := r.Threads.Get(r.Context(), thread)
		return originOf(described), err
	}
	pending := at == "" && r.Runs.Pending(thread)
	result, err := r.Threads.Show(r.Context(), thread, at)
	if pending && errors.Is(err, store.ErrNotFound) {
		result, err = &engine.Result{Thread: thread}, nil
	}
	if err != nil {
		return nil, err
	}
	if result.Checkpoint == "" {
		return stateOf(result, nil), nil
	}
	line, err := r.Threads.History(r.Context(), thread, engine.HistoryFilter{From: result.Checkpoint, Limit: 1, WithoutChanges: true})
	if err != nil {
		return nil, err
	}
	return stateOf(result, line[0]), nil
}

func getState(r *web.Request) (any, error) {
	return describeState(r, r.PathValue("thread"), r.PathValue("checkpoint"))
}

func getStateAt(r *web.Request) (any, error) {
	var at checkpointRef
	if err := r.ReadBody(web.Fields{"checkpoint": &at, "subgraphs": nil}); err != nil {
		return nil, err
	}
	return describeState(r, r.PathValue("thread"), string(at))
}

// history lists every branch, as LangGraph does, unless a checkpoint names one line.
// Each entry has the whole state, so they are loaded and sent one by one.
func history(r *web.Request) (any, error) {
	p := web.Page{Limit: web.DefaultLimit}
	var before, from checkpointRef
	var metadata queue.Object
	if err := r.ReadBody(p.With(web.Fields{"before": &before, "checkpoint": &from, "metadata": &metadata})); err != nil {
		return nil, err
	}
	thread, err := r.Threads.Get(r.Context(), r.PathValue("thread"))
	if err != nil {
		return nil, err
	}
	filter := engine.HistoryFilter{All: from == "", From: string(from), Before: string(before), WithoutChanges: true}
	if len(metadata) == 0 {
		filter.Limit = p.End()
	}
	checkpoints, err := historyWithOrigin(r, thread, filter)
	if err != nil {
		return nil, err
	}
	checkpoints = slices.DeleteFunc(checkpoints, func(c *engine.Checkpoint) bool { return !includes(metadataAt(thread.ID, thread.Flow, c), metadata) })
	return nil, web.WriteList(r, "", web.Cut(checkpoints, p), "", func(c *engine.Checkpoint) (any, error) {
		if c.ID == engine.Origin {
			return p.Selected([]object{originOf(thread)})[0], nil
		}
		result, err := r.Threads.Show(r.Context(), thread.ID, c.ID)
		if err != nil {
			return nil, err
		}
		return p.Selected([]object{stateOf(result, c)})[0], nil
	})
}

// historyWithOrigin returns the checkpoints that filter selects, and then the origin if they reach it.
func historyWithOrigin(r *web.Request, thread engine.Thread, filter engine.HistoryFilter) ([]*engine.Checkpoint, error) {
	history, err := r.Threads.History(r.Context(), thread.ID, filter)
	oldest := history
	if err == nil && len(history) == 0 && filter.Before != "" { // the previous page ended at the oldest checkpoint
		oldest, err = r.Threads.History(r.Context(), thread.ID, engine.HistoryFilter{From: filter.Before, Limit: 1, WithoutChanges: true})
	}
	if filter.From == engine.Origin && filter.Before == "" || slices.ContainsFunc(oldest, (*engine.Checkpoint).IsFirst) {
		history = append(history, originCheckpoint(thread))
	}
	return history, err
}

func updateState(r *web.Request) (any, error) {
	var values, replace queue.Object
	var at checkpointRef
	var ifHead string
	if err := r.ReadBodyWithFiles(web.Fields{"values": &values, "replace": &replace, "checkpoint": &at, "checkpoint_id": &at, "if_head": &ifHead}); err != nil {
		return nil, err
	}
	thread, err := r.Threads.Get(r.Context(), r.PathValue("thread"))
	if err != nil {
		return nil, err
	}
	graph, err := graphOfThread(r, thread)
	if err != nil {
		return nil, err
	}
	var uploads engine.Uploads
	writes, writesErr := writesOf(graph, "values", values, &uploads)
	set, setErr := writesOf(graph, "replace", replace, &uploads)
	if err := cmp.Or(writesErr, setErr, r.CheckSize(writes, set), r.Runs.RequireIdle(r.Context(), thread.ID)); err != nil {
		return nil, err
	}
	result, err := r.Threads.Update(r.Context(), graph, thread.ID, string(at), engine.Edits{Set: set, Writes: writes, Uploads: uploads}, engine.Options{IfHead: ifHead})
	if err != nil {
		return nil, err
	}
	checkpoint := checkpointOf(thread.ID, result.Checkpoint)
	return object{"checkpoint": checkpoint, "configurable": checkpoint, "checkpoint_id": result.Checkpoint}, nil
}

func graphOfThread(r *web.Request, thread engine.Thread) (*engine.Graph, error) {
	name := cmp.Or(thread.Flow, value.Text(thread.Metadata["graph_id"]))
	if served := r.Flows().Served(); name == "" && len(served) == 1 {
		return served[0].Graph, nil
	}
	if name == "" {
		return nil, web.Invalidf("thread %q has no flow yet; run one on it, or create it with metadata.graph_id", thread.ID)
	}
	flow, err := r.Flows().Find(name)
	if err != nil {
		return nil, err
	}
	return flow.Graph, nil
}
