package server_test

import (
	"net/http"
	"testing"

	"github.com/graphrun/graphrun/internal/testkit/servertest"
)

// serveFlow serves one flow, and returns a function that runs it on the thread t.
func serveFlow(t *testing.T, source string) (servertest.Process, func(fields string) servertest.Reply) {
	t.Parallel()
	site := servertest.NewSite(t)
	site.Write("own.yaml", source)
	s := site.Launch(program)
	return s, func(fields string) servertest.Reply {
		return s.Do("POST /threads/t/runs/wait", `{"assistant_id": "own", "if_not_exists": "create", `+fields+`}`)
	}
}

func headOf(s servertest.Process) string { return s.Do("GET /threads/t/timeline", "").Get("head") }

const greets = `version: 1
vars: {word: Hello, mark: "."}
state: {messages: messages}
nodes:
  greet: {type: reply, text: "${vars.word} ${input}${vars.mark}"}
edges: [{from: START, to: greet}]
`

func TestAnEditOfAnOldHeadIsRefused(t *testing.T) {
	s, run := serveFlow(t, greets)
	run(`"input": {"messages": ["Ann"]}`)
	seen := headOf(s)
	run(`"input": {"messages": ["Bo"]}`)
	refused(t, s.Try("POST /threads/t/state", `{"replace": {"messages": []}, "if_head": "`+seen+`"}`), http.StatusConflict, "has changed")
	equal(t, "the messages", s.Do("GET /threads/t/state", "").Get("values.messages.#"), "4")
	s.Do("POST /threads/t/state", `{"replace": {"messages": []}, "if_head": "`+headOf(s)+`"}`)
	equal(t, "the messages after a timely edit", s.Do("GET /threads/t/state", "").Get("values.messages.#"), "0")
}

func TestARunFromACheckpointTakesVarsAndARewordedInput(t *testing.T) {
	s, run := serveFlow(t, greets)
	const reply = "messages.1.content"
	id := run(`"input": {"messages": ["Ann"]}, "context": {"mark": "!"}, "interrupt_before": ["greet"]`).Get("messages.0.id")
	from := `"checkpoint_id": "` + headOf(s) + `"`
	equal(t, "from the head", run(from+`, "context": {"word": "Hi"}`).Get(reply), "Hi Ann!")
	equal(t, "on a branch", run(from+`, "context": {"word": "Ahoy"}`).Get(reply), "Ahoy Ann!")

	s.Do("POST /threads/t/state", `{`+from+`, "values": {"messages": [{"id": "`+id+`", "role": "user", "content": "Bo"}]}}`)
	equal(t, "after an edit", run(`"input": null`).Get(reply), "Hi Bo!")
}

func TestTheDialogueOfAFlowWithoutMessages(t *testing.T) {
	s, run := serveFlow(t, `version: 1
state: {n: int}
nodes:
  hello: {type: reply, text: One moment}
  count: {type: ask, question: "How many?", into: n, check: answer < 10}
  note: {type: memory, put: {key: count, text: "Has ${state.n}"}}
  erase: {type: memory, forget: all}
  bye: {type: reply, text: Done}
edges:
  - {from: START, to: [hello, count]}
  - {from: [hello, count], to: note}
  - {from: note, to: erase}
  - {from: erase, to: bye}
`)
	run(`"input": {"messages": ["Count them"]}`)
	run(`"command": {"resume": "12"}`)
	waiting := s.Do("GET /threads/t/dialogue", "")
	equal(t, "the open step", waiting.Get("[status,lines.#.content]"), `["waiting",["One moment","How many?","12"]]`)
	contains(t, waiting.Get("lines.2.refusal"), "check")

	run(`"command": {"resume": "3"}`)
	equal(t, "the whole run", s.Do("GET /threads/t/dialogue?limit=1", "").Get("lines.#.content"), `["Count them","One moment","How many?","12","How many?","3","Done"]`)
	equal(t, "the log", s.Do("GET /threads/t/timeline", "").Get("steps.#.runs.0.log|@flatten"), `["Forgot 1 record","Remembered as count: Has 3"]`)
	equal(t, "the list", s.Do("GET /threads?status=done", "").Get("#.gist"), `["Count them"]`)
	refused(t, s.Try("GET /threads?status=idle", ""), http.StatusUnprocessableEntity, "cancelled")
}
