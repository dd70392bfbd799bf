package memory

import (
	"context"
	"slices"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/graphrun/graphrun/engine/store"
)

// SearchAsTyped is Search for a query that may end in half a word. The records whose
// key or text contains each of its words come first, the newest first, and have no score.
func (c *Client) SearchAsTyped(ctx context.Context, prefix store.Namespace, query Query) ([]Record, error) {
	fold := func(text string) string { return cases.Fold().String(norm.NFKC.String(text)) }
	words := strings.Fields(fold(query.Text))
	found, err := read(ctx, c.Store, func(items store.Items) (found []*version, err error) {
		err = c.each(items, prefix, query.Filter, func(v *version) {
			text := fold(v.key + "\n" + v.recordOrZero().Content())
			if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) }) {
				found = append(found, v.clone())
			}
		})
		return found, err
	})
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(found, newestFirst)
	containing, err := records(limited(found, query.Limit))
	if err != nil {
		return nil, err
	}
	place := func(r Record) string { return FormatNamespace(r.Namespace) + "\x00" + r.Key }
	listed := map[string]bool{}
	for _, r := range containing {
		listed[place(r)] = true
	}
	ranked, err := c.Search(ctx, prefix, query)
	ranked = slices.DeleteFunc(ranked, func(r Record) bool { return listed[place(r)] })
	return limited(append(containing, ranked...), query.Limit), err
}
