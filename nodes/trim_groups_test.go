package nodes

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/graphrun/graphrun/engine/value"
)

func TestGroupsOfASpanAreThoseOfTheWholeConversation(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		messages := make([]value.Message, random.IntN(12))
		for i := range messages {
			switch id := strconv.Itoa(random.IntN(3)); random.IntN(3) {
			case 0:
				messages[i] = value.Message{Role: value.RoleAssistant, ToolCalls: []value.ToolCall{{ID: id}}}
			case 1:
				messages[i] = value.Message{Role: value.RoleTool, ToolCallID: id}
			}
		}
		span := messageRange{end: random.IntN(len(messages) + 1)}
		span.start = random.IntN(span.end + 1)
		if got, want := groupsWithin(messages, span), within(messageGroups(messages), span); !slices.Equal(got, want) {
			t.Fatalf("in %v of %+v: got %v, want %v", span, messages, got, want)
		}
	}
}
