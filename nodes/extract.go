package nodes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/search/memory"
)

func extractSpec() Spec {
	return Spec{
		Type:    "extract-memory",
		Summary: "Writes long-term memory from what the user said in this run.",
		Description: "It takes one or more of `rules`, `kinds`, `profile` and `turns`. " +
			"It learns only from what the person sent, never from text that a node wrote to the conversation. " +
			"A fact that is already stored only has its time updated, and one that is replaced stays in its key's history.\n\n" +
			"`kinds` and `profile` share one call to the model, which answers with one object: " +
			"`{\"add\": [{kind, text}], \"update\": [{key, text}], \"delete\": [key]}` for `kinds`, and a key for each field of `profile`. " +
			"Any key may be left out. The answer is applied all or nothing; other kinds, and keys that the model was not shown, are dropped.",
		Options: []Option{
			{Name: "rules", Kind: Group, Many: true, Description: "Patterns that need no model. Each match gives a record.", Options: []Option{
				{
					Name: "match", Kind: Constant, Type: stringType, Required: true,
					Description: "A regular expression, in Go's syntax. The other options see its named groups as `match.NAME`.",
				},
				{Name: "text", Kind: Text, Description: "What to remember; by default all that matched. An empty text stores nothing."},
				{Name: "kind", Kind: Text, Description: "By default `fact`."},
				{Name: "key", Kind: Text, Description: keyDescription},
			}},
			{Name: "kinds", Kind: Constant, Description: "The kinds of fact for the model to find: a list of names, or names with descriptions."},
			{Name: "profile", Kind: Declarations, Description: "Typed fields for the model to fill, each stored under its name. Null or empty never overwrites."},
			{Name: "turns", Kind: Constant, Type: boolType, Description: "Keeps the run's messages word for word, as records of kind `turn`."},
			namespaceOption,
			ttlOption,
			messagesOption(ReadField),
			modelOption,
			{Name: "context", Kind: Setting, Type: intType, Min: new(0.0), Default: 3, Description: "How many recent messages the model sees. It always sees what the user said in this run."},
			{Name: "instructions", Kind: Text, Description: "Added to the model's instructions."},
		},
		Category:   engine.CategoryRetrieval,
		InRequests: []string{"rules", "kinds", "profile", "turns", "namespace", "messages", "model", "context", "instructions"},
		Example: `version: 1
state:
  messages: messages
nodes:
  remember:
    type: extract-memory
    rules:
      - match: (?i)\bcall me (?P<name>\pL+)
        key: name
        text: Goes by ${match.name}
    kinds:
      location: Where the user lives or works.
      preference: What they like or avoid.
edges:
  - from: START
    to: remember
`,
		Build: buildExtract,
	}
}

type extractNode struct {
	namespace    Template
	ttl          time.Duration
	conversation Field
	rules        []memoryRule
	turns        bool
	extractor    *extractor // nil if no model is needed
}

func buildExtract(b Builder) engine.Action {
	n := &extractNode{ttl: b.Duration("ttl"), rules: buildRules(b)}
	n.turns, _ = b.Constant("turns").(bool)
	n.namespace = b.Namespace("namespace", MemoryUse{Writes: true, Facts: b.Has("rules") || b.Has("kinds") || b.Has("profile"), Turns: n.turns})
	if b.Has("messages") {
		n.conversation = b.Field("messages")
	} else {
		n.conversation = b.Conversation()
	}
	if b.Has("kinds") || b.Has("profile") {
		n.extractor = buildExtractor(b)
	} else if !b.Has("rules") && !b.Has("turns") {
		b.Errorf("", "missing-option", "extract-memory needs one or more of rules, kinds, profile and turns")
	}
	return n.run
}

