package nodes

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/toolcall"
)

// sketch makes a conversation from ids whose first letter tells what they are:
// system, user, assistant, quoted (an answer with sources), call, or result of
// the call with the same digit. c12 makes two calls.
func sketch(ids string) []value.Message {
	roles := map[byte]string{'s': value.RoleSystem, 'u': value.RoleUser, 'r': value.RoleTool}
	var messages []value.Message
	for id := range strings.FieldsSeq(ids) {
		m := value.Message{ID: id, Role: value.RoleAssistant, Content: id}
		if role, ok := roles[id[0]]; ok {
			m.Role = role
		}
		switch id[0] {
		case 'q':
			m.Sources = []string{"faq.md"}
		case 'c':
			for _, digit := range id[1:] {
				m.ToolCalls = append(m.ToolCalls, value.ToolCall{ID: string(digit), Name: "search"})
			}
		case 'r':
			m.ToolCallID = id[1:]
		}
		messages = append(messages, m)
	}
	return messages
}

func sketchOf(messages []value.Message) string {
	ids := make([]string, len(messages))
	for i, m := range messages {
		ids[i] = m.ID
	}
	return strings.Join(ids, " ")
}

func citedOrCall(m value.Message) bool { return len(m.Sources)+len(m.ToolCalls) > 0 }

func TestTrimKeepsWhatFits(t *testing.T) {
	user, assistant := []string{value.RoleUser}, []string{value.RoleAssistant}
	for _, c := range []struct {
		name, messages string
		rule           trimRule
		want           string
	}{
		{"nothing", "", trimRule{limit: 3, keepSystem: true}, ""},
		{"the newest", "u1 a1 u2 a2", trimRule{limit: 3}, "a1 u2 a2"},
		{"the oldest", "u1 a1 u2 a2", trimRule{limit: 3, fromStart: true}, "u1 a1 u2"},
		{"the system message counts", "s u1 a1 u2", trimRule{limit: 2, keepSystem: true}, "s u2"},
		{"the system message over the limit", "s u1", trimRule{keepSystem: true}, "s"},
		{"no system message", "s u1 a1", trimRule{limit: 2}, "u1 a1"},
		{"start_on", "u1 a1 u2 a2", trimRule{limit: 3, startOn: user}, "u2 a2"},
		{"end_on comes before the limit", "u1 a1 u2 a2", trimRule{limit: 2, endOn: user}, "a1 u2"},
		{"all that fits", "s u1 c1 r1 a1", trimRule{limit: 5}, "s u1 c1 r1 a1"},
		{"a limit of zero", "u1 a1", trimRule{}, ""},
		{"only a system message at the head is kept", "u1 s a1 u2", trimRule{limit: 2, keepSystem: true}, "a1 u2"},
		{"from the start the system message is not special", "s u1", trimRule{fromStart: true, keepSystem: true}, ""},
		{"start_on spares the system message", "s u1 a1 u2 a2", trimRule{limit: 4, keepSystem: true, startOn: user}, "s u2 a2"},
		{"start_on takes any of its roles", "u1 s a1 u2", trimRule{limit: 3, startOn: []string{value.RoleUser, value.RoleAssistant}}, "a1 u2"},
		{"start_on finds nothing", "u1 a1 a2", trimRule{limit: 2, startOn: user}, ""},
		{"end_on finds nothing, not even for the system message", "s u1", trimRule{limit: 9, keepSystem: true, endOn: assistant}, ""},
		{"from the start end_on comes after the limit", "u1 a1 u2 a2", trimRule{limit: 3, fromStart: true, endOn: assistant}, "u1 a1"},
		{"start_on with end_on", "u1 a1 u2 a2 u3", trimRule{limit: 3, startOn: user, endOn: assistant}, "u2 a2"},
		{"characters are code points", "u茶 a绿茶 u好", trimRule{limit: 5, cost: countChars}, "a绿茶 u好"},
		{"nothing older than a message that does not fit", "u1 a-very-long u2", trimRule{limit: 6, cost: countChars}, "u2"},
		{"the system message's characters count", "s-long u1 a1", trimRule{limit: 9, cost: countChars, keepSystem: true}, "s-long a1"},
		{"all results of one message go with it", "u1 c12 r1 r2 a1", trimRule{limit: 3}, "a1"},
		{"all results of one message stay with it", "u1 c12 r1 r2 a1", trimRule{limit: 4}, "c12 r1 r2 a1"},
		{"a result goes with its call", "u1 c1 r1 a1", trimRule{limit: 2}, "a1"},
		{"a call goes with its result", "u1 c1 r1 a1", trimRule{limit: 2, fromStart: true}, "u1"},
		{"end_on splits no call", "u1 a1 u2 c1 r1", trimRule{limit: 9, endOn: assistant}, "u1 a1"},
		{"a late result", "u1 c1 u2 r1 a1", trimRule{limit: 3}, "a1"},
		{"a call that waits for its result", "u1 a1 u2 c1", trimRule{limit: 2}, "u2 c1"},
		{"call ids used again", "c1 r1 u2 c1 r1", trimRule{limit: 3}, "u2 c1 r1"},
		{"preferred over small talk", "u1 q1 u2 c1 r1 a2 u3 a3 u4 a4", trimRule{limit: 6, preferred: citedOrCall}, "q1 c1 r1 a3 u4 a4"},
		{"the latest exchange over the preferred", "q1 q2 q3 u4 a4", trimRule{limit: 3, preferred: citedOrCall}, "q3 u4 a4"},
		{"a preferred answer brings its question", "u1 q1 u2 a2 u3", trimRule{limit: 3, startOn: user, preferred: citedOrCall}, "u1 q1 u3"},
		{"a preferred call that is too long", "q1 c1 r1 a1 u2", trimRule{limit: 2, preferred: citedOrCall}, "q1 u2"},
		{"preferred from the start", "u1 a1 u2 q2 u3", trimRule{limit: 3, fromStart: true, preferred: citedOrCall}, "u1 a1 q2"},
	} {
		if c.rule.cost == nil {
			c.rule.cost = countAsOne
		}
		messages := sketch(c.messages)
		if kept, _ := partition(messages, c.rule.choose(messages)); sketchOf(kept) != c.want {
			t.Errorf("%s: kept %q, want %q", c.name, sketchOf(kept), c.want)
		}
	}
}

