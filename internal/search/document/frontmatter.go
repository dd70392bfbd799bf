package document

import (
	"errors"
	"strings"

	toml "github.com/pelletier/go-toml/v2/unstable" // the part of the library that gives positions
	"gopkg.in/yaml.v3"

	"github.com/graphrun/graphrun/internal/text/phrase"
)

// A headerField is a top-level value of front matter, and its line there.
type headerField struct {
	text string
	line int
}

// frontMatter returns the title, description and meta of a YAML or TOML header, and the text after it. What does not
// parse as fields is no header, and stays in the text. If it begins like one, that is an error, since a filter would miss the file.
func frontMatter(text string) (blocks []block, body string, err error) {
	first, rest, _ := strings.Cut(strings.TrimLeft(text, "\n"), "\n")
	fence, parse := strings.TrimSpace(first), yamlFields
	if fence == "+++" {
		parse = tomlFields
	} else if fence != "---" {
		return nil, text, nil
	}
	above := strings.Count(text[:len(text)-len(rest)], "\n")
	length := 0
	for line := range strings.Lines(rest) {
		if mark := strings.TrimRight(line, " \t\n"); mark == fence || mark == "..." {
			var meta metaReader
			fields := parse([]byte(rest[:length]), &meta)
			if len(fields) == 0 && fence == "---" && beginsWithKey(rest) {
				return nil, text, lineError{above + 1, errors.New("the front matter is not valid YAML, so it is read as text and gives no meta; write each key once, as `key: value`, and put a value that has a colon in quotes")}
			} else if len(fields) == 0 {
				break
			}
			title, about := fields["title"], fields["description"]
			return []block{
				{kind: heading, text: phrase.OneLine(title.text), place: above + title.line, meta: meta.result()},
				{text: strings.TrimSpace(about.text), place: above + about.line},
			}, rest[length+len(line):], nil
		}
		length += len(line)
	}
	return nil, text, nil
}

// beginsWithKey tells front matter from prose between two rules, which begins with a capital or has spaces before its colon.
func beginsWithKey(header string) bool {
	colon := strings.IndexAny(header, ":：")
	return colon > 0 && strings.Trim(header[:colon], "abcdefghijklmnopqrstuvwxyz_-") == "" && !strings.HasPrefix(header[colon:], "://")
}

func yamlFields(header []byte, meta *metaReader) map[string]headerField {
	var nodes map[string]yaml.Node
	if yaml.Unmarshal(header, &nodes) != nil {
		return nil
	}
	fields := map[string]headerField{}
	for key, node := range nodes {
		fields[key] = headerField{node.Value, node.Line}
		meta.add(key, func() any { return meta.fromYAML(&node, 0) })
	}
	return fields
}

// tomlFields stops at the first table, whose keys are not the page's, or at a syntax error.
func tomlFields(header []byte, meta *metaReader) map[string]headerField {
	fields := map[string]headerField{}
	var p toml.Parser
	for p.Reset(header); p.NextExpression() && p.Expression().Kind == toml.KeyValue; {
		if key := p.Expression().Key(); key.Next() && key.IsLast() {
			name, v := string(key.Node().Data), p.Expression().Value()
			fields[name] = headerField{string(v.Data), p.Shape(key.Node().Raw).Start.Line}
			meta.add(name, func() any { return meta.fromTOML(v, 0) })
		}
	}
	return fields
}
