package nodes_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
)

const searchFlow = `version: 1
knowledge: {faq: {files: [../flows/knowledge/faq/en]}}
state: {%s docs: documents}
nodes:
  search: {type: retrieve, from: faq, into: docs, min_score: 0.4, %s}
  say: {type: reply, text: '${len(state.docs) > 0 ? state.docs[0].title : "nothing"}', cite: docs}
edges: [{from: START, to: search}, {from: search, to: say}]
`

const (
	withMessages = "messages: messages,"
	returning    = "How do I return an item?"
	howLong      = "How long does that take?"
)

// A searchChat is a thread of a flow that searches, and the calls that its latest message made.
type searchChat struct {
	*testing.T
	store      store.Store
	runner     *engine.Runner
	rewrites   []string // after the last, the model fails
	callsModel bool     // in place of rewrites
	calls      []engine.Call
}

func compileSearch(flow string, files fstest.MapFS) (*dsl.Flow, error) {
	return dsl.Compile(dsl.Source{Path: "it.yaml", Data: []byte(flow)}, dsl.Options{Model: "openai/mock", FS: files, Getenv: func(string) string { return "" }})
}

func newSearchChat(t *testing.T, state, options string) *searchChat {
	c := &searchChat{T: t, store: store.InMemory()}
	c.use(fmt.Sprintf(searchFlow, state, options), nil)
	return c
}

func (c *searchChat) use(source string, files fstest.MapFS) {
	flow, err := compileSearch(source, files)
	if err != nil {
		c.Fatal(err)
	}
	c.runner = engine.NewRunner(flow.Graph, c.store)
}

func (c *searchChat) around(next engine.Caller) engine.Caller {
	return func(ctx context.Context, call engine.Call) (engine.Response, error) {
		if c.calls = append(c.calls, call); call.Kind != engine.ModelCall || c.callsModel {
			return next(ctx, call)
		}
		if len(c.rewrites) == 0 {
			return engine.Response{}, errors.New("the model is down")
		}
		reply := value.Message{Role: value.RoleAssistant, Content: c.rewrites[0]}
		c.rewrites = c.rewrites[1:]
		return engine.Response{Value: []value.Message{reply}}, nil
	}
}

// send wants a reply that holds a text, after calls of these kinds.
func (c *searchChat) send(message, want, kinds string) {
	c.Helper()
	c.calls = nil
	result, err := c.runner.Start(c.Context(), engine.Input{Target: engine.Target{Thread: "t"}, Message: message}, engine.Options{Around: c.around})
	if err != nil {
		c.Fatal(err)
	}
	var made []string
	for _, call := range c.calls {
		made = append(made, call.Kind.String())
	}
	if got := fmt.Sprint(result.Status, " ", result.Reply); !strings.Contains(got, want) || strings.Join(made, " ") != kinds {
		c.Errorf("%q gives %q after the calls %v; want %q after [%s]", message, got, made, want, kinds)
	}
}

// wantPlainRequest checks the request by whose hash stored runs find a search.
func (c *searchChat) wantPlainRequest(text string) {
	c.Helper()
	if body := c.calls[0].Body.(map[string]any); !maps.Equal(body, map[string]any{"query": text, "top_k": 4, "min_score": 0.4}) {
		c.Errorf("the request is %v", body)
	}
}

func TestRetrieveUsesTheConversationOnlyWithNoQuery(t *testing.T) {
	for _, c := range []struct{ state, options, want string }{
		{withMessages, "", "Returns"}, {withMessages, `query: "${input}"`, "Shipping"}, {"", "", "Shipping"},
	} {
		chat := newSearchChat(t, c.state, c.options)
		chat.send(returning, returning, "read")
		chat.wantPlainRequest(returning)
		if chat.send(howLong, c.want, "read"); c.want == "Shipping" {
			chat.wantPlainRequest(howLong)
		}
	}
}

func TestRetrieveKeepsConversationsApartInItsRequest(t *testing.T) {
	var requests []string
	for _, first := range []string{returning, "Do you ship abroad?"} {
		chat := newSearchChat(t, withMessages, "")
		chat.send(first, first, "read")
		chat.send(howLong, first, "read")
		requests = append(requests, value.JSON(chat.calls[0].Body))
	}
	if requests[0] == requests[1] {
		t.Errorf("a cache would take both for %s", requests[0])
	}
}

const outerFlow = `version: 1
state: {messages: messages}
nodes: {inner: {type: flow, file: inner.yaml, with: {messages: "${state.messages}"}, into: {messages: messages}}}
edges: [{from: START, to: inner}]`

