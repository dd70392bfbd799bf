package flowtest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/grammar"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/nodes"
)

const toolPrefix = "tool:"

// A mock is what a test says that a node's model, or a tool, answers.
type mock struct {
	key       string
	tool      string // as it was written, which may be SERVER/NAME
	pos       diag.Pos
	answers   *syntax.Node
	isModel   bool // of a node that calls a model, so it does not stand for that node's tools
	graph     *engine.Graph
	withFiles map[*syntax.Node]any // the results of those answers that give files
}

func (r *reader) mocks(n *syntax.Node) (mocks []*mock) {
	r.indexMocks(n)
	for _, pair := range r.entries(n, "`mock`") {
		m := &mock{key: pair.Key.Text, pos: pair.Key.Pos, answers: pair.Value}
		if tool, ok := strings.CutPrefix(m.key, toolPrefix); ok {
			m.tool = strings.TrimSpace(tool)
			m.key = toolPrefix + r.toolName(m.tool, m.pos)
		} else if m.key == "tool" && r.flow != nil && !slices.Contains(ownNodes(r.flow), m.key) {
			r.Errorf(m.pos, "unknown-node", "a tool's mock is written `tool:NAME: ANSWER`, with no space after the first colon")
		} else {
			r.checkNode(pair.Key)
			m.isModel = r.flow != nil && callsModel(r.flow.Graph, m.key)
		}
		if r.flow != nil {
			m.graph = r.flow.Graph
		}
		if r.checkAnswers(m.answers); !m.isModel {
			r.attachments(m, m.answers)
		}
		mocks = append(mocks, m)
	}
	return mocks
}

// callsModel takes a node's name, which may reach into subflows.
func callsModel(g *engine.Graph, path string) bool {
	name, below, nested := strings.Cut(path, "/")
	return slices.ContainsFunc(g.Nodes, func(n engine.Node) bool {
		if nested {
			return n.Name == name && slices.ContainsFunc(n.Subflows, func(sub *engine.Graph) bool { return callsModel(sub, below) })
		}
		return n.Name == name && n.Category == engine.CategoryModel
	})
}

// toolName takes SERVER/NAME too, since that is how a flow may name an MCP tool.
func (r *reader) toolName(written string, pos diag.Pos) string {
	name := written[strings.Index(written, "/")+1:]
	if r.flow != nil && !r.flow.MoreTools && !slices.Contains(r.flow.Tools, name) {
		r.Errorf(pos, "unknown-tool", "the flow has no tool %q%s", name, diag.Spelling(name, r.flow.Tools, "expected one of"))
	}
	return name
}

func toolCallOptions() []nodes.Option {
	name := key("name", stringType, "The tool.")
	name.Required = true
	return []nodes.Option{name, key("args", anyType, "Its arguments."), key("id", stringType, "The call's id.")}
}

func (r *reader) checkAnswers(n *syntax.Node) {
	for _, item := range n.Items {
		r.checkAnswers(item)
	}
	if kind := n.Given("kind"); kind != nil && isError(n) && !slices.Contains(grammar.ErrorKinds, kind.Text) {
		r.Errorf(kind.Pos, "enum-value", "there is no kind of error %q%s", kind.Text, diag.Spelling(kind.Text, grammar.ErrorKinds, "the kinds are"))
	}
	for _, call := range n.Given("tool_calls").OneOrMany() {
		if r.mapping(call, "a tool call", toolCallOptions()) {
			r.text(call, "name")
			r.is(call.Given("args"), syntax.Map, "`args`")
		}
	}
}

// A mockError is the failure that {error: TEXT} stands for.
type mockError struct{ text, kind string }

func (e mockError) Error() string     { return e.text }
func (e mockError) ErrorKind() string { return e.kind }

// isError tells {error: TEXT}, which may have a kind, from data that has an error among its keys.
func isError(n *syntax.Node) bool {
	keys := 1
	if n.Get("kind") != nil {
		keys++
	}
	return len(n.Pairs) == keys && n.Given("error").IsScalar()
}

// respond returns an answer as the node that called expects it. id numbers
// the tool calls in it.
func respond(n *syntax.Node, call engine.Call, id string) (any, error) {
	switch {
	case isError(n):
		err := mockError{text: n.Get("error").Text, kind: call.Kind.String()}
		if kind := n.Given("kind"); kind != nil {
			err.kind = kind.Text
		}
		return nil, err
	case call.Kind != engine.ModelCall:
		return n.Value(), nil
	}
	message := value.Message{Role: value.RoleAssistant}
	if n.Given("tool_calls") == nil {
		message.Content = outputShapeOf(call).content(n)
	} else if content := n.Given("content"); content != nil {
		message.Content = content.Text
	}
	for i, item := range n.Given("tool_calls").OneOrMany() {
		c := value.ToolCall{ID: fmt.Sprintf("%s_%d", id, i+1), Name: item.Get("name").Text, Args: map[string]any{}}
		if given := item.Given("id"); given != nil {
			c.ID = given.Text
		}
		if args := item.Given("args"); args != nil {
			c.Args, _ = args.Value().(map[string]any)
		}
		message.ToolCalls = append(message.ToolCalls, c)
	}
	return []value.Message{message}, nil
}

