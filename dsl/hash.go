package dsl

import (
	"crypto/sha256"
	"encoding/hex"
	"io"

	"github.com/graphrun/graphrun/internal/lang/syntax"
)

// hash identifies the content of the flow and of its subflows. Comments and layout do
// not count.
func (c *compiler) hash() string {
	sum := sha256.New()
	hashNode(sum, c.root)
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