func (n *extractNode) run(ctx context.Context, task *engine.Task) error {
	mem, err := openMemory(task, n.namespace)
	if err != nil {
		return err
	}
	spoken := n.runDialogue(task)
	all := slices.DeleteFunc(slices.Clone(spoken), func(m value.Message) bool { return !isFromUser(m) })
	said, err := mem.notYetExtracted(ctx, all)
	if err != nil {
		return err
	}
	changes, err := applyRules(task, n.rules, said)
	if err != nil {
		return err
	}
	ruled := len(changes) > 0
	if n.turns {
		for _, m := range spoken {
			changes = append(changes, memory.Change{
				Kind: memory.KindTurn, Text: m.Content, Value: memory.TurnValue(m.Role), At: m.CreatedAt, Message: m.ID,
			})
		}
	}
	if n.extractor != nil && len(said) > 0 {
		// These go first, so that the model sees them and its failure does not lose them.
		if _, err = mem.apply(ctx, n.ttl, changes...); err != nil {
			return err
		}
		if changes, err = n.extractor.extract(ctx, mem, n.conversation.messages(task), said); err != nil {
			return err
		}
		for i := range changes {
			changes[i].At = sentAt(task, said[len(said)-1])
		}
	}
	// Mark the messages as extracted. Most runs have only one, and if that gave nothing the write is saved.
	if ruled || len(changes) > 0 || len(all) > 1 {
		for _, m := range said {
			changes = append(changes, memory.Change{Op: memory.Learnt, Message: m.ID})
		}
	}
	_, err = mem.apply(ctx, n.ttl, changes...)
	return err
}

// runDialogue returns what the user and the assistant said in this run. The run's
// input is added if the conversation lacks it, as it often does in a subflow.
func (n *extractNode) runDialogue(task *engine.Task) []value.Message {
	added := task.Added(n.conversation.Name)
	spoken := dialogue(added)
	input := value.Message{ID: "input " + task.Input(), Role: value.RoleUser, Content: task.Input()}
	switch {
	case strings.TrimSpace(input.Content) == "":
	case slices.ContainsFunc(added, func(m value.Message) bool { return m.Author == value.Edited }):
		// The flow edited the message, and the raw input would bring back what it masked.
	case !slices.ContainsFunc(spoken, isFromUser):
		if len(spoken) > 0 {
			input.CreatedAt = spoken[0].CreatedAt
		}
		return slices.Insert(spoken, 0, input)
	case n.conversation.Name == "" && !slices.ContainsFunc(spoken, func(m value.Message) bool { return m.Content == input.Content }):
		return append(spoken, input)
	}
	return spoken
}

// dialogue returns the messages in which the person or the assistant says something.
func dialogue(messages []value.Message) []value.Message {
	return slices.DeleteFunc(slices.Clone(messages), func(m value.Message) bool { return !isSpoken(m) })
}

func isSpoken(m value.Message) bool {
	return (isFromUser(m) && m.Author == "" || m.Role == value.RoleAssistant) && strings.TrimSpace(m.Content) != ""
}

// sentAt returns when a message was sent. After a long wait, or in an imported
// transcript, that is not the time of the step.
func sentAt(env Env, m value.Message) time.Time {
	if now := env.Now(); m.CreatedAt.IsZero() || m.CreatedAt.After(now) {
		return now
	}
	return m.CreatedAt.In(env.Now().Location())
}

func isFromUser(m value.Message) bool { return m.Role == value.RoleUser }

type memoryRule struct {
	pattern         *regexp.Regexp
	names           []string // of its groups
	text, kind, key Template
}

func buildRules(b Builder) []memoryRule {
	var rules []memoryRule
	for _, group := range b.Groups("rules") {
		source, _ := group.Constant("match").(string)
		pattern, names, err := compilePattern(source)
		match := value.MapOf(stringType) // a faulty pattern should not make its groups faulty too
		if err != nil {
			group.Errorf("match", "invalid-regexp", "%s", explainRegexp(source, err))
		} else {
			match = matchType(names)
		}
		if strings.Contains(source, "\b") {
			group.Errorf("match", "invalid-regexp", `between double quotes, \b is a backspace and no word boundary; use single quotes`)
		}
		scoped := group.With("match", match)
		rules = append(rules, memoryRule{pattern, names, scoped.Template("text"), scoped.Template("kind"), scoped.Template("key")})
	}
	return rules
}

