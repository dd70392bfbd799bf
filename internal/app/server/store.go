package server

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/search/memory"
	"github.com/graphrun/graphrun/internal/service/runs"
)

// memory returns an operator's client. It searches by meaning with the memory
// model of the first flow that has one.
func (s *server) memory() *memory.Client {
	client := &memory.Client{Store: s.Store, Now: time.Now()}
	for _, flow := range s.Flows.Served() {
		if embedder := flow.Embedder("memory"); embedder != nil && client.Embedder == nil {
			client.Embedder = embedder
		}
	}
	return client
}

func checkPlace(ns store.Namespace, key string) error {
	if err := memory.CheckNamespace(ns); err != nil {
		return invalidf("namespace: %v", err)
	}
	if key == "" {
		return invalidf("key is missing")
	}
	return nil
}

func (s *server) putItem(r *http.Request) (any, error) {
	const maxMinutes = 100 * 366 * 24 * 60
	var ns store.Namespace
	var key string
	var item runs.Object
	var minutes float64
	err := readBody(r, fields{"namespace": &ns, "key": &key, "value": &item, "ttl": &minutes, "index": nil})
	switch err = cmp.Or(err, checkPlace(ns, key)); {
	case err != nil:
		return nil, err
	case item == nil:
		return nil, invalidf("value is missing; it is an object")
	case minutes < 0 || minutes > maxMinutes:
		return nil, invalidf("ttl is a number of minutes, from 0 to %d", maxMinutes)
	}
	change := changeOf(item)
	if change.Namespace, change.Key = ns, key; minutes > 0 {
		change.Expires = time.Now().Add(time.Duration(minutes * float64(time.Minute)))
	}
	if err := change.Check(); err != nil {
		return nil, invalidf("%v", err)
	}
	_, err = s.memory().Apply(r.Context(), "", change)
	return nil, err
}

func (s *server) editItem(r *http.Request) (any, error) {
	var ns store.Namespace
	var key string
	var item runs.Object
	var seen time.Time
	err := readBody(r, fields{"namespace": &ns, "key": &key, "value": &item, "updated_at": &seen})
	if err = cmp.Or(err, checkPlace(ns, key)); err != nil {
		return nil, err
	}
	if item == nil {
		return nil, invalidf("value is missing; it is an object")
	}
	change := changeOf(item)
	change.Namespace, change.Key = ns, key
	if err := change.Check(); err != nil {
		return nil, invalidf("%v", err)
	}
	switch err := s.memory().Edit(r.Context(), change, seen); {
	case errors.Is(err, memory.ErrChanged):
		return nil, problemf(http.StatusConflict, "%v", err)
	case errors.Is(err, store.ErrNotFound):
		return nil, problemf(http.StatusNotFound, "the memory %q has been forgotten, so it was not saved", key)
	default:
		return nil, err
	}
}

func (s *server) getItem(r *http.Request) (any, error) {
	ns, key := r.URL.Query()["namespace"], r.URL.Query().Get("key")
	if len(ns) == 1 { // repeating it is the only way to name a segment with a dot
		ns = strings.Split(ns[0], ".")
	}
	if err := checkPlace(ns, key); err != nil {
		return nil, err
	}
	record, err := s.memory().Get(r.Context(), ns, key)
	if errors.Is(err, store.ErrNotFound) {
		return object(nil), nil
	}
	return itemOf(record), err
}

func (s *server) deleteItem(r *http.Request) (any, error) {
	var ns store.Namespace
	var selection memory.Selection
	err := readBody(r, fields{"namespace": &ns, "key": &selection.Key, "all": &selection.All})
	key := selection.Key
	switch {
	case err != nil:
		return nil, err
	case selection.All && key != "":
		return nil, invalidf("give key or all, not both")
	case selection.All:
		key = "all"
	}
	if err := checkPlace(ns, key); err != nil {
		return nil, err
	}
	_, err = s.memory().Forget(r.Context(), "", ns, selection)
	return nil, err
}

func (s *server) searchItems(r *http.Request) (any, error) {
	p := page{limit: defaultLimit}
	var prefix store.Namespace
	var query memory.Query
	var filter runs.Object
	err := readBody(r, p.with(fields{"namespace_prefix": &prefix, "query": &query.Text, "filter": &filter, "refresh_ttl": nil}))
	if err != nil {
		return nil, err
	}
	conditions, err := conditionsOf(filter)
	if err != nil {
		return nil, err
	}
	if len(conditions) == 0 {
		query.Limit = p.end()
	}
	var records []memory.Record
	if strings.TrimSpace(query.Text) == "" {
		records, err = s.memory().List(r.Context(), prefix, query.Filter)
	} else {
		records, err = s.memory().Search(r.Context(), prefix, query)
	}
	records = slices.DeleteFunc(records, func(record memory.Record) bool {
		return slices.ContainsFunc(conditions, func(holds condition) bool { return !holds(itemValue(record)) })
	})
	return object{"items": p.selected(each(cut(records, p), itemOf))}, err
}

func (s *server) listNamespaces(r *http.Request) (any, error) {
	p := page{limit: 100}
	var prefix, suffix store.Namespace
	var depth uint32
	if err := readBody(r, p.with(fields{"prefix": &prefix, "suffix": &suffix, "max_depth": &depth})); err != nil {
		return nil, err
	}
	fixed := prefix
	if at := slices.Index(prefix, "*"); at >= 0 {
		fixed = prefix[:at]
	}
	all, err := s.memory().Namespaces(r.Context(), fixed)
	fits := func(pattern, segment string) bool { return pattern == "*" || pattern == segment }
	var found []store.Namespace
	for _, ns := range all {
		if !slices.EqualFunc(prefix, ns[:min(len(prefix), len(ns))], fits) || !slices.EqualFunc(suffix, ns[max(len(ns)-len(suffix), 0):], fits) {
			continue
		}
		if depth > 0 {
			ns = ns[:min(int(depth), len(ns))]
		}
		found = append(found, ns)
	}
	return object{"namespaces": cut(slices.CompactFunc(found, slices.Equal), p)}, err
}
