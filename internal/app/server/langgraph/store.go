package langgraph

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/app/server/web"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/search/memory"
	"github.com/graphrun/graphrun/internal/service/queue"
)

// memoryAt checks an item's namespace and key, and returns the memory there.
func memoryAt(r *web.Request, ns store.Namespace, key string) (*memory.Client, error) {
	if err := memory.CheckNamespace(ns); err != nil {
		return nil, web.Invalidf("namespace: %v", err)
	}
	if key == "" {
		return nil, web.Invalidf("key is missing")
	}
	return r.Memory(ns)
}

// readChange reads the body of a request that writes an item.
func readChange(r *web.Request, others web.Fields) (*memory.Client, memory.Change, error) {
	var ns store.Namespace
	var key string
	var item queue.Object
	others["namespace"], others["key"], others["value"] = &ns, &key, &item
	err := r.ReadBody(others)
	client, placeErr := memoryAt(r, ns, key)
	change := changeOf(item)
	change.Namespace, change.Key = ns, key
	switch err = cmp.Or(err, placeErr); {
	case err != nil:
	case item == nil:
		err = web.Invalidf("value is missing; it is an object")
	default:
		if err = change.Check(); err != nil {
			err = web.Invalidf("%v", err)
		}
	}
	return client, change, err
}

func putItem(r *web.Request) (any, error) {
	const maxMinutes = 100 * 366 * 24 * 60
	var minutes float64
	client, change, err := readChange(r, web.Fields{"ttl": &minutes, "index": nil})
	switch {
	case err != nil:
		return nil, err
	case minutes < 0 || minutes > maxMinutes:
		return nil, web.Invalidf("ttl is a number of minutes, from 0 to %d", maxMinutes)
	case minutes > 0:
		change.Expires = time.Now().Add(time.Duration(minutes * float64(time.Minute)))
	}
	_, err = client.Apply(r.Context(), "", change)
	return nil, err
}

func editItem(r *web.Request) (any, error) {
	var seen time.Time
	client, change, err := readChange(r, web.Fields{"updated_at": &seen})
	if err != nil {
		return nil, err
	}
	switch err := client.Edit(r.Context(), change, seen); {
	case errors.Is(err, memory.ErrChanged):
		return nil, web.Errorf(http.StatusConflict, "%v", err)
	case errors.Is(err, store.ErrNotFound):
		return nil, web.Errorf(http.StatusNotFound, "the memory %q has been forgotten, so it was not saved", change.Key)
	default:
		return nil, err
	}
}

func getItem(r *web.Request) (any, error) {
	ns, key := r.URL.Query()["namespace"], r.URL.Query().Get("key")
	if len(ns) == 1 { // repeating it is the only way to name a segment with a dot
		ns = strings.Split(ns[0], ".")
	}
	client, err := memoryAt(r, ns, key)
	if err != nil {
		return nil, err
	}
	record, err := client.Get(r.Context(), ns, key)
	if errors.Is(err, store.ErrNotFound) {
		return object(nil), nil
	}
	return itemOf(record), err
}

func deleteItem(r *web.Request) (any, error) {
	var ns store.Namespace
	var selection memory.Selection
	err := r.ReadBody(web.Fields{"namespace": &ns, "key": &selection.Key, "all": &selection.All})
	key := selection.Key
	switch {
	case err != nil:
		return nil, err
	case selection.All && key != "":
		return nil, web.Invalidf("give key or all, not both")
	case selection.All:
		key = "all"
	}
	client, err := memoryAt(r, ns, key)
	if err != nil {
		return nil, err
	}
	_, err = client.Forget(r.Context(), "", ns, selection)
	return nil, err
}

func searchItems(r *web.Request) (any, error) {
	p := web.Page{Limit: web.DefaultLimit}
	var prefix store.Namespace
	var query memory.Query
	var filter queue.Object
	var partial bool
	err := r.ReadBody(p.With(web.Fields{"namespace_prefix": &prefix, "query": &query.Text, "filter": &filter, "partial": &partial, "refresh_ttl": nil}))
	if err != nil {
		return nil, err
	}
	conditions, err := conditionsOf(filter)
	if err != nil {
		return nil, err
	}
	if len(conditions) == 0 {
		query.Limit = p.End()
	}
	prefix = r.Within(prefix)
	client, err := r.Memory(prefix)
	if err != nil {
		return nil, err
	}
	var records []memory.Record
	switch {
	case strings.TrimSpace(query.Text) == "":
		records, err = client.List(r.Context(), prefix, query.Filter)
	case partial:
		records, err = client.SearchAsTyped(r.Context(), prefix, query)
	default:
		records, err = client.Search(r.Context(), prefix, query)
	}
	records = slices.DeleteFunc(records, func(record memory.Record) bool {
		return slices.ContainsFunc(conditions, func(holds condition) bool { return !holds(itemValue(record)) })
	})
	return object{"items": p.Selected(lists.Map(web.Cut(records, p), itemOf))}, err
}

func listNamespaces(r *web.Request) (any, error) {
	p := web.Page{Limit: 100}
	var prefix, suffix store.Namespace
	var depth uint32
	if err := r.ReadBody(p.With(web.Fields{"prefix": &prefix, "suffix": &suffix, "max_depth": &depth})); err != nil {
		return nil, err
	}
	fixed := prefix
	if at := slices.Index(prefix, "*"); at >= 0 {
		fixed = prefix[:at]
	}
	fixed = r.Within(fixed)
	client, err := r.Memory(fixed)
	if err != nil {
		return nil, err
	}
	all, err := client.Namespaces(r.Context(), fixed)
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
	return object{"namespaces": web.Cut(slices.CompactFunc(found, slices.Equal), p)}, err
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
		"thread_id": web.OrNull(r.Thread), "score": nil,
	}
	if r.Score > 0 {
		item["score"] = r.Score
	}
	return item
}

type condition func(item object) bool

// conditionsOf reads a filter, whose entries are values, {"$gt": value} and the like, or filters.
func conditionsOf(filter object) (conditions []condition, err error) {
	orders := map[string][]int{"$eq": {0}, "$ne": {-1, 1, unordered}, "$gt": {1}, "$gte": {0, 1}, "$lt": {-1}, "$lte": {-1, 0}}
	for key, wanted := range filter {
		tests, _ := wanted.(object)
		if len(tests) == 0 {
			tests = object{"$eq": wanted}
		} else if !strings.HasPrefix(value.JSON(wanted), `{"$`) {
			inner, err := conditionsOf(tests)
			if err != nil {
				return nil, err
			}
			for _, holds := range inner {
				conditions = append(conditions, func(item object) bool {
					nested, isObject := item[key].(object)
					return isObject && holds(nested)
				})
			}
			continue
		}
		for operator, operand := range tests {
			if orders[operator] == nil {
				return nil, web.Invalidf("filter.%s: %s is not supported; use $eq, $ne, $gt, $gte, $lt or $lte", key, operator)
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

// includes reports whether whole has each entry of part.
func includes(whole, part object) bool {
	for key, v := range part {
		if value.JSON(whole[key]) != value.JSON(v) {
			return false
		}
	}
	return true
}
