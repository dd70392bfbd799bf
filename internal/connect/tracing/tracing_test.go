package tracing_test

import (
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	common "go.opentelemetry.io/proto/otlp/common/v1"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/tracing"
)

const agent = `version: 1
tools:
  divide: {parameters: {word: string}, expr: int(args.word)}
  helper: {flow: helper.yaml}
state: {messages: messages}
nodes:
  ask: {type: llm, tools: [divide, helper], temperature: 0.5, max_tokens: 99}
  act: {type: tools}
  each: {type: set, for_each: "[1, 2]"}
edges: [{from: START, to: ask}, {from: ask, to: act}, {from: act, to: each}]
`

const helper = "version: 1\nnodes: {say: {type: reply, text: private reply}}\nedges: [{from: START, to: say}]\n"

type environment = map[string]string

// run traces one run of the agent, and returns what the user was told.
func run(t *testing.T, env environment) (notices []string) {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "helper.yaml"), []byte(helper), 0o600); err != nil {
		t.Fatal(err)
	}
	flow, err := dsl.Compile(dsl.Source{Path: filepath.Join(dir, "agent.yaml"), Data: []byte(agent)}, dsl.Options{Model: "gemini/mock"})
	if err != nil {
		t.Fatal(err)
	}
	tracer := tracing.FromEnvironment(func(name string) string { return env[name] }, "1.0", func(text string) { notices = append(notices, text) })
	input := engine.Input{Target: engine.Target{Thread: "t1", User: "ann"}, Message: "private question"}
	options := tracer.Watch(flow.Graph, input.Message, engine.Options{Around: mockModel})
	if result, err := engine.NewRunner(flow.Graph, store.InMemory()).Start(t.Context(), input, options); err != nil || result.Status != engine.Done {
		t.Fatal(err, result)
	}
	tracer.Close()
	return notices
}

func mockModel(next engine.Caller) engine.Caller {
	return func(ctx context.Context, call engine.Call) (engine.Response, error) {
		if call.Kind != engine.ModelCall {
			return next(ctx, call)
		}
		calls := []value.ToolCall{{ID: "1", Name: "divide", Args: map[string]any{"word": "private word"}}, {ID: "2", Name: "helper"}}
		reply := []value.Message{{Role: value.RoleAssistant, Content: "private answer", ToolCalls: calls}}
		return engine.Response{Value: reply, Model: "openai/spare", Usage: engine.Usage{Calls: 1, InputTokens: 300, CachedTokens: 200, OutputTokens: 7, Cost: 0.5, PricedCalls: 1}}, nil
	}
}

// A collector decodes requests with OpenTelemetry's own generated code.
type collector struct {
	URL      string
	mu       sync.Mutex
	spans    []*otlp.Span
	resource map[string]string
	request  *http.Request
	bodies   string
}

func newCollector(t *testing.T) *collector {
	c := &collector{}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if err := c.receive(r); err != nil {
			t.Error(err)
		}
	}))
	t.Cleanup(server.Close)
	c.URL = server.URL
	return c
}

func (c *collector) receive(r *http.Request) (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	reader := r.Body
	if r.Header.Get("Content-Encoding") == "gzip" {
		if reader, err = gzip.NewReader(reader); err != nil {
			return err
		}
	}
	body, _ := io.ReadAll(reader)
	var data otlp.TracesData // the same on the wire as the export request
	if r.Header.Get("Content-Type") == "application/json" {
		err = protojson.Unmarshal(hexID.ReplaceAllFunc(body, asBase64), &data)
	} else {
		err = proto.Unmarshal(body, &data)
	}
	c.request, c.bodies = r, c.bodies+string(body)
	for _, resource := range data.ResourceSpans {
		c.resource, c.spans = texts(resource.Resource.Attributes), append(c.spans, resource.ScopeSpans[0].Spans...)
	}
	return err
}

// OTLP's JSON has ids in hexadecimal where protobuf's has base64.
var hexID = regexp.MustCompile(`Id":"[0-9a-f]*`)

