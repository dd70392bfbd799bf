package server_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/graphrun/graphrun/internal/testkit/servertest"
)

// The official clients go through every call in test/clients. These tests need only Go.

func TestBadInputNamesItsCauseAndChangesNothing(t *testing.T) {
	t.Parallel()
	_, s := launch(t)
	before := s.Do("POST /threads/t/runs/wait", turn("echo", "one", `"context": {"user_id": "ann"}`)).Get("messages.#.content")
	const wait, chat = "POST /threads/t/runs/wait", "POST /v1/chat/completions"
	for _, c := range []struct {
		route, body string
		status      int
		cause       string
	}{
		{wait, `{"assistant_id": `, 400, "not JSON"},
		{wait, "{\"assistant_id\": \"\xff\"}", 400, "UTF-8"},
		{wait, `[]`, 422, "expected an object"},
		{wait, `{}`, 422, "assistant_id"},
		{wait, `{"assistant_id": 7}`, 422, "assistant_id: expected text"},
		{wait, turn("ecko", "x"), 404, "echo"},
		{wait, turn("chat", "x"), 409, `the flow "echo"`},
		{wait, turn("echo", "x", `"context": {"user_id": "bob"}`), 409, "another user"},
		{wait, turn("echo", "x", `"context": {"userid": "ann"}`), 422, `context.userid is neither user_id nor one of the flow's vars; did you mean "user_id"`},
		{wait, turn("echo", "x", `"config": {"configurable": {"user_id": ["ann"]}}`), 422, "user_id: expected text"},
		{wait, turn("echo", "x", `"webhook": "/hook"`), 422, "webhook is not supported"},
		{wait, turn("echo", "x", `"command": {"goto": "say"}`), 422, "command.goto"},
		{wait, turn("echo", "x", `"stream_mode": "debug"`), 422, "stream_mode"},
		{wait, turn("echo", "x", `"multitask_strategy": "rollback"`), 422, "multitask_strategy"},
		{wait, turn("echo", "x", `"interrupt_before": ["sai"]`), 422, "sai"},
		{wait, turn("echo", "x", `"checkpoint_id": "nowhere"`), 404, "nowhere"},
		{wait, turn("echo", "x", `"command": {"resume": "yes"}`), 409, "not waiting"},
		{wait, `{"assistant_id": "echo", "input": {"turn": 1}}`, 422, "turns"},
		{wait, `{"assistant_id": "echo", "input": {"messages": [{"content": [{"type": "image_url"}]}]}}`, 422, "input.messages[0]"},
		{wait, `{"assistant_id": "echo", "input": {"messages": ["x", null]}}`, 422, "input.messages[1]"},
		{"POST /runs/wait", `{"assistant_id": "ask", "command": {"resume": "yes"}}`, 422, "command.resume"},
		{"POST /threads/none/runs", `{"assistant_id": "echo"}`, 404, "none"},
		{"POST /runs", `{"assistant_id": "double", "input": {}}`, 422, "number"},
		{"POST /runs", `{"assistant_id": "double", "input": {"number": 1, "messages": ["a", "b"]}}`, 422, "only one message"},
		{"POST /threads", `{"thread_id": "a\nb"}`, 422, "thread_id"},
		{"POST /threads/search", `{"limit": -1}`, 422, "limit"},
		{"POST /threads/t/state", `{"values": {"turns": "many"}}`, 422, "turns"},
		{"GET /threads/t/runs?offset=x", "", 422, "offset"},
		{"GET /threads/t/runs/none/join", "", 404, "none"},
		{"GET /threads/" + strings.Repeat("x", 2000), "", 404, "no thread"},
		{"PUT /store/items", `{"namespace": ["", "runs"], "key": "k", "value": {}}`, 422, "namespace"},
		{"POST /store/items/search", `{"filter": {"n": {"$in": [1]}}}`, 422, "filter.n"},
		{"POST /runs/crons", "", 404, "not supported"},
		{"DELETE /assistants/echo", "", 405, "takes GET"},
		{chat, `{"model": "echo", "messages": []}`, 400, "messages"},
		{chat, `{"model": "echo", "messages": [{"role": "robot", "content": "x"}]}`, 400, "messages[0]"},
		{chat, `{"model": "echo", "messages": ["x"], "tool_choice": "required"}`, 400, "tool_choice"},
	} {
		refused(t, s.Try(c.route, c.body), c.status, c.cause)
	}
	equal(t, "the thread", s.Said("t"), before)
	equal(t, "threads", s.Do("POST /threads/count", "").Get("@this"), "1")
}