// An outputShape is what a request for structured output asks for.
type outputShape struct {
	structured bool
	only       string // the field, if there is just one
	types      []any  // its JSON types
}

func outputShapeOf(call engine.Call) outputShape {
	text, structured := member(call.Body, "schema").(string)
	if !structured || call.Kind != engine.ModelCall {
		return outputShape{}
	}
	s := outputShape{structured: true}
	schema, _ := value.ParseJSON(text)
	if properties, _ := member(schema, "properties").(map[string]any); len(properties) == 1 {
		s.only = sortedKeys(properties)[0]
		types := member(properties[s.only], "type")
		if s.types, _ = types.([]any); s.types == nil {
			s.types = []any{types}
		}
	}
	return s
}

// content returns the text that a model would send. A bare value for a single
// field is put into the object that was asked for.
func (s outputShape) content(n *syntax.Node) string {
	switch {
	case s.only != "" && !s.isWhole(n):
		t := anyType
		if slices.Contains(s.types, "string") {
			t = stringType
		}
		return value.JSON(map[string]any{s.only: valueAs(t, n)})
	case n.Kind == syntax.Null && s.structured:
		return "{}"
	case n.Kind == syntax.Null:
		return ""
	case n.IsScalar():
		return n.Text
	default:
		return value.JSON(n.Value())
	}
}

// isWhole reports whether n is the object that was asked for, or an attempt at it.
func (s outputShape) isWhole(n *syntax.Node) bool {
	if n.Kind == syntax.Map {
		return n.Get(s.only) != nil || (!slices.Contains(s.types, "object") && !slices.Contains(s.types, nil))
	}
	return n.Kind == syntax.String && strings.HasPrefix(strings.TrimSpace(n.Text), "{")
}

// isOneAnswer reports whether a list is the value of the one field that was
// asked for, and not a series of answers.
func (s outputShape) isOneAnswer(list *syntax.Node) bool {
	return slices.Contains(s.types, "array") && !slices.ContainsFunc(list.Items, func(n *syntax.Node) bool {
		return n.Kind == syntax.List || isError(n) || n.Get(s.only) != nil || (n.IsScalar() && s.isWhole(n))
	})
}

// A mockUsage has an entry for each mock that one run of a test has used. It counts
// the answers given from each list: under engine.NoIndex from the mock's own list,
// and under a for_each index from the list that stands at that index.
type mockUsage map[*mock]map[int]int

func (m *mock) list(index int) []*syntax.Node {
	if index == engine.NoIndex {
		return m.answers.Items
	}
	return m.answers.Items[index].Items
}

// answer returns a mock's answer to a call.
func (u mockUsage) answer(m *mock, call engine.Call) (*syntax.Node, error) {
	if u[m] == nil {
		u[m] = map[int]int{}
	}
	given, n, isResult := u[m], m.answers, false
	if n.Kind == syntax.List && call.Index != engine.NoIndex {
		if call.Index >= len(n.Items) {
			return nil, fmt.Errorf("its list has no answer at index %d; an item that is skipped needs a null in its place", call.Index)
		}
		given[engine.NoIndex] = max(given[engine.NoIndex], call.Index+1) // the node's `when` may have skipped earlier items
		n = n.Items[call.Index]
		// An agent may call a tool many times for one item.
		isResult = call.Kind == engine.ToolCall && !callsModel(m.graph, call.Node) && !slices.ContainsFunc(n.Items, isError)
	}
	if n.Kind != syntax.List || isResult || outputShapeOf(call).isOneAnswer(n) {
		return n, nil
	}
	next := given[call.Index]
	if next == len(n.Items) {
		return nil, fmt.Errorf("its list of %d is used up", next)
	}
	given[call.Index]++
	return n.Items[next], nil
}

// unused returns failures for the answers that were never asked for.
func (u mockUsage) unused(mocks []*mock) (failures []Failure) {
	for _, m := range mocks {
		if u[m] == nil {
			failures = append(failures, failuref(m.pos, "the mock for %s was never used", m.key))
		}
		for _, index := range sortedKeys(u[m]) {
			list := m.list(index)
			left := slices.DeleteFunc(slices.Clone(list[u[m][index]:]), func(n *syntax.Node) bool { return n.Kind == syntax.Null })
			if len(left) > 0 {
				failures = append(failures, failuref(left[0].Pos,
					"the mock for %s has %d of %d answers left; a list is used call by call, so an answer that is itself a list is written [[…]]",
					m.key, len(left), len(list)))
			}
		}
	}
	return failures
}
