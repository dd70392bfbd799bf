package server

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/service/runs"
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
	return cmp.Or(each(modes, func(mode string) error {
		return oneOf("stream_mode", mode, modeValues, modeUpdates, modeTuples, modeMessages, modeProgress, modeCustom)
	})...)
}

// A runStream shows one run to one client.
type runStream struct {
	*eventStream
	run   runs.Record
	modes []string

	conversation string // the flow's field

	// An event's id is an epoch and a place. A run that another server adopts
	// has a new feed and a new epoch, in which the old places mean nothing.
	epoch    string
	at, seen place

	drafts map[string]*draft // by message
	steps  int               // shown so far
}

// A place is a position in a feed, from 1, and a count among the events made of that entry.
type place [2]int

func (s *server) newRunStream(w http.ResponseWriter, run runs.Record, modes []string) *runStream {
	w.Header().Set("Content-Location", pathOf(run))
	if len(modes) == 0 && run.Request != nil {
		modes = run.Request.Modes
	}
	if len(modes) == 0 {
		modes = []string{modeValues}
	}
	if rejoinable(run) {
		w.Header().Set("Location", pathOf(run)+"/stream?stream_mode="+strings.Join(modes, "&stream_mode="))
	}
	stream := &runStream{eventStream: openStream(w), run: run, modes: modes, epoch: run.Server[:min(8, len(run.Server))], drafts: map[string]*draft{}}
	if flow, err := s.Flows.Find(run.Flow); err == nil {
		stream.conversation = flow.Graph.Conversation
	}
	return stream
}

func (s *server) streamRun(r *http.Request) (any, error) {
	run, b, err := s.startRun(r, "delete", true)
	if err != nil {
		return nil, err
	}
	return reply(func(w http.ResponseWriter) {
		defer s.cancelIfGone(r, b.onDisconnect == "cancel", run.Record)
		s.newRunStream(w, run.Record, b.modes).relay(r, run)
	}), nil
}

func (s *server) joinStream(r *http.Request) (any, error) {
	thread, id, modes := r.PathValue("thread"), r.PathValue("run"), queryWords(r, "stream_mode")
	record, err := s.queue.Get(r.Context(), thread, id)
	if err = cmp.Or(err, checkModes(modes)); err != nil {
		return nil, err
	}
	return reply(func(w http.ResponseWriter) {
		defer s.cancelIfGone(r, queryFlag(r, "cancel_on_disconnect"), record)
		if run := s.queue.Live(thread, id); run != nil {
			s.newRunStream(w, run.Record, modes).relay(r, run)
			return
		}
		// It has ended, or another server has its events: only its end can be shown.
		stream := s.newRunStream(w, record, modes)
		stream.begin()
		stream.flush()
		stream.end(orFailed(s.joiner(record).beating(r.Context(), stream.beat)))
	}), nil
}

func (s *runStream) wants(mode string) bool { return slices.Contains(s.modes, mode) }

// emit sends the next event, unless the client had it before it reconnected.
func (s *runStream) emit(name string, data any) {
	if s.at[1]++; slices.Compare(s.at[:], s.seen[:]) > 0 {
		s.send(name, s.epoch+"-"+strconv.Itoa(s.at[0])+"-"+strconv.Itoa(s.at[1]), data)
	}
}

func (s *runStream) begin() {
	s.emit("metadata", object{"run_id": s.run.ID, "thread_id": s.run.Thread, "attempt": 1})
}

func (s *runStream) relay(r *http.Request, run *runs.Run) {
	if last, ours := strings.CutPrefix(r.Header.Get("Last-Event-ID"), s.epoch); ours {
		_, _ = fmt.Sscanf(last, "-%d-%d", &s.seen[0], &s.seen[1]) // without a place it starts over
	}
	s.begin()
	outcome, err := s.follow(r.Context(), run, func(position int, e engine.Event) {
		s.at = place{position + 1}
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

func (s *runStream) end(o runs.Outcome) {
	if !o.Status.Ended() && rejoinable(s.run) {
		return // a stream that breaks off is what makes clients rejoin it
	}
	if result := o.Result; result != nil {
		if s.wants(modeValues) && s.steps == 0 {
			s.send(modeValues, "", valuesOf(result.State))
		}
		stopped := object{interruptKey: each(result.Questions, interruptOf)}
		if s.wants(modeUpdates) && (result.Status == engine.Waiting || result.Status == engine.Paused) {
			s.send(modeUpdates, "", stopped)
		}
		if s.wants(modeValues) && result.Status == engine.Waiting {
			s.send(modeValues, "", stopped)
		}
	}
	if o.Failure != nil {
		s.send("error", "", o.Failure)
	} else {
		s.send("end", "", nil)
	}
}
