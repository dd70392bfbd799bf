package langgraph

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/app/server/web"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/service/queue"
)

// The stream modes. Progress is ours; no flow writes to custom.
const (
	modeValues   = "values"
	modeUpdates  = "updates"
	modeTuples   = "messages-tuple"
	modeMessages = "messages"
	modeProgress = "progress"
	modeCustom   = "custom"
)

func checkModes(modes []string) error {
	return cmp.Or(lists.Map(modes, func(mode string) error {
		return web.OneOf("stream_mode", mode, modeValues, modeUpdates, modeTuples, modeMessages, modeProgress, modeCustom)
	})...)
}

// A runStream shows one run to one client.
type runStream struct {
	*web.EventStream
	run   queue.Record
	modes []string

	conversation string // the flow's field

	// An event's id is an epoch and an offset. A run that another server adopts
	// has a new feed and a new epoch, in which the old offsets mean nothing.
	epoch    string
	at, seen offset

	drafts map[string]*draft // by message
	steps  int               // shown so far
}

// An offset is a position in a feed, from 1, and a count among the events made of that entry.
type offset [2]int

func newRunStream(r *web.Request, run queue.Record, modes []string) *runStream {
	r.Writer.Header().Set("Content-Location", pathOf(run))
	if len(modes) == 0 && run.Request != nil {
		modes = run.Request.Modes
	}
	if len(modes) == 0 {
		modes = []string{modeValues}
	}
	if r.EndUser() != "" { // their events are too few to show it
		modes = slices.DeleteFunc(slices.Clone(modes), func(mode string) bool { return mode == modeProgress })
	}
	if rejoinable(run) {
		r.Writer.Header().Set("Location", pathOf(run)+"/stream?stream_mode="+strings.Join(modes, "&stream_mode="))
	}
	stream := &runStream{EventStream: web.OpenStream(r.Writer), run: run, modes: modes, epoch: run.Server[:min(8, len(run.Server))], drafts: map[string]*draft{}}
	if flow, err := r.Flows().Find(run.Flow); err == nil {
		stream.conversation = flow.Graph.Conversation
	}
	return stream
}

func streamRun(r *web.Request) (any, error) {
	run, b, err := startRun(r, "delete", true)
	if err != nil {
		return nil, err
	}
	defer r.CancelIfGone(b.onDisconnect == "cancel", run.Record)
	newRunStream(r, run.Record, b.modes).relay(r, run)
	return nil, nil
}

func joinStream(r *web.Request) (any, error) {
	thread, id, modes := r.PathValue("thread"), r.PathValue("run"), r.QueryWords("stream_mode")
	record, err := r.Runs.Get(r.Context(), thread, id)
	if err = cmp.Or(err, checkModes(modes)); err != nil {
		return nil, err
	}
	defer r.CancelIfGone(r.QueryFlag("cancel_on_disconnect"), record)
	if run := r.Runs.Live(thread, id); run != nil {
		newRunStream(r, run.Record, modes).relay(r, run)
		return nil, nil
	}
	// It has ended, or another server has its events: only its end can be shown.
	stream := newRunStream(r, record, modes)
	stream.begin()
	stream.Flush()
	outcome, err := joiner(r, record).withHeartbeat(r.Context(), stream.Beat)
	stream.end(orFailed(r, outcome, err))
	return nil, nil
}

func (s *runStream) wants(mode string) bool { return slices.Contains(s.modes, mode) }

// emit sends the next event, unless the client had it before it reconnected.
func (s *runStream) emit(name string, data any) {
	if s.at[1]++; slices.Compare(s.at[:], s.seen[:]) > 0 {
		s.Send(name, s.epoch+"-"+strconv.Itoa(s.at[0])+"-"+strconv.Itoa(s.at[1]), data)
	}
}

func (s *runStream) begin() {
	s.emit("metadata", object{"run_id": s.run.ID, "thread_id": s.run.Thread, "attempt": 1})
}

func (s *runStream) relay(r *web.Request, run *queue.Run) {
	if last, ours := strings.CutPrefix(r.Header.Get("Last-Event-ID"), s.epoch); ours {
		_, _ = fmt.Sscanf(last, "-%d-%d", &s.seen[0], &s.seen[1]) // without an offset it starts over
	}
	s.begin()
	outcome, err := s.Follow(r.Context(), run, func(position int, e engine.Event) {
		s.at = offset{position + 1}
		s.show(e)
	})
	if err == nil {
		s.end(outcome)
	}
}

func (s *runStream) show(e engine.Event) {
	switch e.Kind {
	case engine.EventToken:
		s.showToken(e)
	case engine.EventMessage:
		if d := s.drafts[e.Message]; d != nil {
			d.whole = true
		}
	case engine.EventStep:
		s.showStep(e)
	case engine.EventRetry, engine.EventNodeEnd:
		if e.Err != nil && !errors.Is(e.Err, engine.ErrWaiting) {
			s.withdraw(e.Task)
		}
	}
	if s.wants(modeProgress) {
		if line := progressOf(e); line != nil {
			s.emit(modeProgress, line)
		}
	}
}

