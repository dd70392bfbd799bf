package dsl

import (
	"crypto/sha256"
	"encoding/hex"
	"io"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
)

// literal returns an option's default as if the flow had written it at pos.
func literal(v any, pos diag.Pos) *syntax.Node {
	n := &syntax.Node{Pos: pos}
	switch v := v.(type) {
	case nil:
		n.Kind = syntax.Null
	case bool:
		n.Kind = syntax.Bool
	case int:
		n.Kind = syntax.Int
	case float64:
		n.Kind = syntax.Float
	case string:
		n.Kind = syntax.String
	case map[string]any:
		n.Kind = syntax.Map
		for _, key := range sortedKeys(v) {
			n.Pairs = append(n.Pairs, syntax.Pair{Key: literal(key, pos), Value: literal(v[key], pos)})
		}
		return n
	default:
		n.Kind = syntax.List
		elements, _ := value.Elements(v)
		n.Items = lists.Map(elements, func(element any) *syntax.Node { return literal(element, pos) })
		return n
	}
	n.Text = value.Text(v)
	return n
}

// spelledOut returns a pair's value as a mapping, given that a scalar is short for
// {key: scalar}.
func spelledOut(pair syntax.Pair, key string) *syntax.Node {
	n := pair.Value
	if !n.IsScalar() {
		return n
	}
	return &syntax.Node{Kind: syntax.Map, Pos: n.Pos, Pairs: []syntax.Pair{{Key: literal(key, pair.Key.Pos), Value: n}}}
}

// hash identifies the content of the flow, of the files that it includes and of its
// subflows. Comments and layout do not count.
func (c *compiler) hash() string {
	sum := sha256.New()
	hashNode(sum, c.root)
	for _, f := range c.included {
		if f.Root != nil {
			hashNode(sum, f.Root)
		}
	}
	for _, path := range sortedKeys(c.subflows) {
		_, _ = io.WriteString(sum, c.subflows[path].graph.Hash)
	}
	return hex.EncodeToString(sum.Sum(nil)[:8])
}

func hashNode(w io.Writer, n *syntax.Node) {
	_, _ = w.Write(append([]byte{byte(n.Kind)}, n.Text...))
	for _, item := range n.Items {
		hashNode(w, item)
	}
	for _, pair := range n.Pairs {
		hashNode(w, pair.Key)
		hashNode(w, pair.Value)
	}
	_, _ = w.Write([]byte{0xff})
}