func asBase64(member []byte) []byte {
	id, _ := hex.DecodeString(string(member[len(`Id":"`):]))
	return base64.StdEncoding.AppendEncode([]byte(`Id":"`), id)
}

func texts(attributes []*common.KeyValue) map[string]string {
	byKey := map[string]string{}
	for _, a := range attributes {
		switch v := a.Value.Value.(type) {
		case *common.AnyValue_IntValue:
			byKey[a.Key] = fmt.Sprint("int ", v.IntValue)
		case *common.AnyValue_DoubleValue:
			byKey[a.Key] = fmt.Sprint("double ", v.DoubleValue)
		case *common.AnyValue_ArrayValue:
			byKey[a.Key] = "list " + v.ArrayValue.Values[0].GetStringValue()
		default:
			byKey[a.Key] = a.Value.GetStringValue()
		}
	}
	return byKey
}

func (c *collector) span(name string) *otlp.Span {
	return c.spans[slices.IndexFunc(c.spans, func(s *otlp.Span) bool { return s.Name == name })]
}

// paths returns each span's name after those of the spans that hold it in time.
func (c *collector) paths(parent *otlp.Span, prefix string) (paths []string) {
	for _, s := range c.spans {
		within := parent == nil || (parent.StartTimeUnixNano <= s.StartTimeUnixNano && s.EndTimeUnixNano <= parent.EndTimeUnixNano)
		if string(s.ParentSpanId) == string(parent.GetSpanId()) && within && string(s.TraceId) == string(c.spans[0].TraceId) {
			paths = append(append(paths, prefix+s.Name), c.paths(s, prefix+s.Name+" > ")...)
		}
	}
	slices.Sort(paths)
	return paths
}

