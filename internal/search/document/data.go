package document

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"gopkg.in/yaml.v3"
)

func yamlBlocks(text string) ([]block, error) {
	d := yaml.NewDecoder(strings.NewReader(text))
	return dataBlocks(func() (*yaml.Node, error) {
		var document yaml.Node
		err := d.Decode(&document)
		if err != nil && !errors.Is(err, io.EOF) {
			err = fmt.Errorf("invalid YAML: %s", strings.TrimPrefix(err.Error(), "yaml: "))
		}
		return cmp.Or(document.Content...), err
	})
}

// jsonBlocks also takes several values in a row, since JSON lines are often named .json.
func jsonBlocks(text string) ([]block, error) {
	r := jsonReader{Decoder: json.NewDecoder(strings.NewReader(text)), text: text, line: 1}
	r.UseNumber()
	return dataBlocks(func() (*yaml.Node, error) {
		node, err := r.value(0)
		if err != nil && !errors.Is(err, io.EOF) {
			err = lineError{r.line, fmt.Errorf("invalid JSON: %w", err)}
		}
		return node, err
	})
}

// A jsonReader gives JSON the form of YAML, with its order, its lines and its numbers as they are written.
type jsonReader struct {
	*json.Decoder
	text         string
	offset, line int
	values       int
}

func (r *jsonReader) token(depth int) (json.Token, error) {
	token, err := r.Token()
	end := int(r.InputOffset())
	r.offset, r.line = end, r.line+strings.Count(r.text[r.offset:end], "\n")
	if errors.Is(err, io.EOF) && depth > 0 {
		err = io.ErrUnexpectedEOF
	}
	return token, err
}

func (r *jsonReader) value(depth int) (*yaml.Node, error) {
	token, err := r.token(depth)
	if err != nil {
		return nil, err
	} else if r.values++; r.values > maxElements || depth > maxXMLDepth {
		return nil, errTooMuchData
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: r.line}
	switch token {
	case json.Delim('{'):
		node.Kind = yaml.MappingNode
	case json.Delim('['):
		node.Kind = yaml.SequenceNode
	case nil:
		node.Value = "null"
		return node, nil
	default:
		node.Value = fmt.Sprint(token)
		return node, nil
	}
	for r.More() {
		child, err := r.value(depth + 1)
		if err != nil {
			return nil, err
		}
		node.Content = append(node.Content, child)
	}
	if _, err = r.token(depth + 1); err == nil && node.Kind == yaml.MappingNode && len(node.Content)%2 != 0 {
		err = errors.New("a key has no value")
	}
	return node, err
}