func (s *runStream) showStep(e engine.Event) {
	for _, node := range e.Checkpoint.Nodes {
		for _, change := range node.Changes {
			if s.conversation != "" && change.Field != s.conversation {
				continue // a scratch field is not for the user
			}
			added, _ := change.Value.([]value.Message)
			for _, m := range added {
				if change.Op == engine.OpAppend && (s.drafts[m.ID] != nil || m.Role == value.RoleTool || len(m.ToolCalls) > 0) {
					s.showWhole(node.Name, messageOf(m))
				}
			}
		}
		if s.wants(modeUpdates) && !node.Skipped {
			s.emit(modeUpdates, object{node.Name: updateOf(node.Changes)})
		}
	}
	if s.steps++; s.wants(modeValues) {
		s.emit(modeValues, valuesOf(e.State))
	}
}

func (s *runStream) end(o queue.Outcome) {
	if !o.Status.Ended() && rejoinable(s.run) {
		return // a stream that breaks off is what makes clients rejoin it
	}
	if result := o.Result; result != nil {
		values, interrupts := valuesOf(result.State), lists.Map(result.Questions, interruptOf)
		if s.wants(modeUpdates) && (result.Status == engine.Waiting || result.Status == engine.Paused) {
			s.Send(modeUpdates, "", object{interruptKey: interrupts})
		}
		// Clients take the last values for the run's result, so they have the state too.
		if result.Status == engine.Waiting {
			values[interruptKey] = interrupts
		}
		if s.wants(modeValues) && (s.steps == 0 || result.Status == engine.Waiting) {
			s.Send(modeValues, "", values)
		}
	}
	if o.Failure != nil {
		s.Send("error", "", o.Failure)
	} else {
		s.Send("end", "", nil)
	}
}

// A draft is a message that a client has seen part of.
type draft struct {
	sender sender
	task   string
	step   int
	whole  bool            // it has been said to its end
	stale  bool            // by an attempt that failed afterwards
	said   strings.Builder // only for modeMessages, which repeats it
}

// A sender goes with every token, and a struct is much cheaper to encode than a map.
type sender struct {
	Node      string `json:"langgraph_node"`
	Run       string `json:"run_id"`
	Thread    string `json:"thread_id"`
	Graph     string `json:"graph_id"`
	Assistant string `json:"assistant_id"`
}

func (s *runStream) beginDraft(id, node, task string) *draft {
	d := &draft{task: task, step: s.steps}
	d.sender = sender{Node: node, Run: s.run.ID, Thread: s.run.Thread, Graph: s.run.Flow, Assistant: s.run.Flow}
	s.drafts[id] = d
	if s.wants(modeMessages) {
		s.emit("messages/metadata", object{id: object{"metadata": &d.sender}})
	}
	return d
}

func (s *runStream) emitTuple(m message, d *draft) {
	if s.wants(modeTuples) {
		s.emit("messages", []any{&m, &d.sender})
	}
}

func (s *runStream) showToken(e engine.Event) {
	d := s.drafts[e.Message]
	if d != nil && d.stale {
		s.emitTuple(message{Type: "remove", ID: e.Message}, d)
	}
	if d == nil || d.stale {
		d = s.beginDraft(e.Message, e.Node, e.Task)
	}
	m := message{Type: "ai", ID: e.Message, Content: e.Text}
	s.emitTuple(m, d)
	if s.wants(modeMessages) {
		d.said.WriteString(e.Text)
		m.Content = d.said.String()
		s.emit("messages/partial", []message{m})
	}
}

// showWhole sends a stored message. As a tuple, only what its tokens lacked goes.
func (s *runStream) showWhole(node string, m message) {
	d := s.drafts[m.ID]
	if d == nil {
		s.emitTuple(m, s.beginDraft(m.ID, node, ""))
	} else if rest := m; len(m.ToolCalls) > 0 {
		rest.Content = ""
		s.emitTuple(rest, d)
	}
	if s.wants(modeMessages) {
		s.emit("messages/complete", []message{m})
	}
}

// withdraw takes back what a task's failed attempt left half said. A retry has the
// same ids, so a client would add its tokens to the old ones. A whole message
// stands until it is said anew, which a subflow's reply never is.
func (s *runStream) withdraw(task string) {
	for _, id := range slices.Sorted(maps.Keys(s.drafts)) {
		switch d := s.drafts[id]; {
		case d.step != s.steps || !strings.HasPrefix(d.task+"/", task+"/"):
		case d.whole:
			d.stale = true
		default:
			s.emitTuple(message{Type: "remove", ID: id}, d)
			delete(s.drafts, id)
		}
	}
}
