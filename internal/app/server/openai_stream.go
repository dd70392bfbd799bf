package server

import (
	"net/http"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/service/runs"
)

func (s *server) streamCompletion(w http.ResponseWriter, r *http.Request, run *runs.Run, withUsage bool) {
	stream := openStream(w)
	chunk := func(choices ...object) object { return completionOf(run.Record, "chat.completion.chunk", choices...) }
	send := func(delta object, finish any) {
		stream.send("", "", chunk(object{"index": 0, "delta": delta, "finish_reason": finish}))
	}
	send(object{"role": value.RoleAssistant, "content": ""}, nil)
	text := monologue{say: func(text string) { send(object{"content": text}, nil) }, passedOver: map[string]bool{}}
	outcome, err := stream.follow(r.Context(), run, func(_ int, e engine.Event) {
		if text.broken {
			return
		}
		if text.observe(e); text.broken && run.Request.Temporary { // nobody would get what it goes on to do
			_ = s.queue.Cancel(r.Context(), run.Thread, run.ID) // it may just have ended
		}
	})
	if err != nil {
		return
	}
	failure := failureOf(outcome)
	if text.broken && outcome.Failure == nil {
		failure = &runs.Failure{Message: "the answer broke off after part of it was sent"}
		if text.cause != nil {
			failure.Message += ": " + text.cause.Error()
		}
	}
	if failure != nil {
		stream.send("", "", openAIError("server_error", failure.Message))
		return
	}
	if whole := replyOf(outcome.Result); !text.spoken && whole != "" {
		text.say(whole)
	}
	send(object{}, finishReason(outcome.Result))
	if withUsage {
		last := chunk()
		last["usage"] = usageOf(outcome.Result.Usage)
		stream.send("", "", last)
	}
	stream.write("data: [DONE]\n\n")
}

// A monologue makes one text of a run's messages. One message streams at a
// time; those that begin meanwhile follow it whole.
type monologue struct {
	say           func(text string)
	message, task string // that streams now
	passedOver    map[string]bool
	held          []string
	spoken        bool

	// The protocol cannot take text back, so nothing may follow half a message.
	broken bool
	cause  error
}

func (m *monologue) observe(e engine.Event) {
	switch e.Kind {
	case engine.EventToken:
		switch {
		case e.Message == m.message:
			m.say(e.Text)
		case m.message != "" || m.passedOver[e.Message]:
			m.passedOver[e.Message] = true
		default:
			m.message, m.task = e.Message, e.Task
			m.begin(e.Text)
		}
	case engine.EventMessage:
		if e.Message == m.message {
			m.message = ""
		} else {
			m.held = append(m.held, e.Text)
		}
	case engine.EventQuestion:
		m.held = append(m.held, e.Question.Text)
	case engine.EventNodeEnd, engine.EventRetry:
		if e.Task == m.task && m.message != "" {
			m.broken, m.cause = true, e.Err
		}
	}
	for ; m.message == "" && len(m.held) > 0; m.held = m.held[1:] {
		m.begin(m.held[0])
	}
}

func (m *monologue) begin(text string) {
	if m.spoken {
		text = "\n\n" + text
	}
	m.spoken = true
	m.say(text)
}