// askingFlow returns the subflow of outerFlow, which asks a question after its search.
func askingFlow(options, more string) fstest.MapFS {
	flow := strings.NewReplacer(
		"  say:", "  sure: {type: ask, question: 'Sure?', into: sure}\n  say:",
		"{from: search, to: say}", "{from: search, to: sure}, {from: sure, to: say}",
	).Replace(fmt.Sprintf(searchFlow, withMessages+"sure: bool,", options))
	return fstest.MapFS{"inner.yaml": {Data: []byte(flow + more)}}
}

// The subflow is replayed from its start when its question is answered.
func TestRetrieveFollowsUpInASubflowAndIsReplayed(t *testing.T) {
	for _, c := range []struct{ before, after, calls, want string }{
		{"", "", "read", "Returns"},
		{"rewrite: default", "rewrite: default", "model read", "refund"},
		{`query: "${input}"`, "", "read", "Shipping"}, // as if an earlier release had made the search
	} {
		chat := &searchChat{T: t, store: store.InMemory(), rewrites: []string{"When do I get my refund?"}}
		chat.use(outerFlow, askingFlow(c.before, ""))
		chat.send(returning, "waiting", "read")
		chat.send("yes", returning, "")
		chat.send(howLong, "waiting", c.calls)
		chat.use(outerFlow, askingFlow(c.after, ""))
		chat.send("yes", c.want, "")
	}
}

func TestRewriteHasAModelMakeTheMessageWhole(t *testing.T) {
	chat := newSearchChat(t, withMessages, "rewrite: default")
	chat.send(returning, returning, "read")
	chat.rewrites = []string{"When do I get my refund?"}
	chat.send(howLong, "refund", "model read")
	prompt := value.Text(chat.calls[0].Body.(map[string]any)["messages"])
	if !strings.Contains(prompt, `User: "`+returning) || !strings.Contains(prompt, `Last message: "`+howLong) {
		t.Errorf("the prompt is %s", prompt)
	}
	chat.rewrites = []string{"Is it raining?"}
	chat.send("Is it raining?", "nothing", "model read")
	chat.send(strings.Repeat("I forgot my password. ", 50), "password", "read")
	chat.send(howLong, "failed", "model")
}

func TestRewriteFallsBackOnTheSubjectIfTheReplyIsJunk(t *testing.T) {
	for junk, calls := range map[string]string{
		"": "model read", howLong: "model read", "Shipping\nis\nfree": "model read", "I apologise, as a language model I am unable.": "model read read",
	} {
		chat := newSearchChat(t, withMessages, "rewrite: default")
		chat.send(returning, returning, "read")
		chat.rewrites = []string{junk}
		chat.send(howLong, returning, calls)
	}
}

func TestSmallTalkFindsNothingAndCallsNoModel(t *testing.T) {
	chat := newSearchChat(t, withMessages, "rewrite: default")
	chat.use(strings.Replace(fmt.Sprintf(searchFlow, withMessages, "rewrite: default"), "faq/en", "faq/zh", 1), nil)
	chat.send("好的", "nothing", "read") // a page has 完好
	chat.wantPlainRequest("好的")
	chat.send("收到", "nothing", "read")
	chat.send("thanks", "nothing", "read")
}

func TestAnEmptyRewriteIsAnAnswerThatIsNotAskedForAgain(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"choices": [{"message": {"role": "assistant", "content": ""}, "finish_reason": "stop"}]}`)
	}))
	defer server.Close()
	chat := &searchChat{T: t, store: store.InMemory(), callsModel: true}
	chat.use(outerFlow, askingFlow("rewrite: silent", "models: {silent: {model: openai/silent, base_url: '"+server.URL+"'}}"))
	chat.send(returning, "waiting", "read")
	chat.send("yes", returning, "")
	chat.send(howLong, "waiting", "model read")
	asked := requests.Load()
	if chat.send("yes", returning, ""); asked == 0 || requests.Load() != asked {
		t.Errorf("the model got %d requests, and %d after the resume", asked, requests.Load())
	}
}

func TestRewriteIsRefusedWhereItHasNoEffect(t *testing.T) {
	fromMemory := strings.NewReplacer("from: faq", "from: memory", "docs: documents", "docs: memories", "min_score: 0.4,", "", ", cite: docs", "", ".title", ".text")
	for _, flow := range []string{
		fmt.Sprintf(searchFlow, withMessages, "rewrite: default, query: returns"),
		fmt.Sprintf(searchFlow, "", "rewrite: default"),
		fromMemory.Replace(fmt.Sprintf(searchFlow, withMessages, "rewrite: default")),
	} {
		var found dsl.Diagnostics
		if _, err := compileSearch(flow, nil); !errors.As(err, &found) ||
			!slices.ContainsFunc(found, func(d dsl.Diagnostic) bool { return strings.HasPrefix(d.Message, "`rewrite` has no effect") }) {
			t.Errorf("%s\ngives %v", flow, err)
		}
	}
}