func TestARunWithNoUserRemembersOnlyInItsThread(t *testing.T) {
	t.Parallel()
	_, s := launch(t)
	say := func(thread, text string) string {
		return s.Do("POST /threads/"+thread+"/runs/wait", turn("notes", text)).Get("messages|@reverse|0.content")
	}
	say("a", "I like tea")
	equal(t, "in its thread", say("a", "hi"), `Known ["Likes tea"]`)
	equal(t, "in another", say("b", "hi"), "Known []")
	s.Do("POST /runs/wait", turn("notes", "I like rain"))
	s.Do("DELETE /threads/a", "")
	equal(t, "once the threads are gone", s.Do("POST /store/items/search", "").Get("items"), "[]")
	equal(t, "namespaces", s.Do("POST /store/namespaces", "").Get("namespaces"), "[]")
}

func TestAFlowWithNoMessagesTakesOneAsItsInput(t *testing.T) {
	t.Parallel()
	site := servertest.NewSite(t)
	site.Write("shout.yaml", `version: 1
state: {loud: string}
nodes:
  shout: {type: set, update: {loud: "${upper(input)}"}}
edges:
  - {from: START, to: shout}
`)
	equal(t, "the result", site.Launch(program).Do("POST /runs/wait", turn("shout", "hey")).Body, `{"loud":"HEY"}`+"\n")
}

func TestAMemoryOfAUserWithADotIsReached(t *testing.T) {
	t.Parallel()
	_, s := launch(t)
	s.Do("PUT /store/items", `{"namespace": ["users", "ann@example.com"], "key": "k", "value": {"text": "Likes tea"}}`)
	equal(t, "the item", s.Do("GET /store/items?namespace=users&namespace=ann@example.com&key=k", "").Get("value.text"), "Likes tea")
}

func TestQuestionsApprovalsAndBranches(t *testing.T) {
	t.Parallel()
	_, s := launch(t)
	asked := s.Do("POST /threads/q/runs/wait", turn("ask", "book")).Get("__interrupt__.0.id")
	answer := `{"assistant_id": "ask", "command": {"resume": {"` + asked + `": "York"}}}`
	equal(t, "the answer", s.Do("POST /threads/q/runs/wait", answer).Get("city"), "York")
	refused(t, s.Try("POST /threads/q/runs/wait", answer), http.StatusConflict, "not open")

	first := s.Do("POST /threads/q/history", "").Get("@reverse|1.checkpoint.checkpoint_id")
	branch := s.Do("POST /threads/q/runs/wait", `{"assistant_id": "ask", "checkpoint_id": "`+first+`", "command": {"resume": "北京"}}`)
	equal(t, "the branch", branch.Get("messages|@reverse|0.content"), "Booked 北京")

	s.Do("POST /threads/a/runs/wait", turn("agent", "refund"))
	refused(t, s.Try("POST /threads/a/runs/wait", `{"assistant_id": "agent", "command": {"resume": [{"type": "accept"}]}}`), http.StatusUnprocessableEntity, "decisions")
	approved := s.Do("POST /threads/a/runs/wait", `{"assistant_id": "agent", "command": {"resume": {"decisions": [{"type": "approve"}]}}}`)
	contains(t, approved.Body, "You said refunded 7")

	s.Do("POST /threads/r/runs/wait", turn("agent", "refund"))
	rejected := s.Do("POST /threads/r/runs/wait", `{"assistant_id": "agent", "command": {"resume": {"decisions": [{"type": "reject", "message": "try 8"}]}}}`)
	contains(t, rejected.Body, "was not approved: try 8")
}

