package syntax

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/diag"
)

// A Kind is the shape of a Node.
type Kind uint8

// The kinds of node. An Invalid node stands where an error was already reported.
const (
	Invalid Kind = iota
	Null
	Bool
	Int
	Float
	String
	List
	Map
)

// String returns words for a message, as in "expected a list, got text".
func (k Kind) String() string {
	return [...]string{
		Invalid: "an invalid value", Null: "nothing", Bool: "true or false", Int: "a whole number",
		Float: "a number", String: "text", List: "a list", Map: "a mapping",
	}[k]
}

// A Node is a value and its place. An alias is the very Node that its anchor
// names, so nothing may change one. All methods are safe on a nil Node.
type Node struct {
	Kind  Kind
	Pos   diag.Pos // of a scalar's first line, a mapping's first key, or an opening bracket or dash
	Text  string   // of a scalar: as written, after unquoting
	Items []*Node  // of a List
	Pairs []Pair   // of a Map: in file order, merges expanded, each key once

	index   map[string]int // into Pairs, if there are many
	written *written       // of a scalar
}

// A Pair is an entry of a mapping. Its Key is a scalar.
type Pair struct{ Key, Value *Node }

// Get returns the value of a mapping's key, or nil.
func (n *Node) Get(key string) *Node { return n.pair(key).Value }

// Given is like Get, but takes a key with no value as absent.
func (n *Node) Given(key string) *Node {
	if v := n.Get(key); v != nil && v.Kind != Null {
		return v
	}
	return nil
}

// Key returns the node of the key itself, or nil.
func (n *Node) Key(key string) *Node { return n.pair(key).Key }

func (n *Node) pair(key string) Pair {
	if n == nil {
		return Pair{}
	}
	if n.index != nil {
		if i, ok := n.index[key]; ok {
			return n.Pairs[i]
		}
		return Pair{}
	}
	for _, pair := range n.Pairs {
		if pair.Key.Text == key {
			return pair
		}
	}
	return Pair{}
}

func (n *Node) add(pair Pair) {
	const fewPairs = 16
	if len(n.Pairs) == fewPairs {
		n.index = make(map[string]int, cap(n.Pairs))
		for i, earlier := range n.Pairs {
			n.index[earlier.Key.Text] = i
		}
	}
	if n.index != nil {
		n.index[pair.Key.Text] = len(n.Pairs)
	}
	n.Pairs = append(n.Pairs, pair)
}

// IsScalar reports whether n is Null, Bool, Int, Float or String.
func (n *Node) IsScalar() bool {
	return n != nil && n.Kind != Invalid && n.Kind != List && n.Kind != Map
}

// Value returns n as nil, a bool, an int, a float64, a string, a []any or a
// map[string]any. An Invalid node is nil.
func (n *Node) Value() any {
	if n == nil {
		return nil
	}
	switch n.Kind {
	case List:
		list := make([]any, len(n.Items))
		for i, item := range n.Items {
			list[i] = item.Value()
		}
		return list
	case Map:
		entries := make(map[string]any, len(n.Pairs))
		for _, pair := range n.Pairs {
			entries[pair.Key.Text] = pair.Value.Value()
		}
		return entries
	case String:
		return n.Text
	case Bool, Int, Float:
		_, v := resolve(n.Text)
		return v
	default:
		return nil
	}
}

// NodeOf returns a JSON value as a tree, all of which stands at pos.
func NodeOf(v any, pos diag.Pos) *Node {
	n := &Node{Pos: pos}
	switch v := v.(type) {
	case map[string]any:
		n.Kind = Map
		for _, key := range slices.Sorted(maps.Keys(v)) {
			n.add(Pair{NodeOf(key, pos), NodeOf(v[key], pos)})
		}
	case []any:
		n.Kind = List
		for _, item := range v {
			n.Items = append(n.Items, NodeOf(item, pos))
		}
	case string:
		n.Kind, n.Text = String, v
	default:
		n.Text = value.JSON(v)
		n.Kind, _ = resolve(n.Text)
	}
	return n
}

// OneOrMany returns a copy of a list's items, or else n alone.
func (n *Node) OneOrMany() []*Node {
	switch {
	case n == nil:
		return nil
	case n.Kind == List:
		return slices.Clone(n.Items)
	default:
		return []*Node{n}
	}
}

// VisitText calls visit for each String at or under n, keys included, in the
// order written. It passes the nearest key above each, starting with key.
func (n *Node) VisitText(key string, visit func(key string, text *Node)) {
	if n == nil {
		return
	}
	if n.Kind == String {
		visit(key, n)
	}
	for _, item := range n.Items {
		item.VisitText(key, visit)
	}
	for _, pair := range n.Pairs {
		pair.Key.VisitText(key, visit)
		pair.Value.VisitText(pair.Key.Text, visit)
	}
}

var numberPattern = sync.OnceValue(func() *regexp.Regexp {
	const whole = `(0|[1-9][0-9]*|[1-9][0-9]{0,2}(_[0-9]{3})+)`
	return regexp.MustCompile(`^([-+]?(` + whole + `(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?|0x[0-9a-fA-F]+|0o[0-7]+)$`)
})

// resolve reads an unquoted scalar as YAML 1.2 does, so dates, "no" and "on"
// are text. So are ".inf" and ".nan", which no state can hold, and digits with
// a leading zero, which are more often a code than a number. A number that
// would lose its value in 64 bits is Invalid.
func resolve(text string) (Kind, any) {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return Null, nil
	case "true", "True", "TRUE":
		return Bool, true
	case "false", "False", "FALSE":
		return Bool, false
	}
	if strings.IndexByte("+-.0123456789", text[0]) < 0 {
		return String, nil
	}
	if n, err := strconv.Atoi(text); err == nil && strconv.Itoa(n) == text {
		return Int, n
	}
	if !numberPattern().MatchString(text) {
		return String, nil
	}
	if strings.HasPrefix(text, "0x") || !strings.ContainsAny(text, ".eE") {
		n, err := strconv.ParseInt(text, 0, 0)
		if err != nil {
			return Invalid, nil
		}
		return Int, int(n)
	}
	f, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	if errors.Is(err, strconv.ErrRange) {
		return Invalid, nil
	}
	return Float, f
}