func same(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestARunBecomesATreeOfSpans(t *testing.T) {
	for _, protocol := range []string{"http/protobuf", "http/json"} {
		c := newCollector(t)
		same(t, run(t, environment{"OTEL_EXPORTER_OTLP_ENDPOINT": c.URL, "OTEL_EXPORTER_OTLP_PROTOCOL": protocol}), []string(nil))
		same(t, c.paths(nil, "")[0], "invoke_workflow agent")
		same(t, c.paths(c.span("invoke_workflow agent"), ""), []string{
			"act", "act > execute_tool divide", "act > execute_tool helper", "act > execute_tool helper > act/say",
			"ask", "ask > chat mock", "each", "each",
		})
		same(t, texts(c.span("chat mock").Attributes), map[string]string{
			"gen_ai.operation.name": "chat", "gen_ai.conversation.id": "t1", "gen_ai.provider.name": "gcp.gemini", "gen_ai.system": "gcp.gemini",
			"gen_ai.request.model": "mock", "gen_ai.request.temperature": "double 0.5", "gen_ai.request.max_tokens": "int 99",
			"gen_ai.response.model": "spare", "gen_ai.response.finish_reasons": "list tool_call",
			"gen_ai.usage.input_tokens": "int 300", "gen_ai.usage.output_tokens": "int 7",
			"gen_ai.usage.cache_read.input_tokens": "int 200", "graphrun.usage.cost": "double 0.5",
		})
		same(t, c.span("chat mock").Kind, otlp.Span_SPAN_KIND_CLIENT)
		same(t, c.span("execute_tool divide").Status.GetCode(), otlp.Status_STATUS_CODE_ERROR)
		same(t, c.span("execute_tool divide").Status.GetMessage(), texts(c.span("execute_tool divide").Attributes)["error.type"])
		same(t, c.span("act").Status.GetCode(), otlp.Status_STATUS_CODE_UNSET)
		same(t, strings.Contains(c.bodies, "private"), false)
	}
}

func TestContentIsSentOnRequest(t *testing.T) {
	c := newCollector(t)
	run(t, environment{"OTEL_EXPORTER_OTLP_ENDPOINT": c.URL, "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": "true"})
	same(t, texts(c.span("chat mock").Attributes)["gen_ai.input.messages"], `[{"parts":[{"content":"private question","type":"text"}],"role":"user"}]`)
	same(t, texts(c.span("invoke_workflow agent").Attributes)["gen_ai.output.messages"],
		`[{"finish_reason":"stop","parts":[{"content":"private answer","type":"text"}],"role":"assistant"}]`)
	same(t, texts(c.span("execute_tool divide").Attributes)["gen_ai.tool.call.arguments"], `{"word":"private word"}`)
	same(t, strings.Contains(c.span("execute_tool divide").Status.Message, "not a whole number"), true)
}

func TestTheStandardVariablesAreObeyed(t *testing.T) {
	const traceID, spanID = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"
	c := newCollector(t)
	run(t, environment{
		"OTEL_EXPORTER_OTLP_ENDPOINT": c.URL + "/otel/", "OTEL_EXPORTER_OTLP_HEADERS": "Authorization=Basic%20a+b==, x-project=shop",
		"OTEL_EXPORTER_OTLP_COMPRESSION": "gzip", "OTEL_SERVICE_NAME": "shop", "OTEL_RESOURCE_ATTRIBUTES": "service.name=other,team=a%2Cb",
		"TRACEPARENT": "00-" + traceID + "-" + spanID + "-01",
	})
	root := c.span("invoke_workflow agent")
	same(t, []string{
		c.request.URL.Path, c.request.Header.Get("Authorization"), c.request.Header.Get("X-Project"), c.resource["service.name"], c.resource["team"],
		hex.EncodeToString(root.TraceId), hex.EncodeToString(root.ParentSpanId),
	}, []string{"/otel/v1/traces", "Basic a+b==", "shop", "shop", "a,b", traceID, spanID})

	run(t, environment{"OTEL_EXPORTER_OTLP_ENDPOINT": c.URL, "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": c.URL + "/exact"})
	same(t, c.request.URL.Path, "/exact")
}

func TestNothingIsSentWhenSwitchedOffOrMisconfigured(t *testing.T) {
	for _, test := range []struct {
		env    environment
		notice string
	}{
		{environment{"OTEL_SDK_DISABLED": "TRUE"}, "[]"},
		{environment{"OTEL_TRACES_EXPORTER": "none"}, "[]"},
		{environment{"OTEL_TRACES_SAMPLER": "traceidratio", "OTEL_TRACES_SAMPLER_ARG": "0"}, "[]"},
		{environment{"TRACEPARENT": "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-00"}, "[]"},
		{environment{"OTEL_TRACES_SAMPLER": "sometimes"}, "must be always_on"},
		{environment{"OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}, "use http/protobuf"},
		{environment{"OTEL_EXPORTER_OTLP_HEADERS": "private"}, "NAME=VALUE"},
		{environment{"OTEL_EXPORTER_OTLP_ENDPOINT": "private"}, "must start with http"},
	} {
		c := newCollector(t)
		env := environment{"OTEL_EXPORTER_OTLP_ENDPOINT": c.URL}
		maps.Copy(env, test.env)
		if said := fmt.Sprint(run(t, env)); len(c.spans) > 0 || !strings.Contains(said, test.notice) || strings.Contains(said, "private") {
			t.Errorf("with %v, %d spans were sent and the user was told %s", test.env, len(c.spans), said)
		}
	}
}

func TestACollectorsFailureIsReportedOnce(t *testing.T) {
	var requests atomic.Int32
	for want, handler := range map[string]http.HandlerFunc{
		"[traces were lost: the collector answered 401 Unauthorized]": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) },
		"[traces were lost: the collector did not answer in time]": func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		},
		"[]": func(w http.ResponseWriter, _ *http.Request) {
			if requests.Add(1) == 1 {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
		},
	} {
		server := httptest.NewServer(handler)
		same(t, fmt.Sprint(run(t, environment{"OTEL_EXPORTER_OTLP_ENDPOINT": server.URL, "OTEL_EXPORTER_OTLP_TIMEOUT": "600000"})), want)
		server.Close()
	}
}
