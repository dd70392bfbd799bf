package dsl

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/promptdiff"
	"github.com/graphrun/graphrun/internal/lang/check"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/text/phrase"
)

// findings returns a warning for each group.
func (r *replayer) findings() (list diag.List) {
	for key, g := range r.groups {
		d := Diagnostic{Pos: key.pos, Severity: diag.Warning, Code: key.code, Threads: slices.Sorted(slices.Values(g.threads))}
		d.Message = phrase.Some(d.Threads, "thread") + " would " + key.what
		switch {
		case key.code == codePromptChanged:
			d.Message += fmt.Sprintf("; asking again would take %s, and about %d tokens in and %d out",
				phrase.Count(g.usage.Calls, "call"), g.usage.InputTokens, g.usage.OutputTokens)
		case g.assumed > 0:
			d.Message += ", if the changed prompts got the same answers"
		}
		if g.needs != nil {
			d.Message += "; the replay stops at " + strings.Join(slices.Compact(slices.Sorted(slices.Values(g.needs))), " or ") + ", which needs a new call or answer"
		}
		e := example{Difference: g.example, pair: g.pair, pos: key.pos}
		e.write(d.Threads[0], r.HideValues)
		d.Pos, d.Example = e.pos, strings.TrimSuffix(e.text.String(), "\n")
		list = append(list, d)
	}
	list = r.plain.after.finishWithSubflows(list)
	check.Redact(list)
	return list
}

func (c *compiler) finishWithSubflows(list diag.List) diag.List {
	for _, subflow := range c.subflows {
		list = subflow.finishWithSubflows(list)
	}
	return c.finish(list)
}

// An example shows a difference, and finds the line of the flow that causes it.
type example struct {
	*engine.Difference
	pair    *versionPair
	text    strings.Builder
	pos     diag.Pos
	isExact bool // pos is the line that has changed
}

func (e *example) write(thread string, hideValues bool) {
	if e.Err != nil && !hideValues {
		fmt.Fprintf(&e.text, "in %s: %v", thread, e.Err)
	}
	if e.Before == nil || e.After == nil {
		return
	}
	e.compareSources()
	var shown string
	if e.After.Kind != engine.ModelCall || e.Before.Kind != engine.ModelCall {
		shown = e.compareBodies(hideValues)
	} else if change := promptdiff.Of(&e.Before.Request, &e.After.Request); e.Kind == engine.PromptChanged {
		e.text.WriteString(change.Settings())
		if e.Before.Name == e.After.Name && e.Before.Reaches != e.After.Reaches {
			e.text.WriteString("the model's entry, or that of an MCP server, has changed\n")
		}
		if !hideValues {
			shown = change.Messages()
		} else if e.text.Len() == 0 {
			shown = change.Outline()
		}
	}
	if shown != "" {
		e.text.WriteString("in " + thread + ", " + shown)
	}
}

func (e *example) compareBodies(hideValues bool) string {
	before, _ := e.Before.Body.(map[string]any)
	after, _ := e.After.Body.(map[string]any)
	if !hideValues {
		return promptdiff.Lines("request", value.JSON(e.Before.Body), value.JSON(e.After.Body))
	}
	all := maps.Collect(maps.All(before))
	maps.Copy(all, after)
	changed := slices.DeleteFunc(sortedKeys(all), func(key string) bool { return value.JSON(before[key]) == value.JSON(after[key]) })
	if len(changed) == 0 {
		return ""
	}
	return "the request differs in " + strings.Join(changed, ", ")
}

// compareSources shows the node's options that have changed, as they are written, and the vars that they read.
// No value of a run is in those.
func (e *example) compareSources() {
	old, next := e.pair.flows[e.Before.Graph], e.pair.flows[e.After.Graph]
	before, after := old.options(old.nodes[e.Before.Node].index), next.options(next.nodes[e.After.Node].index)
	isShown := map[string]bool{}
	for _, option := range next.decls[next.nodes[e.After.Node].index].spec.Options {
		was, is := before.value(option.Name), after.value(option.Name)
		isSetting := slices.Contains([]string{"model", "temperature", "max_tokens", "tool_choice", "tools", "handoffs"}, option.Name)
		if shown := e.compare(option.Name, was, is); !isSetting || e.Kind != engine.PromptChanged { // else the requests show it
			e.text.WriteString(shown)
		}
		if is == nil {
			continue
		}
		for _, read := range readsUnder(next.scope, is) {
			if read.Root == "vars" && !isShown[read.Field] {
				isShown[read.Field] = true
				e.text.WriteString(e.compare("vars."+read.Field, old.declared["vars"].Get(read.Field), next.declared["vars"].Get(read.Field)))
			}
		}
	}
	// A definition may hold a secret, so it is only pointed at.
	if entry := next.compiler.tools.entries[next.entryOf(e.After.Name)]; e.After.Kind == engine.ToolCall && entry != nil {
		e.pointAtEntry("tools", entry.name, old, next)
	} else if e.After.Kind != engine.ModelCall {
		e.pointAtEntry("knowledge", e.After.Name, old, next)
	}
}

func (e *example) pointAtEntry(key, name string, old, next *flowTraits) {
	if is := next.declared[key].Get(name); is != nil && !e.isExact && sourceText(is) != sourceText(old.declared[key].Get(name)) {
		e.pos = next.declared[key].Key(name).Pos
	}
}

// compare points the finding at the first value that differs.
func (e *example) compare(name string, was, is *syntax.Node) string {
	before, after := sourceText(was), sourceText(is)
	if before != after && is != nil && !e.isExact {
		if e.pos, e.isExact = is.Pos, true; is.IsScalar() && after != "" {
			at := min(promptdiff.FirstDifference(after, before), len(strings.TrimRight(after, "\n")))
			e.pos = is.Span(strings.LastIndexAny(after[:at], " \n")+1, 1)
		}
	}
	return promptdiff.Lines(name, before, after)
}

func sourceText(n *syntax.Node) string {
	switch {
	case n == nil:
		return ""
	case n.IsScalar():
		return n.Text
	default:
		return value.JSON(n.Value())
	}
}
