package syntax

import (
	"gopkg.in/yaml.v3"
)

func (b *builder) mapping(n *Node, y *yaml.Node) {
	own := &Node{Pairs: make([]Pair, 0, len(y.Content)/2)}
	var merges []Pair
	for i := 0; i+1 < len(y.Content); i += 2 {
		key, isAlias := b.node(y.Content[i]), y.Content[i].Kind == yaml.AliasNode
		if b.stopped || b.notAKey(key, isAlias) {
			return
		}
		pair := Pair{key, b.node(y.Content[i+1])}
		if b.stopped || b.cutAtComma(pair.Value) {
			return
		}
		switch first := own.Key(key.Text); {
		case key.Kind == Invalid:
		case y.Content[i].Tag == "!!merge":
			merges = append(merges, pair)
		case first != nil:
			pos := key.Pos
			if isAlias { // its Node is where the anchor is
				pos = b.posOf(y.Content[i])
			}
			b.found.Errorf(pos, codeDuplicate, "duplicate key %q: it is already given on line %d; remove or rename one of them", key.Text, first.Pos.Line)
		default:
			own.add(pair)
		}
	}
	if !b.inFlow && len(own.Pairs) > 0 && own.Pairs[0].Key.Pos.Line == n.Pos.Line {
		n.Pos = own.Pairs[0].Key.Pos
	}
	if merged, ok := b.merge(own, merges); ok {
		n.Kind, n.Pairs, n.index = Map, merged.Pairs, merged.index
	}
}

// merge expands "<<". The merged keys come first; the mapping's own keys win,
// and after them the earlier of two merged mappings.
func (b *builder) merge(own *Node, merges []Pair) (*Node, bool) {
	if merges == nil {
		return own, true
	}
	merged := &Node{}
	for _, merge := range merges {
		for _, from := range merge.Value.OneOrMany() {
			if from.Kind != Map {
				if from.Kind != Invalid {
					b.found.Errorf(merge.Key.Pos, codeSyntax, `"<<" merges a mapping or a list of mappings, as in "<<: *name", but this is %s`, from.Kind)
				}
				return nil, false
			}
			for _, pair := range from.Pairs {
				if own.Key(pair.Key.Text) == nil && merged.Key(pair.Key.Text) == nil {
					merged.add(pair)
				}
			}
		}
	}
	for _, pair := range own.Pairs {
		merged.add(pair)
	}
	return merged, true
}
