package nodes

import (
	"slices"

	"github.com/graphrun/graphrun/engine/value"
)

// A turn is what an agent has done since it began. Its steps ask the model and run the
// tools by turns, and each leaves a note, from which the next step rebuilds the turn.
type turn struct {
	steps    int
	prompt   string          // as it read when the turn began
	inPlace  bool            // its messages are only in the conversation, and not in the notes
	messages []value.Message // those of the notes
	calling  string          // the id of the model's latest message
}

// The keys of a note. They are the stored format.
const (
	notePrompt   = "prompt"
	noteCalling  = "calling"
	noteMessages = "messages"
)

// note returns the note of a step that has made messages.
func (t *turn) note(messages []value.Message) map[string]any {
	note := map[string]any{noteCalling: t.calling}
	if t.steps == 0 && t.prompt != "" {
		note[notePrompt] = t.prompt
	}
	if !t.inPlace {
		note[noteMessages] = messages
	}
	return note
}

func (t *turn) add(stored any) {
	note := entriesOf(stored)
	made, hasMessages := note[noteMessages].([]value.Message)
	if t.steps == 0 {
		t.prompt, t.inPlace = value.Text(note[notePrompt]), !hasMessages
	}
	t.steps, t.calling = t.steps+1, value.Text(note[noteCalling])
	for _, m := range made {
		if last := len(t.messages) - 1; m.Role == value.RoleAssistant && last >= 0 && t.messages[last].ID == m.ID {
			t.messages[last] = m // its calls were edited
		} else {
			t.messages = append(t.messages, m)
		}
	}
}

// without leaves the turn's messages out of a conversation, since they are sent after the prompt.
func (t *turn) without(conversation []value.Message) []value.Message {
	if len(t.messages) == 0 {
		return conversation
	}
	inTurn := false
	return slices.DeleteFunc(slices.Clone(conversation), func(m value.Message) bool {
		if m.Role != value.RoleTool {
			inTurn = holdsMessage(t.messages, m.ID)
		}
		return inTurn
	})
}

func holdsMessage(messages []value.Message, id string) bool {
	return id != "" && slices.ContainsFunc(messages, func(m value.Message) bool { return m.ID == id })
}
