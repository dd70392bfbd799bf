package model

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/toolcall"
)

// A flow can do anything to its history: trim it, edit it, add replies of its own
// or hand it to another provider. This file alone turns it into one that is accepted.

// historyRules are what a server demands of a history, beyond what all do.
type historyRules struct {
	turns          turnRule
	ids            idRule
	filesInResults bool // a tool's result may hold pictures and PDFs
}

type turnRule uint8

const (
	anyTurns            turnRule = iota
	alternating                  // the user speaks first, and nobody twice in a row
	strictlyAlternating          // and only the assistant follows a tool's result
)

type idRule uint8

const (
	anyIDs   idRule = iota // of up to maxID bytes
	plainIDs               // of letters, digits, _ and -
	shortIDs               // of exactly shortID letters and digits
)

const (
	maxID   = 40 // OpenAI's limit
	shortID = 9  // Mistral's length
)

// What is said for a side that must speak and has not.
const (
	beginText    = "Begin."
	continueText = "Continue."
	noReplyText  = "(no reply)"
	movedText    = "(These files belong to what came before.)"
)

// A history is the messages of a request.
type history struct {
	messages []value.Message
	// stable counts the first messages that the conversation's next request will
	// begin with too. They end at a user's message that is not stored as it is sent.
	stable int
}

// shape returns messages in a form that every server accepts:
//
//   - there is at most one system message, and it comes first;
//   - no other message is blank, and the assistant's is not the last;
//   - a user speaks at least once;
//   - each tool call has an id of its own, and its result right after it;
//   - only a user's message has files, and a tool's where they can be sent in it.
//
// It keeps all text and files, and its result for a history begins with that for the history's start.
func (r historyRules) shape(messages []value.Message, files attachments) history {
	var system []string
	h := history{messages: make([]value.Message, 0, len(messages)+2), stable: -1}
	var awaited []value.ToolCall
	taken := map[string]bool{}
	for _, m := range r.moveFiles(toolcall.Paired(messages), files) {
		switch {
		case m.Role == value.RoleTool:
			m.ToolCallID, awaited = awaited[0].ID, awaited[1:]
		case len(m.ToolCalls) > 0:
			m.ToolCalls = r.withOwnIDs(m.ToolCalls, taken)
			awaited = m.ToolCalls
		case isBlank(m.Content) && len(m.Files) == 0:
			continue
		case m.Role == value.RoleSystem:
			system = append(system, m.Content)
			continue
		}
		h.add(m, r.turns)
		if m.Role == value.RoleUser && m.ID == "" && h.stable < 0 {
			h.stable = len(h.messages) - 1
		}
	}
	if h.stable < 0 {
		h.stable = len(h.messages)
	}
	if h.lastRole() == value.RoleAssistant {
		h.say(value.RoleUser, continueText)
	}
	if !slices.ContainsFunc(h.messages, func(m value.Message) bool { return m.Role == value.RoleUser }) {
		h.prepend(value.RoleUser, beginText)
	}
	if system != nil {
		h.prepend(value.RoleSystem, strings.Join(system, "\n\n"))
	}
	return h
}

// moveFiles puts the files that a message cannot hold into a user's message after it, or after its round of tools.
func (r historyRules) moveFiles(paired []value.Message, files attachments) []value.Message {
	if files == nil {
		return paired
	}
	var result []value.Message
	var moved []value.File
	for i, m := range paired {
		var kept []value.File
		for _, file := range m.Files {
			switch {
			case m.Role == value.RoleUser, m.Role == value.RoleTool && (r.filesInResults || files.isText(file)):
				kept = append(kept, file)
			case m.Role == value.RoleTool:
				m.Content = strings.TrimLeft(fmt.Sprintf("%s\n(The file %q follows.)", m.Content, file.Name), "\n")
				fallthrough
			default:
				moved = append(moved, file)
			}
		}
		m.Files = kept
		result = append(result, m)
		if moved != nil && (i == len(paired)-1 || paired[i+1].Role != value.RoleTool) {
			// It has an id because it will be sent again.
			result, moved = append(result, value.Message{ID: "files", Role: value.RoleUser, Content: movedText, Files: moved}), nil
		}
	}
	return result
}

func (h *history) add(m value.Message, turns turnRule) {
	switch last := h.lastRole(); {
	case turns == anyTurns, m.Role == value.RoleTool:
	case last == "" && m.Role == value.RoleAssistant:
		h.say(value.RoleUser, beginText)
	case last == value.RoleTool && m.Role == value.RoleUser && turns == strictlyAlternating:
		h.say(value.RoleAssistant, noReplyText)
	case last != m.Role:
	case m.ProviderData != "":
		// The model was told this when it wrote the message, and its reasoning is valid only after the same.
		h.say(value.RoleUser, continueText)
	default:
		before := &h.messages[len(h.messages)-1]
		before.Content, before.ToolCalls = strings.TrimSuffix(before.Content+"\n\n"+m.Content, "\n\n"), m.ToolCalls
		before.Files = slices.Concat(before.Files, m.Files)
		return
	}
	h.messages = append(h.messages, m)
}

func (h *history) say(role, text string) {
	h.messages = append(h.messages, value.Message{Role: role, Content: text})
}

func (h *history) prepend(role, text string) {
	h.messages, h.stable = slices.Insert(h.messages, 0, value.Message{Role: role, Content: text}), h.stable+1
}

func (h *history) lastRole() string {
	if len(h.messages) == 0 {
		return ""
	}
	return h.messages[len(h.messages)-1].Role
}

// withOwnIDs keeps the ids that it can, since some models read meaning into theirs.
func (r historyRules) withOwnIDs(calls []value.ToolCall, taken map[string]bool) []value.ToolCall {
	calls = slices.Clone(calls)
	for i := range calls {
		id := calls[i].ID
		for taken[id] || !r.ids.allow(id) {
			sum := sha256.Sum256(fmt.Append(nil, id, len(taken)))
			id = hex.EncodeToString(sum[:])[:shortID]
		}
		calls[i].ID, taken[id] = id, true
	}
	return calls
}

func (r idRule) allow(id string) bool {
	const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	switch {
	case r == shortIDs:
		return len(id) == shortID && strings.Trim(id, alphanumeric) == ""
	case r == plainIDs && strings.Trim(id, alphanumeric+"_-") != "":
		return false
	default:
		return id != "" && len(id) <= maxID
	}
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }
