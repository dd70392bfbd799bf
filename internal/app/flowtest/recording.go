package flowtest

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/syntax"
)

// A recording holds the real calls of a file's tests, in NAME.recording.yaml.
type recording struct {
	path   string
	byTest map[string][]recordedCall
}

// A recordedCall is one call and its outcome, as JSON values.
type recordedCall struct {
	turn    int
	node    string
	index   any    // nil outside a for_each
	tool    string // "" for a model
	request any

	response any
	err      *mockError
}

// RecordingOf returns the path of a test file's recording, which may not exist.
func RecordingOf(testPath string) string {
	return strings.TrimSuffix(strings.TrimSuffix(testPath, filepath.Ext(testPath)), ".test") + ".recording.yaml"
}

func loadRecording(testPath string) (*recording, error) {
	rec := &recording{path: RecordingOf(testPath), byTest: map[string][]recordedCall{}}
	source, err := dsl.Load(rec.path)
	if errors.Is(err, fs.ErrNotExist) {
		return rec, nil
	} else if err != nil {
		return nil, err
	}
	file, findings := syntax.Parse(rec.path, source.Data)
	r := &reader{List: findings}
	all := file.Root.Given("recordings")
	if all == nil && !r.HasErrors() {
		r.Errorf(diag.Pos{File: rec.path, Line: 1, Column: 1}, "missing-key", "a recording needs `recordings`")
	}
	if r.is(all, syntax.Map, "`recordings`") {
		for _, pair := range all.Pairs {
			for _, n := range pair.Value.OneOrMany() {
				rec.byTest[pair.Key.Text] = append(rec.byTest[pair.Key.Text], r.recordedCall(n))
			}
		}
	}
	if r.HasErrors() {
		return nil, file.Finish(r.List)
	}
	return rec, nil
}

func (r *reader) recordedCall(n *syntax.Node) recordedCall {
	e := recordedCall{
		node: r.text(n, "node"), tool: r.text(n, "tool"), index: n.Get("index").Value(),
		request: asJSON(n.Get("request").Value()), response: asJSON(n.Get("response").Value()),
	}
	e.turn, _ = n.Get("turn").Value().(int)
	if cause := n.Given("error"); cause != nil {
		e.err = &mockError{text: cause.Text, kind: r.text(n, "kind")}
	} else if _, err := e.outcome(); err != nil || e.turn < 1 || e.node == "" {
		r.Errorf(n.Pos, "invalid-value", "this is not a recorded call; restore the file, or delete it and record again")
	}
	return e
}

// outcome returns the response as the node that called expects it.
func (e *recordedCall) outcome() (any, error) {
	switch {
	case e.err != nil:
		return nil, *e.err
	case e.tool != "":
		return e.response, nil
	}
	message, err := value.ToMessage(e.response)
	return []value.Message{message}, err
}

// save writes the calls of tests, and so drops those of tests that are gone.
func (rec *recording) save(tests []*test) error {
	all := &yaml.Node{Kind: yaml.MappingNode}
	for _, test := range tests {
		list := &yaml.Node{Kind: yaml.SequenceNode}
		for _, e := range rec.byTest[test.name] {
			list.Content = append(list.Content, e.asYAML())
		}
		if list.Content != nil {
			all.Content = append(all.Content, toYAML(test.name), list)
		}
	}
	if all.Content == nil {
		if err := os.Remove(rec.path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	return rec.write(all)
}

func (rec *recording) write(all *yaml.Node) error {
	text := bytes.NewBufferString("# Written by `graphrun test --record`, and replayed by `graphrun test`.\n")
	encoder := yaml.NewEncoder(text)
	encoder.SetIndent(2)
	if err := encoder.Encode(map[string]*yaml.Node{"recordings": all}); err != nil {
		return err
	}
	if text.Len() > syntax.MaxFileSize {
		return fmt.Errorf("%s would be larger than %d MiB; mock the calls with the largest answers", rec.path, syntax.MaxFileSize>>20)
	}
	draft := rec.path + ".new"
	if err := os.WriteFile(draft, text.Bytes(), 0o666); err != nil {
		return errors.Join(err, os.RemoveAll(draft))
	}
	return os.Rename(draft, rec.path)
}

func (e *recordedCall) asYAML() *yaml.Node {
	n := &yaml.Node{Kind: yaml.MappingNode}
	add := func(key string, v any) {
		if v != nil && v != "" {
			n.Content = append(n.Content, toYAML(key), toYAML(v))
		}
	}
	add("turn", e.turn)
	add("node", e.node)
	add("index", e.index)
	add("tool", e.tool)
	add("request", e.request)
	if e.err != nil {
		add("kind", e.err.kind)
		add("error", e.err.text)
	} else {
		n.Content = append(n.Content, toYAML("response"), toYAML(e.response))
	}
	return n
}

// toYAML writes a JSON value. Text is quoted unless it is simple lines, which
// become a block: YAML's other styles do not all read back as they were.
func toYAML(v any) *yaml.Node {
	switch v := v.(type) {
	case map[string]any:
		n := &yaml.Node{Kind: yaml.MappingNode}
		for _, name := range sortedKeys(v) {
			n.Content = append(n.Content, toYAML(name), toYAML(v[name]))
		}
		return n
	case []any:
		n := &yaml.Node{Kind: yaml.SequenceNode}
		for _, item := range v {
			n.Content = append(n.Content, toYAML(item))
		}
		return n
	case string:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: v, Style: styleOf(v)}
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: value.JSON(v)}
	}
}

func styleOf(text string) yaml.Style {
	odd := strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !strconv.IsPrint(r) })
	switch {
	case text != "" && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz_") == "":
		return 0
	case strings.Contains(text, "\n") && !odd && strings.TrimLeft(text, " \n") == text && !strings.HasSuffix(text, "\n\n"):
		return yaml.LiteralStyle
	default:
		return yaml.DoubleQuotedStyle
	}
}
