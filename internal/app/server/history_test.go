package server_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/graphrun/graphrun/internal/testkit/servertest"
)

const remembers = `version: 1
state: {messages: messages}
nodes:
  learn: {type: extract-memory, turns: true, rules: [{match: 'I live in \pL+', key: home}]}
  undo: {type: memory, forget: last}
  say: {type: reply, text: "Noted ${len(state.messages)}"}
edges:
  - {from: START, to: undo, when: input == "forget that"}
  - {from: START, to: learn}
  - {from: learn, to: say}
  - {from: undo, to: say}
`

// chatter returns a client that keeps its conversation, and sends all of it each time.
func chatter(t *testing.T, s servertest.Process) func(text string) string {
	messages := []map[string]string{{"role": "system", "content": "Be brief."}}
	return func(text string) string {
		messages = append(messages, map[string]string{"role": "user", "content": text})
		body, err := json.Marshal(map[string]any{"model": "remembers", "user": "ann", "messages": messages})
		must(t, err)
		reply := s.Do("POST /v1/chat/completions", string(body)).Get("choices.0.message.content")
		messages = append(messages, map[string]string{"role": "assistant", "content": reply})
		return reply
	}
}

func TestAResentHistoryIsNotLearntAgain(t *testing.T) {
	t.Parallel()
	site := servertest.NewSite(t)
	site.Write("remembers.yaml", remembers)
	s := site.Launch(program)
	home := func() string { return s.Do("GET /store/items?namespace=users.ann&key=home", "").Get("value.text") }

	old, recent := chatter(t, s), chatter(t, s)
	old("I live in Leeds")
	recent("I live in York")
	equal(t, "what the flow sees", old("hello"), "Noted 4")
	equal(t, "the address", home(), "I live in York")
	equal(t, "the records", s.Do("POST /store/items/search", "{}").Get("items.#"), "4")

	recent("I live in Hull")
	recent("forget that")
	equal(t, "the address after forget: last", home(), "I live in York")
	s.Do("DELETE /store/items", `{"namespace": ["users", "ann"], "key": "home"}`)
	recent("hello")
	s.Do("POST /runs/wait", `{"assistant_id": "remembers", "context": {"user_id": "ann"},
		"input": {"messages": ["I live in Bath", {"role": "assistant", "content": "Noted"}, "hello"]}}`)
	equal(t, "the deleted address", home(), "")
}

func TestACompletionThatBreaksOffEndsWithAnError(t *testing.T) {
	t.Parallel()
	site := servertest.NewSite(t)
	site.Write("shaky.yaml", `version: 1
state: {messages: messages}
nodes: {answer: {type: llm, retry: {attempts: 2, backoff: 1ms}}}
edges: [{from: START, to: answer}]
`)
	s := site.Launch(program)
	s.Header.Set("X-Thread-Id", "t")
	body := s.Do("POST /v1/chat/completions", `{"model": "shaky", "stream": true, "messages": ["cut"]}`).Body
	contains(t, body, "Half", "the answer broke off")
	equal(t, "a second answer follows", strings.Contains(body, "said") || strings.Contains(body, "[DONE]"), false)
	equal(t, "the thread", s.Said("t"), `["cut","You said cut"]`)
}

func TestAMessageAnswersOnlyTheQuestionThatWasShown(t *testing.T) {
	t.Parallel()
	_, s := launch(t)
	asked := s.Do("POST /threads/t/runs/wait", turn("agent", "refund")).Get("__interrupt__.0.id")
	for _, stale := range []string{`[]`, `["earlier"]`} {
		refused(t, s.Try("POST /threads/t/runs/wait", turn("agent", "yes", `"interrupt_ids": `+stale)), http.StatusConflict, "moved on")
	}
	contains(t, s.Do("POST /threads/t/runs/wait", turn("agent", "yes", `"interrupt_ids": ["`+asked+`"]`)).Body, "refunded 7")
}

func TestACorrectedMemoryStaysWhole(t *testing.T) {
	t.Parallel()
	site, s := launch(t)
	site.Write("seed.jsonl", `{"key": "sizes", "kind": "profile", "text": "sizes: 8, 9", "value": [8, 9], "thread": "origin", "expires_at": "2100-01-01T00:00:00Z"}`)
	command(t, site, "memory", "import", "--user", "ann", site.Flows+"/seed.jsonl")
	const place = `"namespace": ["users", "ann"], "key": "sizes"`
	edit := func(text, v, more string) servertest.Reply {
		return s.Try("PATCH /store/items", `{`+place+more+`, "value": {"kind": "profile", "text": "`+text+`", "value": `+v+`}}`)
	}
	stored := func() string {
		return gjson.Get(command(t, site, "memory", "get", "sizes", "--user", "ann", "--json"), "[text,value|@ugly,thread,expires_at]").Raw
	}
	edit("sizes: 10, 11", "[8, 9]", "")
	equal(t, "after an edit of the text", stored(), `["sizes: 10, 11",[10,11],"origin","2100-01-01T00:00:00Z"]`)
	edit("sizes: 10, 11", "[12]", "")
	equal(t, "after one of the value", stored(), `["sizes: 12",[12],"origin","2100-01-01T00:00:00Z"]`)
	refused(t, edit("sizes: large", "[12]", ""), http.StatusUnprocessableEntity, "edit the value")
	refused(t, edit("sizes: 7", "[12]", `, "updated_at": "2020-01-01T00:00:00Z"`), http.StatusConflict, "has changed")
	s.Do("DELETE /store/items", "{"+place+"}")
	refused(t, edit("sizes: 7", "[12]", ""), http.StatusNotFound, "forgotten")
}
