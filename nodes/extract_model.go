package nodes

import (
	"context"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/search/memory"
)

// The model sees at most maxShown records, of which a search picks maxSearched.
const (
	maxShown    = 30
	maxSearched = 15
)

// An extractor has a model find facts of some kinds, the fields of a profile, or both.
type extractor struct {
	model                 Model
	embedder              Embedder
	kinds                 factKinds
	profile               profile
	context, instructions Template
}

func buildExtractor(b Builder) *extractor {
	x := &extractor{
		model: b.Model("model"), kinds: buildKinds(b), profile: allOptional(b.Declarations("profile")),
		context: b.Template("context"), instructions: b.Template("instructions"),
	}
	if len(x.kinds) == 0 {
		return x
	}
	x.embedder = b.Embedder(memoryName)
	for _, answer := range x.kinds.fields() {
		if slices.ContainsFunc(x.profile, func(f value.Field) bool { return f.Name == answer.Name }) {
			b.Errorf("profile", "invalid-value", "beside kinds, a profile cannot have a field called %q", answer.Name)
		}
	}
	return x
}

func (x *extractor) extract(ctx context.Context, v *memoryAccess, conversation, said []value.Message) ([]memory.Change, error) {
	e := evaluator{env: v.task}
	recent, instructions := eval[int](&e, x.context), eval[string](&e, x.instructions)
	if e.err != nil {
		return nil, e.err
	}
	shown, err := x.related(ctx, v, said)
	if err != nil {
		return nil, err
	}
	filled, err := x.profile.stored(ctx, v)
	if err != nil {
		return nil, err
	}
	prompt := Prompt{Messages: []value.Message{
		{Role: value.RoleSystem, Content: x.system(instructions)},
		{Role: value.RoleUser, Content: x.userPrompt(sentAt(v.task, said[len(said)-1]), shown, filled, excerpt(v.task, conversation, said, recent))},
	}}
	answer, err := generateObject(ctx, v.task, x.model, prompt, append(x.kinds.fields(), x.profile...))
	if err != nil {
		return nil, err
	}
	return append(x.kinds.changes(answer, shown), x.profile.changes(answer, filled)...), nil
}

// related returns the records that the model may change: all of them while they
// are few, else those that a search finds and the newest of each kind. The
// latter matter because "I moved to York" shares no word with "Lives in Leeds".
func (x *extractor) related(ctx context.Context, v *memoryAccess, said []value.Message) ([]value.Memory, error) {
	if len(x.kinds) == 0 {
		return nil, nil
	}
	filter := memory.Filter{Kinds: x.kinds.names(), Exact: true}
	newest, err := v.do(ctx, engine.ReadCall, map[string]any{"each_of": listOf(filter.Kinds)}, func(ctx context.Context, _ string) ([]memory.Record, error) {
		records, err := v.client.List(ctx, v.ns, filter)
		return roundRobin(records, maxShown+1), err
	})
	if err != nil || len(newest) <= maxShown {
		return newest, err
	}
	var query strings.Builder
	for _, m := range said {
		query.WriteString(m.Content + "\n")
	}
	found, err := v.search(ctx, Query{Text: query.String(), TopK: maxSearched}, filter, x.embedder)
	shown := slices.Clone(found)
	for _, m := range newest {
		if len(shown) < maxShown && !slices.ContainsFunc(found, func(f value.Memory) bool { return f.Key == m.Key }) {
			shown = append(shown, m)
		}
	}
	return shown, err
}

// roundRobin picks the first record of each kind, then the second, up to limit.
func roundRobin(records []memory.Record, limit int) []memory.Record {
	seen, rounds := map[string]int{}, make([][]memory.Record, limit)
	for _, r := range records {
		if round := seen[r.Kind]; round < limit {
			rounds[round] = append(rounds[round], r)
		}
		seen[r.Kind]++
	}
	picked := slices.Concat(rounds...)
	return picked[:min(len(picked), limit)]
}
