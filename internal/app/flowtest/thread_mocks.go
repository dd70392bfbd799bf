package flowtest

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/toolcall"
	"github.com/graphrun/graphrun/internal/lists"
)

func fingerprintOf(call engine.Call) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(call.Name+value.JSON(call.Body))))
}

// mocksOf returns the mocks that answer a turn's calls as the history did.
func (p *player) mocksOf(served []servedCall) (mocks pairs, _ error) {
	var keys []string
	byKey := map[string][]servedCall{}
	for _, call := range served {
		key := call.Node
		if call.KeepFailure { // a model asked for it
			key = toolPrefix + call.Name
		}
		if byKey[key] == nil {
			keys = append(keys, key)
		}
		byKey[key] = append(byKey[key], call)
	}
	for _, key := range keys {
		mock, err := p.mockOf(key, byKey[key])
		if err != nil {
			return nil, err
		}
		mocks = append(mocks, pair{key, mock})
	}
	return mocks, nil
}

func (p *player) mockOf(key string, calls []servedCall) (any, error) {
	var all []any
	byIndex := map[int][]any{}
	for _, call := range calls {
		written, err := p.writtenAnswer(call)
		if err != nil {
			return nil, err
		}
		all, byIndex[call.Index] = append(all, written), append(byIndex[call.Index], written)
	}
	if isOneAnswer(all) {
		return all[0], nil
	}
	if len(byIndex) == 1 && byIndex[engine.NoIndex] != nil {
		return all, nil
	}
	tooMany := fmt.Errorf("one mock for %s cannot give all the answers that its items got", key)
	items := make([]any, slices.Max(sortedKeys(byIndex))+1)
	for _, call := range calls {
		switch answers := byIndex[call.Index]; {
		case call.Index == engine.NoIndex:
			return nil, tooMany
		case isOneAnswer(answers):
			items[call.Index] = answers[0]
		case callsModel(p.graph, call.Node) || call.Kind == engine.ModelCall || slices.ContainsFunc(answers, func(a any) bool { return member(asJSON(a), "error") != nil }):
			items[call.Index] = answers
		case allEqual(answers): // an item's list is a tool's result, unless it has an error in it
			items[call.Index] = answers[0]
		default:
			return nil, tooMany
		}
	}
	return items, nil
}

func allEqual(answers []any) bool {
	first := value.JSON(answers[0])
	return !slices.ContainsFunc(answers, func(a any) bool { return value.JSON(a) != first })
}

// isOneAnswer reports whether a mock that is no list gives all the answers.
func isOneAnswer(answers []any) bool {
	_, isList := answers[0].([]any)
	return !isList && allEqual(answers)
}

func (p *player) writtenAnswer(call servedCall) (any, error) {
	if call.err != nil {
		written := pairs{{"error", call.err.text}}
		if call.err.kind != call.Kind.String() {
			written.add("kind", call.err.kind)
		}
		return written, nil
	}
	if message, isModel := call.result.(value.Message); isModel {
		return writtenReply(call.Call, message), nil
	}
	if result, files := toolcall.SplitFiles(call.result); files != nil {
		paths, err := p.files.paths(files)
		written := pairs{{"attach", paths}}
		if text, hasText := result.(string); hasText {
			written.add("text", text)
		}
		return written, err
	}
	if isReserved(call.result) {
		return value.JSON(call.result), nil // a node reads that as it reads the data
	}
	return call.result, nil
}

func writtenReply(call engine.Call, m value.Message) any {
	if len(m.ToolCalls) > 0 {
		var written pairs
		written.add("content", m.Content)
		written.add("tool_calls", lists.Map(m.ToolCalls, func(c value.ToolCall) any {
			entries := pairs{{"name", c.Name}}
			entries.add("args", c.Args)
			return entries
		}))
		return written
	}
	parsed, _ := value.ParseJSON(m.Content)
	object, isObject := parsed.(map[string]any)
	if !isObject || !wantsObject(call) {
		return m.Content
	}
	only := outputShapeOf(call).only
	switch v := object[only].(type) {
	case string:
		if !strings.HasPrefix(strings.TrimSpace(v), "{") {
			return v
		}
	case bool, int, float64:
		return v
	}
	if _, hasField := object[only]; isReserved(object) || only != "" && !hasField {
		return m.Content
	}
	return object
}

// isReserved reports whether data would be taken for an error, files or a model's calls.
func isReserved(v any) bool {
	if list, isList := v.([]any); isList {
		return slices.ContainsFunc(list, isReserved)
	}
	entries, _ := v.(map[string]any)
	return entries["tool_calls"] != nil || len(entries) <= 2 && (entries["error"] != nil || entries["attach"] != nil)
}