func TestTheFirstMessageIsEditedFromTheEmptyThread(t *testing.T) {
	t.Parallel()
	site, s := launch(t)
	s.Do("POST /threads/t/runs/wait", turn("echo", "one"))
	history := s.Do("POST /threads/t/history", "")
	equal(t, "the steps", history.Get("#.metadata.step"), "[2,1,0,-1]")
	origin := history.Get("2.parent_checkpoint")
	equal(t, "the last state", history.Get("3.checkpoint"), origin)
	equal(t, "its parent and values", history.Get("3.[parent_checkpoint,values]"), "[null,{}]")
	equal(t, "the same alone", strings.TrimSpace(s.Do("POST /threads/t/state/checkpoint", `{"checkpoint": `+origin+`}`).Body), history.Get("3"))
	equal(t, "its own line", s.Do("POST /threads/t/history", `{"checkpoint": `+origin+`}`).Get("#.metadata.step"), "[-1]")
	for before, want := range map[string]string{history.Get("1.checkpoint"): "[0,-1]", history.Get("2.checkpoint"): "[-1]", origin: "[]"} {
		equal(t, "the steps before "+before, s.Do("POST /threads/t/history", `{"before": `+before+`}`).Get("#.metadata.step"), want)
	}

	refused(t, s.Try("POST /threads/t/runs/wait", `{"assistant_id": "echo", "checkpoint": `+origin+`}`), http.StatusUnprocessableEntity, "needs input")
	edited := s.Do("POST /threads/t/runs/wait", turn("echo", "uno", `"checkpoint": `+origin))
	equal(t, "the branch", edited.Get("[messages.#.content,turns]"), `[["uno","echo uno"],1]`)
	equal(t, "the steps of both", s.Do("POST /threads/t/history", "").Get("#.metadata.step"), "[2,1,0,2,1,0,-1]")

	command(t, site, "threads", "prune", "--keep", "2")
	equal(t, "the steps after pruning", s.Do("POST /threads/t/history", "").Get("#.metadata.step"), "[2,1]")
}

func TestAFailedAttemptTakesBackOnlyWhatIsNotKept(t *testing.T) {
	t.Parallel()
	const retry = "retry: {attempts: 2, backoff: 1ms}"
	for node, want := range map[string]string{
		"type: llm, " + retry:                    "map[shaky:You said cut steady:Steady]",
		"type: llm, on_error: continue":          "map[steady:Steady]",
		"type: flow, file: child.yaml, " + retry: "map[shaky/ask:You said cut shaky/draft:You said first shaky/greet:Hello steady:Steady]",
	} {
		site := servertest.NewSite(t)
		site.Write("shaky.yaml", `version: 1
state: {messages: messages}
nodes:
  steady: {type: reply, text: Steady}
  shaky: {`+node+`}
edges: [{from: START, to: [steady, shaky]}]
`)
		site.Write("child.yaml", `version: 1
state: {messages: messages}
nodes:
  greet: {type: reply, text: Hello}
  draft: {type: llm, prompt: first}
  ask: {type: llm, prompt: cut}
edges: [{from: START, to: [greet, draft]}, {from: draft, to: ask}]
`)
		body := site.Launch(program).Do("POST /runs/stream", turn("shaky", "cut", `"stream_mode": "messages-tuple"`)).Body
		contains(t, body, "Half")
		shown := map[string]string{} // as a client gathers it, by node
		for line := range strings.Lines(body) {
			data := gjson.Parse(strings.TrimPrefix(line, "data: "))
			switch from := data.Get("1.langgraph_node").String(); data.Get("0.type").String() {
			case "ai":
				shown[from] += data.Get("0.content").String()
			case "remove":
				delete(shown, from)
			}
		}
		equal(t, "what is shown with "+node, fmt.Sprint(shown), want)
	}
}

func TestARunCannotChangeAVarThatASettingHasRead(t *testing.T) {
	t.Parallel()
	site := servertest.NewSite(t)
	site.Write("pay.yaml", `version: 1
vars: {confirm: false, word: paid}
tools:
  pay: {description: Pays., expr: vars.word, approve: "${vars.confirm}"}
state: {result: string}
nodes:
  pay: {type: call, tool: pay, into: result}
edges: [{from: START, to: pay}]
`)
	s := site.Launch(program)
	refused(t, s.Try("POST /runs/wait", turn("pay", "x", `"context": {"confirm": true}`)), http.StatusUnprocessableEntity, "vars.confirm cannot be changed")
	equal(t, "the result", s.Do("POST /runs/wait", turn("pay", "x", `"context": {"confirm": false, "word": "sent"}`)).Get("result"), "sent")
}

