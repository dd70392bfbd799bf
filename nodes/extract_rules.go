package nodes

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/search/memory"
)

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