// compilePattern also returns the names of the groups. Like a flow's other names they
// may be in any script, so those that regexp refuses are replaced while compiling.
func compilePattern(source string) (*regexp.Regexp, []string, error) {
	written := map[string]string{}
	for {
		pattern, err := regexp.Compile(source)
		if err == nil {
			return pattern, lists.Map(pattern.SubexpNames(), func(name string) string { return cmp.Or(written[name], name) }), nil
		}
		refusal, _ := errors.AsType[*syntax.Error](err)
		if refusal == nil || refusal.Code != syntax.ErrInvalidNamedCapture {
			return nil, nil, err
		}
		_, name, _ := strings.Cut(refusal.Expr, "<")
		name, closed := strings.CutSuffix(name, ">")
		if !closed || name == "" || strings.ContainsFunc(name, func(r rune) bool { return r != '_' && !unicode.In(r, unicode.L, unicode.M, unicode.N) }) {
			return nil, nil, err
		}
		standIn := fmt.Sprintf("_%x", name)
		written[standIn], source = name, strings.ReplaceAll(source, refusal.Expr, "(?P<"+standIn+">")
	}
}

func explainRegexp(source string, err error) string {
	message := "match is not a regular expression: " + strings.TrimPrefix(err.Error(), "error parsing regexp: ")
	for _, opening := range [...]string{"(?=", "(?!", "(?<=", "(?<!"} {
		if strings.Contains(source, opening) {
			return message + "; Go's syntax has no lookahead or lookbehind"
		}
	}
	return message
}

func matchType(names []string) value.Type {
	t := value.Type{Kind: value.Object}
	for _, name := range names {
		if _, declared := t.Field(name); name != "" && !declared {
			t.Fields = append(t.Fields, value.Field{Name: name, Type: stringType})
		}
	}
	return t
}

// applyRules returns a change for each match, in the order in which things were
// said. Of those with one key only the last counts.
func applyRules(env Env, rules []memoryRule, said []value.Message) ([]memory.Change, error) {
	type match struct {
		rule   *memoryRule
		places []int
	}
	var changes []memory.Change
	for _, message := range said {
		var matches []match
		for i := range rules {
			for _, places := range rules[i].pattern.FindAllStringSubmatchIndex(message.Content, -1) {
				matches = append(matches, match{&rules[i], places})
			}
		}
		slices.SortStableFunc(matches, func(a, b match) int { return a.places[0] - b.places[0] })
		for _, m := range matches {
			change, err := m.rule.change(atTime{env, sentAt(env, message)}, message.Content, m.places)
			if err != nil {
				return nil, err
			}
			if change.Text == "" {
				continue
			}
			if change.Key != "" {
				changes = slices.DeleteFunc(changes, func(c memory.Change) bool { return c.Key == change.Key })
			}
			changes = append(changes, change)
		}
	}
	return changes, nil
}

func (r *memoryRule) change(env Env, text string, places []int) (memory.Change, error) {
	group := func(i int) string {
		if places[2*i] < 0 {
			return ""
		}
		return strings.TrimSpace(text[places[2*i]:places[2*i+1]])
	}
	groups := map[string]any{}
	for i, name := range r.names {
		// Alternatives may share a name, and the one that matched counts.
		if held, _ := groups[name].(string); name != "" && held == "" {
			groups[name] = group(i)
		}
	}
	e := evaluator{env: Bind(env, "match", groups)}
	change := memory.Change{Key: eval[string](&e, r.key), Kind: eval[string](&e, r.kind), Text: group(0), At: env.Now()}
	if r.text != nil {
		change.Text = strings.TrimSpace(eval[string](&e, r.text))
	}
	return change, e.err
}