func TestAFilterReachesIntoObjects(t *testing.T) {
	t.Parallel()
	_, s := launch(t)
	s.Do("PUT /store/items", `{"namespace": ["shop"], "key": "cheap", "value": {"price": {"amount": 3, "unit": "GBP"}}}`)
	s.Do("PUT /store/items", `{"namespace": ["shop"], "key": "dear", "value": {"price": {"amount": 30, "unit": "GBP"}}}`)
	for filter, want := range map[string]string{`{"amount": {"$gt": 5}}`: `["dear"]`, `{"amount": 3}`: `["cheap"]`, `{}`: `[]`} {
		equal(t, filter, s.Do("POST /store/items/search", `{"filter": {"price": `+filter+`}}`).Get("items.#.key"), want)
	}
}

func TestAThreadsOwnMemoryGoesWithItsLastCopy(t *testing.T) {
	t.Parallel()
	_, s := launch(t)
	s.Do("POST /threads/a/runs/wait", turn("echo", "one"))
	s.Do("PUT /store/items", `{"namespace": ["users", "thread:a"], "key": "k", "value": {"text": "Likes tea"}}`)
	s.Do("POST /threads/a/copy", `{"thread_id": "b"}`)
	s.Do("DELETE /threads/a", "")
	equal(t, "the items while a copy is left", s.Do("POST /store/items/search", "{}").Get("items.#"), "1")
	s.Do("DELETE /threads/b", "")
	equal(t, "the items in the end", s.Do("POST /store/items/search", "{}").Get("items.#"), "0")
}

func TestAStreamIsRejoinedWhereItBrokeOff(t *testing.T) {
	t.Parallel()
	site, s := launch(t)
	broken, err := s.Send(t.Context(), "POST /threads/t/runs/stream", turn("chat", "hang"))
	must(t, err)
	for lines, ids := bufio.NewScanner(broken.Body), 0; ids < 2 && lines.Scan(); {
		if id, ok := strings.CutPrefix(lines.Text(), "id: "); ok {
			s.Header.Set("Last-Event-ID", id)
			ids++
		}
	}
	broken.Body.Close()

	rejoined, err := s.Send(t.Context(), "GET "+broken.Header.Get("Location"), "")
	must(t, err)
	defer rejoined.Body.Close()
	site.Open()
	rest, err := io.ReadAll(rejoined.Body)
	must(t, err)
	equal(t, "events", strings.Count(string(rest), "event: "), 2)
	contains(t, string(rest), "You said hang", "event: end")
}

func TestAJoinedStreamHasTheModesOfItsRun(t *testing.T) {
	t.Parallel()
	site, s := launch(t)
	run := s.Do("POST /threads/t/runs", turn("chat", "hang", `"stream_mode": "updates"`)).Header.Get("Content-Location")
	joined, err := s.Send(t.Context(), "GET "+run+"/stream", "")
	must(t, err)
	defer joined.Body.Close()
	site.Open()
	events, err := io.ReadAll(joined.Body)
	must(t, err)
	contains(t, string(events), "event: updates")
	equal(t, "values", strings.Count(string(events), "event: values"), 0)
}

func TestAThreadIsThereOnceItsFirstRunIsAccepted(t *testing.T) {
	t.Parallel()
	site := servertest.NewSite(t)
	s := site.Launch(program, "--max-runs", "1")
	s.Begin("ahead", "chat", "hang")
	site.AwaitRequests(1)
	s.Begin("t", "echo", "one")
	equal(t, "the status", s.Do("GET /threads/t", "").Get("status"), "busy")
	equal(t, "the values", s.Do("GET /threads/t/state", "").Get("values"), "{}")
	s.Do("POST /threads/t/runs", `{"assistant_id": "echo", "input": {"messages": ["two"]}}`)
	s.Do("DELETE /threads/t", "")
	refused(t, s.Try("GET /threads/t", ""), http.StatusNotFound, "no thread")
	site.Open()
}

