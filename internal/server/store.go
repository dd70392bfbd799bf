package server

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/memory"
	"github.com/graphrun/graphrun/internal/server/runs"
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

// An item's value is an object. A record that a flow wrote is shown as {kind,
// text, value}, and an object of that form is stored as such a record; any
// other is stored whole, as the value of a fact.

func changeOf(item object) memory.Change {
	text, hasText := item["text"].(string)
	kind, _ := item["kind"].(string)
	size := 2
	if item["value"] != nil {
		size++
	}
	if hasText && kind != "" && len(item) == size && !isWhole(kind, text, item["value"]) {
		return memory.Change{Kind: kind, Text: text, Value: item["value"]}
	}
	return memory.Change{Kind: memory.DefaultKind, Text: text, Value: item}
}

func isWhole(kind, text string, v any) bool {
	entries, isObject := v.(object)
	own, _ := entries["text"].(string)
	return isObject && kind == memory.DefaultKind && own == text
}

func itemValue(r memory.Record) object {
	if isWhole(r.Kind, r.Text, r.Value) {
		return r.Value.(object)
	}
	item := object{"kind": r.Kind, "text": r.Text}
	if r.Value != nil {
		item["value"] = r.Value
	}
	return item
}

func itemOf(r memory.Record) object {
	item := object{
		"namespace": r.Namespace, "key": r.Key, "value": itemValue(r), "created_at": r.CreatedAt, "updated_at": r.UpdatedAt,
		"thread_id": orNull(r.Thread), "score": nil,
	}
	if r.Score > 0 {
		item["score"] = r.Score
	}
	return item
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

type condition func(item object) bool

// conditionsOf reads a filter, whose entries are values or {"$gt": value} and the like.
func conditionsOf(filter object) (conditions []condition, err error) {
	orders := map[string][]int{"$eq": {0}, "$ne": {-1, 1, unordered}, "$gt": {1}, "$gte": {0, 1}, "$lt": {-1}, "$lte": {-1, 0}}
	for key, wanted := range filter {
		tests, _ := wanted.(object)
		if !strings.HasPrefix(value.JSON(wanted), `{"$`) {
			tests = object{"$eq": wanted}
		}
		for operator, operand := range tests {
			if orders[operator] == nil {
				return nil, invalidf("filter.%s: %s is not supported; use $eq, $ne, $gt, $gte, $lt or $lte", key, operator)
			}
			conditions = append(conditions, func(item object) bool { return slices.Contains(orders[operator], compare(item[key], operand)) })
		}
	}
	return conditions, nil
}

const unordered = 2

func compare(a, b any) int {
	if value.JSON(a) == value.JSON(b) {
		return 0
	}
	for _, t := range []value.Type{{Kind: value.Number}, {Kind: value.String}} {
		x, errA := t.Coerce(a)
		y, errB := t.Coerce(b)
		switch {
		case errA != nil || errB != nil:
		case t.Kind == value.Number:
			return cmp.Compare(x.(float64), y.(float64))
		default:
			return cmp.Compare(x.(string), y.(string))
		}
	}
	return unordered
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
