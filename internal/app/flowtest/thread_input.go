package flowtest

import (
	"slices"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lists"
)

// begin makes the turn that starts the current run.
func (p *player) begin() (input engine.Input, at time.Time, err error) {
	start := p.run.edits[len(p.run.edits)-1]
	p.turn = &playedTurn{begins: true, vars: map[string]any{}}
	for _, declared := range p.graph.Vars {
		if v, given := start.Vars[declared.Name]; given {
			p.turn.vars[declared.Name] = p.clean(v)
		}
	}
	var message value.Message
	inConversation := false
	if start.Input != nil {
		message.Content = *start.Input
		for _, c := range p.presentChanges(start.Changes) {
			if added, _ := c.Value.([]value.Message); c.Field == p.graph.Conversation && c.Op == engine.OpAppend && len(added) > 0 {
				last := added[len(added)-1]
				if message, inConversation = last, last.Role == value.RoleUser; !inConversation {
					message = value.Message{} // the user's is among those that were written
				}
			}
		}
	}
	if input, err = p.say(message.Content, message.Files); err == nil {
		input.Edits, err = p.edit(p.run.edits, inConversation)
	}
	return input, start.CreatedAt, err
}

// say adds a message to the turn.
func (p *player) say(text string, files []value.File) (engine.Input, error) {
	text = p.secrets.redactText(text)
	paths, err := p.files.paths(files)
	p.turn.input.add("message", text)
	p.turn.input.add("attach", paths)
	return engine.Input{Message: text, Attach: files}, err
}

// edit adds to the turn what it takes to make the changes of some checkpoints. With
// hasMessage, the last thing that they add to the conversation is the turn's message.
func (p *player) edit(entries []*engine.TranscriptEntry, hasMessage bool) (engine.Edits, error) {
	last := entries[len(entries)-1]
	var changes []engine.Change
	for _, e := range entries {
		changes = append(changes, p.presentChanges(e.Changes)...)
	}
	stored := map[string]any{}
	for name, v := range last.State {
		if field, found := p.presentField(name); found {
			stored[field.Name] = v
		}
	}
	edits := engine.Edits{Set: map[string]any{}, Writes: map[string]any{}}
	var set, written pairs
	for _, field := range p.graph.Fields {
		own := slices.DeleteFunc(slices.Clone(changes), func(c engine.Change) bool { return c.Field != field.Name })
		wanted, isStored := stored[field.Name]
		isReset := p.state == nil || field.PerRun && p.turn.begins
		if !isStored || len(own) == 0 && !isReset {
			continue
		}
		if len(own) == 1 && own[0].Op == engine.OpAppend && p.state != nil && !isReset {
			wanted = own[0].Value
		} else {
			own = nil
		}
		if messages, _ := wanted.([]value.Message); hasMessage && field.Name == p.graph.Conversation && len(messages) > 0 {
			if wanted = messages[:len(messages)-1]; own != nil && len(messages) == 1 {
				continue
			}
		}
		held := p.state[field.Name]
		if isReset {
			held = field.Start()
		}
		if own == nil && (!isReset || !field.Required) && value.JSON(p.clean(gist(wanted))) == value.JSON(asJSON(gist(held))) {
			continue
		}
		v, text, err := p.fieldValue(field, wanted)
		switch {
		case err != nil:
			return edits, err
		case checkValue(&field, v) != nil:
			p.notef("the test leaves out a value of state.%s, which no longer fits the flow", field.Name)
		case own != nil:
			edits.Writes[field.Name], written = v, append(written, pair{field.Name, text})
		default:
			edits.Set[field.Name], set = v, append(set, pair{field.Name, text})
		}
	}
	p.turn.input.add("set", set)
	p.turn.input.add("input", written)
	return edits, nil
}

// fieldValue returns a stored value for the engine, and as the test writes it.
func (p *player) fieldValue(field engine.Field, stored any) (v, written any, err error) {
	if files := field.Type.Files(stored); field.Type.IsFiles() && len(files) > 0 {
		paths, err := p.files.paths(files)
		if field.Type.File && err == nil {
			return stored, paths[0], nil
		}
		return stored, paths, err
	}
	messages, isMessages := stored.([]value.Message)
	if !isMessages {
		return p.clean(stored), p.clean(stored), nil
	}
	written = lists.Map(messages, func(m value.Message) any {
		if len(m.Files) > 0 {
			p.notef("the messages that the test puts in state.%s lack their files", field.Name)
		}
		entries := pairs{{"role", m.Role}}
		entries.add("content", p.clean(m.Content))
		entries.add("tool_calls", p.clean(m.ToolCalls))
		entries.add("tool_call_id", m.ToolCallID)
		entries.add("sources", m.Sources)
		return entries
	})
	return asJSON(written), written, nil
}