func TestAnEditTakesLangChainsInstancesAndNamesItsCheckpoint(t *testing.T) {
	t.Parallel()
	_, s := launch(t)
	s.Do("POST /threads", `{"thread_id": "t", "metadata": {"graph_id": "chat"}}`)
	edit := s.Do("POST /threads/t/state", `{"values": {"messages": [
		{"lc": 1, "type": "constructor", "id": ["langchain_core", "messages", "HumanMessage"], "kwargs": {"content": "你好"}},
		{"lc": 1, "type": "constructor", "id": ["langchain_core", "messages", "AIMessageChunk"], "kwargs": {"content": "hi", "id": "m"}}]}}`)
	state := s.Do("GET /threads/t/state/"+edit.Get("checkpoint_id"), "")
	equal(t, "the messages", state.Get("values.messages.#.[type,content]"), `[["human","你好"],["ai","hi"]]`)
	equal(t, "the id", state.Get("values.messages.1.id"), "m")
}

func TestCompletionsAnswerSeveralQuestionsByID(t *testing.T) {
	t.Parallel()
	site := servertest.NewSite(t)
	site.Write("trip.yaml", `version: 1
state: {city: string, days: int}
nodes:
  where: {type: ask, question: "Where?", into: city}
  length: {type: ask, question: "How long?", into: days}
edges:
  - {from: START, to: [where, length]}
`)
	s := site.Launch(program)
	s.Header.Set("X-Thread-Id", "t")
	say := func(text string) servertest.Reply {
		return s.Try("POST /v1/chat/completions", `{"model": "trip", "messages": ["`+text+`"]}`)
	}
	say("hi")
	id := s.Do("GET /threads/t/state", "").Get("interrupts.0.id")
	refused(t, say("York"), http.StatusBadRequest, id)
	equal(t, "what is left", say(id+"=York").Get("choices.0.message.content"), "How long?")
	equal(t, "the end", say("3").Get("choices.0.message.content"), `{"city":"York","days":3}`)
}

func TestCompletionsKeepOnlyANamedThread(t *testing.T) {
	t.Parallel()
	site, s := launch(t)
	const history = `"model": "chat", "messages": [{"role": "user", "content": "a"}, {"role": "assistant", "content": "b"}, {"role": "user", "content": "c d"}]`
	var said string
	for line := range strings.Lines(s.Do("POST /v1/chat/completions", `{"stream": true, `+history+`}`).Body) {
		said += gjson.Get(strings.TrimPrefix(line, "data: "), "choices.0.delta.content").String()
	}
	equal(t, "the stream", said, "You said c d")
	equal(t, "messages sent on", len(site.Model.Requests()[0].Messages), 3)
	equal(t, "threads", s.Do("POST /threads/count", "").Get("@this"), "0")

	s.Header.Set("X-Thread-Id", "kept")
	equal(t, "the reply", s.Do("POST /v1/chat/completions", "{"+history+"}").Get("choices.0.message.content"), "You said c d")
	equal(t, "the named thread", s.Said("kept"), `["a","b","c d","You said c d"]`)
	s.Do("POST /v1/chat/completions", "{"+history+"}")
	equal(t, "its next turn", s.Said("kept"), `["a","b","c d","You said c d","c d","You said c d"]`)
}

func TestMetricsAndLogsCountRuns(t *testing.T) {
	t.Parallel()
	_, s := launch(t)
	s.Do("POST /runs/wait", turn("chat", "one"))
	contains(t, s.Do("POST /runs/wait", turn("chat", "fail")).Get("__error__.message"), "out of order")
	contains(t, s.Do("GET /metrics", "").Body,
		`graphrun_http_requests_total{route="POST /runs/wait",status="200"} 2`,
		`graphrun_runs_total{flow="chat",status="success"} 1`,
		`graphrun_runs_total{flow="chat",status="error"} 1`,
		`graphrun_run_duration_seconds_bucket{flow="chat",le="+Inf"} 2`,
		`graphrun_tokens_total{flow="chat",direction="output"} 3`)
	equal(t, "runs in the log", gjson.Get(s.Log(), `..#(msg=="run")#.status`).Raw, `["success","error"]`)
}
