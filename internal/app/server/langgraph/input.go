package langgraph

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/app/server/messages"
	"github.com/graphrun/graphrun/internal/app/server/web"
)

// writesOf turns what a client gave for the state into what the engine takes.
func writesOf(graph *engine.Graph, place string, given object) (object, error) {
	writes := maps.Clone(given)
	for name, v := range given {
		switch field, declared := graph.Field(name); {
		case !declared && name == "context": // Agent Chat UI adds it
			delete(writes, name)
		case field.Type.Kind == value.Messages:
			list, err := messages.Read(v)
			if err != nil {
				return nil, web.Invalidf("%s.%s%v", place, name, err)
			}
			writes[name] = list
		}
	}
	return writes, nil
}

const messagesKey = "messages"

// takeMessage moves a run's message out of its input. Clients can only send it
// as messages, even to a flow that has no such field.
func takeMessage(input object) (string, error) {
	list, err := messages.Read(input[messagesKey])
	if err != nil {
		return "", web.Invalidf("input.messages%v", err)
	}
	if delete(input, messagesKey); len(list) == 0 {
		return "", nil
	}
	m, err := value.ToMessage(list[0])
	if err != nil || len(list) > 1 || m.Role != value.RoleUser {
		return "", web.Invalidf("input.messages: the flow has no such field, so it takes only one message, from the user")
	}
	return m.Content, nil
}

// A checkpointRef is a checkpoint's id, or an object or config that holds it.
type checkpointRef string

func (c *checkpointRef) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return json.Unmarshal(data, (*string)(c))
	}
	return web.Fields{"checkpoint_id": c, "configurable": c, web.OtherKeys: nil}.Read("", data)
}

// A stringList is a JSON list of strings, or one string.
type stringList []string

func (w *stringList) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	return json.Unmarshal(data, (*[]string)(w))
}
