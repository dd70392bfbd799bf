package engine

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/storage/labels"
)

// A Filter selects threads. An empty field matches all.
type Filter struct {
	Flow     string
	User     string
	Status   Status
	IDs      []string       // any of these
	Metadata map[string]any // each of these entries; a null matches a thread without the key
}

func (f *Filter) matches(t *Thread) bool {
	for key, v := range f.Metadata {
		if value.JSON(t.Metadata[key]) != value.JSON(v) {
			return false
		}
	}
	return f.Status == "" || t.Status == f.Status
}

// stored returns the store's filters that together find all that f matches.
func (f *Filter) stored() (filters []store.Filter) {
	statuses := []Status{f.Status}
	if f.Status == Unfinished {
		statuses = append(statuses, Running) // as it is stored after a crash
	}
	wanted := labels.OfMetadata(f.Metadata)
	for _, status := range statuses {
		filter := store.Filter{Flow: f.Flow, User: f.User, Status: string(status), Labels: wanted}
		if filters = append(filters, filter); len(wanted) > 0 {
			filter.Labels = []string{labels.Any}
			filters = append(filters, filter)
		}
	}
	return filters
}

// List yields the matching threads, the last updated first. A damaged thread
// yields an error, and the list goes on.
func (t Threads) List(ctx context.Context, filter Filter) iter.Seq2[Thread, error] {
	return t.ListAny(ctx, filter)
}

// ListAny is List for the threads that match any of several filters.
func (t Threads) ListAny(ctx context.Context, filters ...Filter) iter.Seq2[Thread, error] {
	var lists []iter.Seq2[Thread, error]
	for _, filter := range filters {
		if len(filter.IDs) > 0 {
			lists = append(lists, t.matching(ctx, filter, t.headers(ctx, filter)))
			continue
		}
		for _, stored := range filter.stored() {
			lists = append(lists, t.matching(ctx, filter, t.store.List(ctx, stored)))
		}
	}
	if len(lists) == 1 {
		return lists[0]
	}
	return mergeThreads(lists)
}

func (t Threads) matching(ctx context.Context, filter Filter, headers iter.Seq2[store.Thread, error]) iter.Seq2[Thread, error] {
	return func(yield func(Thread, error) bool) {
		for header, err := range headers {
			thread := Thread{ID: header.ID}
			if err == nil {
				thread, err = t.summarize(ctx, header)
			}
			if (err != nil || filter.matches(&thread)) && !yield(thread, err) {
				return
			}
		}
	}
}

// headers yields those of the filter's ids that are of its flow and user, in the order of a list.
func (t Threads) headers(ctx context.Context, filter Filter) iter.Seq2[store.Thread, error] {
	owned := store.Filter{Flow: filter.Flow, User: cmp.Or(filter.User, t.user)}
	return func(yield func(store.Thread, error) bool) {
		var found []store.Thread
		for _, id := range slices.Compact(slices.Sorted(slices.Values(filter.IDs))) {
			switch header, err := t.header(ctx, id); {
			case errors.Is(err, store.ErrNotFound), errors.Is(err, ErrNotOwner):
			case err != nil:
				if !yield(store.Thread{ID: id}, err) || ctx.Err() != nil {
					return
				}
			case owned.Matches(&header):
				found = append(found, header)
			}
		}
		slices.SortFunc(found, func(a, b store.Thread) int {
			return lastUpdatedFirst(&Thread{ID: a.ID, UpdatedAt: a.UpdatedAt}, &Thread{ID: b.ID, UpdatedAt: b.UpdatedAt})
		})
		for _, header := range found {
			if !yield(header, nil) {
				return
			}
		}
	}
}

func lastUpdatedFirst(a, b *Thread) int {
	return cmp.Or(b.UpdatedAt.Compare(a.UpdatedAt), strings.Compare(b.ID, a.ID))
}

// mergeThreads yields each thread of some lists once, and reads no further in a list than it must.
func mergeThreads(lists []iter.Seq2[Thread, error]) iter.Seq2[Thread, error] {
	type source struct {
		next func() (Thread, error, bool)
		head Thread
	}
	return func(yield func(Thread, error) bool) {
		var sources []*source
		// advance passes on the errors before a source's next thread, and reports whether to go on.
		advance := func(s *source) bool {
			for thread, err, more := s.next(); more; thread, err, more = s.next() {
				if err == nil {
					s.head, sources = thread, append(sources, s)
					break
				}
				if !yield(thread, err) {
					return false
				}
			}
			return true
		}
		for _, list := range lists {
			next, stop := iter.Pull2(list)
			defer stop()
			if !advance(&source{next: next}) {
				return
			}
		}
		for listed := map[string]bool{}; len(sources) > 0; {
			slices.SortFunc(sources, func(a, b *source) int { return lastUpdatedFirst(&a.head, &b.head) })
			first := sources[0]
			seen := listed[first.head.ID]
			sources, listed[first.head.ID] = sources[1:], true
			if !seen && !yield(first.head, nil) || !advance(first) {
				return
			}
		}
	}
}
