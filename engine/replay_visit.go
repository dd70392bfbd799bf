package engine

import (
	"slices"
	"time"

	"github.com/graphrun/graphrun/engine/value"
)

// A visit is one node's part of a stored step, and what the old version made of it.
type visit struct {
	NodeRun     // as stored, with the old version's names
	node        *Node
	at          time.Time
	answer      *Answer  // the step's latest
	heard       []string // the step's answers that no intercept of the old version matches
	fingerprint string
	work        *work
	exact       bool                       // work is just what is stored
	calls       map[callSlot][]*playedCall // those of work that the new version has yet to make
	bases       map[string]any             // see baseOf
	values      map[string]any             // the state after the step, if the versions declare it differently
}

// answers returns what the person said to the node. Without a conversation only the step's last answer is stored.
func (v *visit) answers() []value.Message {
	said := slices.DeleteFunc(v.messages(), func(m value.Message) bool { return m.Role != value.RoleUser || m.Author != "" })
	if len(said) == 0 {
		return []value.Message{{Content: v.answer.Text, CreatedAt: v.answer.At}}
	}
	return said
}

// messages returns those that the node added to a field, or else kept for its next step.
func (v *visit) messages() (messages []value.Message) {
	for _, c := range v.Changes {
		if added, _ := c.Value.([]value.Message); c.Op == OpAppend {
			messages = append(messages, added...)
		}
	}
	note, _ := v.note.(map[string]any)
	for _, entry := range note {
		if kept, _ := entry.([]value.Message); messages == nil {
			messages = slices.Clone(kept)
		}
	}
	return messages
}

// shareUsage divides the node's usage among its calls of models, if no trace has each one's. Those
// that the replay can see then stand for the later ones too.
func (v *visit) shareUsage() {
	calls := slices.DeleteFunc(slices.Clone(v.work.calls), func(c *playedCall) bool { return c.Kind != ModelCall })
	left := v.Usage
	for i, c := range calls {
		if n := len(calls) - i; c.outcome != nil && c.outcome.usage != (Usage{}) {
			c.usage = c.outcome.usage
		} else {
			c.usage = Usage{Calls: left.Calls / n, InputTokens: max(left.InputTokens, 0) / n, OutputTokens: max(left.OutputTokens, 0) / n}
		}
		left.subtract(c.usage)
	}
}

// takeCall prefers an equal call, since the new version may leave out some of those before it.
func (v *visit) takeCall(c *playedCall) *playedCall {
	queue := v.calls[c.slot]
	if len(queue) > 1 && c.Kind != ModelCall {
		if at := slices.IndexFunc(queue, c.asks); at > 0 {
			found := queue[at]
			v.calls[c.slot] = slices.Delete(queue, at, at+1)
			return found
		}
	}
	return shift(v.calls, c.slot)
}

// effectLeft returns a call of a tool or a write to memory that only the old version has made, or nil.
func (v *visit) effectLeft() *playedCall {
	for _, c := range v.work.calls {
		if !c.Pure && (c.Kind == ToolCall || c.Kind == MemoryWrite) && !c.isMatched {
			return c
		}
	}
	return nil
}
