package flowtest

import (
	"cmp"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lists"
)

// compare uses up a node's visit, and checks that the node did the same again.
func (p *player) compare(played *engine.NodeRun) {
	name, v := played.Name, p.visitOf(played.Name)
	if v != nil {
		p.run.visits[name] = p.run.visits[name][1:]
	}
	if v == nil || v.Name == "" || v.Skipped != played.Skipped {
		p.notef(otherRoute)
		return
	}
	if v.step.edits != nil {
		_ = p.halt(errEdited)
	}
	if len(v.step.tries) > 0 {
		p.notef("the thread's run failed before %s had finished, and the test's does not", name)
	}
	if v.step.input != nil && !v.step.asked {
		p.notef("the test does not reach a question that the user answered in the thread; one in a flow that is a tool needs --trace")
	}
	if v.traced == nil && v.answered < v.Usage.Calls {
		p.notef("the test leaves out some model calls of %s, since only --trace keeps them all", name)
	}
	for _, field := range p.graph.Fields {
		switch {
		case value.JSON(p.clean(gistOfChanges(v.Changes, field.Name))) == value.JSON(asJSON(gistOfChanges(played.Changes, field.Name))):
		case v.inferred[field.Name]:
			_ = p.halt(needsTrace(name, "its answers cannot be told from what it wrote to state."+field.Name))
		case field.Type.Kind == value.Memories:
			p.notef("%s finds other memories than it did in the thread, since a test begins with none", name)
		case field.Type.Kind == value.Documents:
			p.notef("%s finds other passages than it did in the thread; a test searches today's documents, by keyword", name)
		case len(v.results) > 0:
			p.notef("a tool of %s gives another result than it did in the thread; a test begins with an empty memory, and searches by keyword", name)
		default:
			p.notef("%s writes something else to state.%s than it did in the thread", name, field.Name)
		}
	}
}

// gist returns a value without the ids, times and scores that differ from run to run.
func gist(v any) any {
	switch records := v.(type) {
	case []value.Message:
		return lists.Map(records, func(m value.Message) any {
			return []any{m.Role, m.Content, lists.Map(m.ToolCalls, func(c value.ToolCall) any { return []any{c.Name, c.Args} })}
		})
	case []value.Document:
		return lists.Map(records, func(d value.Document) any { return pairs{{"source", d.Source}} })
	case []value.Memory:
		return lists.Map(records, func(m value.Memory) any {
			if m.Text == "" {
				return pairs{{"value", m.Value}}
			}
			return pairs{{"text", m.Text}}
		})
	}
	return v
}

func gistOfChanges(changes []engine.Change, field string) (list []any) {
	for _, c := range changes {
		if ids, _ := c.Value.([]any); c.Field == field && c.Op == engine.OpRemove {
			list = append(list, len(ids))
		} else if c.Field == field {
			list = append(list, gist(c.Value))
		}
	}
	return list
}

// expectations returns what the latest turn did, as far as that is worth a line of a test.
func (p *player) expectations() (expect pairs) {
	const longestValue = 1000 // bytes; a list that grows would else be repeated in every turn
	r := p.result
	questions := lists.Map(r.Questions, func(q engine.Question) string { return q.Text })
	add := func(to *pairs, key string, v any) {
		// The flow itself may hold a secret, and a stand-in is nothing to expect.
		if text := value.JSON(asJSON(v)); text == value.JSON(p.clean(v)) && !strings.Contains(text, standIn) {
			*to = append(*to, pair{key, v})
		}
	}
	expect = pairs{{"status", string(r.Status)}}
	expect.add("path", r.Path)
	if reply := strings.TrimSpace(r.Reply); reply != "" && reply != strings.Join(questions, "\n\n") {
		add(&expect, "reply", reply)
	}
	if r.Failure != nil {
		add(&expect, "error", cmp.Or(withoutPlace(r.Failure.Message), r.Failure.Error()))
	}
	if len(questions) > 0 {
		add(&expect, "questions", questions)
	}
	var state pairs
	for _, field := range p.graph.Fields {
		if field.Type.Kind == value.Messages || field.Type.HoldsFiles() {
			continue
		}
		now := gist(r.State[field.Name])
		if text := value.JSON(now); len(text) <= longestValue && text != value.JSON(gist(p.given[field.Name])) {
			add(&state, field.Name, now)
		}
	}
	expect.add("state", state)
	return expect
}

// withoutPlace cuts a message after the last FILE:LINE:COLUMN in it, which
// changes with every edit of the flow, and with the working folder.
func withoutPlace(message string) string {
	if at := max(strings.LastIndex(message, ".yaml:"), strings.LastIndex(message, ".yml:")); at >= 0 {
		_, message, _ = strings.Cut(message[at:], " ")
	}
	return message
}
