package document

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/graphrun/graphrun/internal/text/phrase"
)

const (
	smallRecord = 600 // bytes that stay together, whatever they nest
	longValue   = 200 // bytes from which a value is a block of its own, so that each part of it repeats its key
)

var errTooMuchData = errors.New("more than the limit of 2 million values, 200 levels, or 64 MiB with aliases and key paths written out; split it")

// dataBlocks writes each value of some JSON or YAML documents as a line "key.path: value".
func dataBlocks(next func() (*yaml.Node, error)) ([]block, error) {
	var w dataWriter
	for {
		root, err := next()
		if errors.Is(err, io.EOF) {
			return w.blocks, nil
		} else if err != nil {
			return w.blocks, err
		}
		records := []*yaml.Node{root}
		if root.Kind == yaml.SequenceNode { // their numbers would say nothing
			records = root.Content
		}
		for _, record := range records {
			tree := w.expand(record, "", record.Line, 0)
			if w.size > maxTextBytes || w.values > maxElements {
				return nil, errTooMuchData
			}
			w.write(tree, "")
		}
	}
}

// A datum is a value with its path, or a map or list of more.
type datum struct {
	path, value string
	line        int
	children    []datum
	isItem      bool // of a list, so its path does not name it
	size        int  // of its lines
}

type dataWriter struct {
	blocks       []block
	size, values int // so far; aliases and long paths can make much of little
}

func (w *dataWriter) expand(n *yaml.Node, path string, line, depth int) datum {
	n = cmp.Or(n.Alias, n)
	d := datum{path: path, value: strings.TrimSpace(strings.ReplaceAll(n.Value, "\x00", "")), line: line, isItem: path == "" || strings.HasSuffix(path, "]")}
	if w.values++; depth > maxXMLDepth {
		w.values += maxElements
	}
	if w.size += len(path) + len(d.value); w.size > maxTextBytes || w.values > maxElements {
		return d
	}
	add := func(child *yaml.Node, path string, at int) {
		d.children = append(d.children, w.expand(child, path, max(at, line), depth+1)) // an alias stands where it is used
		d.size += d.children[len(d.children)-1].size
	}
	switch {
	case n.Kind == yaml.MappingNode:
		for pair := range slices.Chunk(w.pairs(n, map[string]bool{}, depth), 2) {
			add(pair[1], strings.TrimPrefix(path+".", ".")+phrase.OneLine(cmp.Or(pair[0].Alias, pair[0]).Value), pair[0].Line)
		}
	case n.Kind == yaml.SequenceNode && !slices.ContainsFunc(n.Content, needsOwnLine):
		var items []string
		for _, item := range n.Content {
			items = append(items, item.Value)
		}
		d.value = "[" + strings.Join(items, ", ") + "]"
		w.size += len(d.value)
	case n.Kind == yaml.SequenceNode:
		for i, item := range n.Content {
			add(item, path+"["+strconv.Itoa(i)+"]", item.Line)
		}
	}
	if d.children == nil {
		d.size = len(path) + len(d.value)
	}
	return d
}

func needsOwnLine(item *yaml.Node) bool {
	return item.Kind != yaml.ScalarNode || len(item.Value) > longValue || strings.ContainsAny(item.Value, ",\n")
}

// pairs returns the keys and values of a map, and then those that it inherits with << and does not replace.
func (w *dataWriter) pairs(n *yaml.Node, taken map[string]bool, depth int) (pairs []*yaml.Node) {
	if w.values += len(n.Content) / 2; n.Kind != yaml.MappingNode || depth > maxXMLDepth || w.values > maxElements {
		return nil
	}
	var parents []*yaml.Node
	for pair := range slices.Chunk(n.Content, 2) {
		switch {
		case pair[0].Tag == "!!merge" && pair[1].Kind == yaml.SequenceNode:
			parents = append(parents, pair[1].Content...)
		case pair[0].Tag == "!!merge":
			parents = append(parents, pair[1])
		case !taken[pair[0].Value]:
			pairs = append(pairs, pair...)
		}
	}
	for pair := range slices.Chunk(pairs, 2) {
		taken[pair[0].Value] = true
	}
	for _, parent := range parents {
		pairs = append(pairs, w.pairs(cmp.Or(parent.Alias, parent), taken, depth+1)...)
	}
	return pairs
}

// write makes a block of a small datum. A larger one becomes several, which each begin with the lines that name the
// records around them.
func (w *dataWriter) write(d datum, names string) {
	if d.children == nil && len(d.value) > longValue {
		w.blocks = append(w.blocks, block{kind: preformatted, head: names + d.label(), text: d.value, place: d.line})
		return
	}
	if d.children == nil || d.size <= smallRecord {
		w.add(names, d)
		return
	}
	children := d.children
	if i := d.name(); i >= 0 && len(names) < longValue {
		names += children[i].label() + children[i].value + "\n"
		children = slices.Delete(children, i, i+1)
	}
	for len(children) > 0 {
		plain := slices.IndexFunc(children, func(child datum) bool { return child.children != nil || len(child.value) > longValue })
		switch plain {
		case -1:
			plain = len(children)
		case 0:
			w.write(children[0], names)
			children = children[1:]
			continue
		}
		w.add(names, children[:plain]...)
		children = children[plain:]
	}
}

func (w *dataWriter) add(names string, data ...datum) {
	b := block{kind: preformatted, head: names, place: data[0].line}
	var lines []string
	var collect func([]datum)
	collect = func(data []datum) {
		for _, d := range data {
			if collect(d.children); d.children == nil {
				lines, b.rowPlaces = append(lines, d.label()+phrase.OneLine(d.value)), append(b.rowPlaces, d.line)
			}
		}
	}
	collect(data)
	b.text = strings.Join(lines, "\n")
	w.blocks = append(w.blocks, b)
}

func (d datum) label() string {
	if d.path == "" {
		return ""
	}
	return d.path + ": "
}

// name returns which child tells a record in a list from the others: its name, title or id, or else its first short value.
func (d datum) name() int {
	if !d.isItem {
		return -1
	}
	for _, suffix := range []string{"name", "title", "id", ""} {
		if i := slices.IndexFunc(d.children, func(child datum) bool {
			return !child.isItem && child.value != "" && len(child.value) <= longValue/2 && strings.HasSuffix(strings.ToLower(child.path), suffix)
		}); i >= 0 && (d.path != "" || suffix != "" || i == 0) {
			return i
		}
	}
	return -1
}
