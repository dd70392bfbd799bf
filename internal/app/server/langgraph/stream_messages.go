package langgraph

import (
	"maps"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
)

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