func TestAModelIsSentTheQuestionEvenIfNothingFits(t *testing.T) {
	rule := trimRule{limit: 2, cost: countAsOne, keepSystem: true}
	if got, want := sketchOf(rule.shorten(sketch("s u1 a1 u2 c1 r1"))), "s u2 c1 r1"; got != want {
		t.Errorf("sent %q, want %q", got, want)
	}
}

func TestRolesMayBeAliases(t *testing.T) {
	if got, want := rolesOf([]any{"human", "ai", "tool"}), []string{"user", "assistant", "tool"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTrimAgreesWithLangChain(t *testing.T) {
	folder := os.Getenv("GRAPHRUN_TEST_DATA")
	if folder == "" {
		t.Skip("GRAPHRUN_TEST_DATA is not set")
	}
	data, err := os.ReadFile(filepath.Join(folder, "semantics", "trim.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	for i, line := range slices.Collect(strings.Lines(string(data))) {
		var c struct {
			Messages       []value.Message
			Unit, Strategy string
			Max            int
			IncludeSystem  bool     `json:"include_system"`
			StartOn        []string `json:"start_on"`
			EndOn          []string `json:"end_on"`
			Kept           []string
			Orphans        bool
			OverBudget     bool `json:"over_budget"`
		}
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			t.Fatal(err)
		}
		rule := trimRule{
			limit: c.Max, cost: map[string]func(value.Message) int{"messages": countAsOne, "chars": countChars}[c.Unit],
			fromStart: c.Strategy == "first", keepSystem: c.IncludeSystem, startOn: c.StartOn, endOn: c.EndOn,
		}
		stays := rule.choose(c.Messages)
		kept, _ := partition(c.Messages, stays)
		if want := strings.Join(c.Kept, " "); !c.Orphans && sketchOf(kept) != want {
			t.Errorf("line %d: kept %q, want %q", i+1, sketchOf(kept), want)
		}
		total, results := 0, 0
		for _, m := range kept {
			total += rule.cost(m)
			if m.Role == value.RoleTool {
				results++
			}
		}
		if total > c.Max && !c.OverBudget {
			t.Errorf("line %d: kept %d %s, over the limit of %d", i+1, total, c.Unit, c.Max)
		}
		if results != len(toolcall.Results(kept)) {
			t.Errorf("line %d: %q has a result without its call", i+1, sketchOf(kept))
		}
		for call, result := range toolcall.Results(c.Messages) {
			if stays[call.Message] != stays[result] {
				t.Errorf("line %d: call %s is split from its result", i+1, call.ID)
			}
		}
	}
}
