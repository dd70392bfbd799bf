// Package syntax reads YAML or JSON into a tree in which every value keeps its
// position, and reports what yaml.v3 would misread or explain badly.
//
// Mistakes are found in three places. The scanner goes through a file that does
// not parse entry by entry, and blanks the values it can explain, so that the
// rest can be checked. What still does not parse is located by bisection. The
// builder compares the tree with the source, for what was silently misread.
package syntax

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/text/textfile"
)

// MaxFileSize is the size, in bytes, of the largest file that Parse reads.
const MaxFileSize = 8 << 20

const (
	maxDepth    = 100      // of lists and mappings
	maxValues   = 500_000  // keys included, once aliases are expanded
	maxText     = 64 << 20 // bytes in all scalars, once aliases are expanded
	maxFindings = 100      // after which parsing stops
)

const (
	codeSyntax      = "yaml-syntax"
	codeIndent      = "yaml-indent"
	codeTag         = "yaml-tag"
	codeComment     = "yaml-comment"
	codeQuotes      = "needs-quotes"
	codePunctuation = "punctuation"
	codeDuplicate   = "duplicate-key"
	codeDocument    = "extra-document"
	codeEncoding    = "encoding"
	codeLimit       = "limit"
	codeIgnore      = "unknown-code"
)

// A File is a parsed file.
type File struct {
	Name string
	// Root is nil if an error left the file's structure in doubt.
	// It is a Null node if the file is empty.
	Root *Node

	source    *source
	multiline []*Node // the scalars that take more than one line, in file order
}

// Parse reads data, which is UTF-8 unless a byte order mark says otherwise. The File is never nil.
func Parse(name string, data []byte) (*File, diag.List) {
	p := parser{source: newSource(name, "")}
	file := &File{Name: name}
	if p.load(data) {
		if documents, ok := p.documents(); ok {
			file.Root, file.multiline = p.build(documents)
		}
	}
	file.source = p.source
	return file, file.Finish(p.found)
}

// ParseText reads a file that is not YAML, such as a prompt. Its Root is a String
// with all of the text but the line breaks at its end. The File is never nil.
func ParseText(name string, data []byte) (*File, diag.List) {
	p := parser{source: newSource(name, "")}
	file := &File{Name: name}
	if text, ok := p.decode(data); ok {
		p.source = newSource(name, text)
		file.Root = &Node{Kind: String, Pos: p.pos(0, ""), Text: strings.TrimRight(text, "\n"), written: &written{source: text}}
	}
	file.source = p.source
	return file, p.found
}

// A parser holds what the phases of Parse share.
type parser struct {
	*source
	found diag.List
}

func (p *parser) decode(data []byte) (text string, ok bool) {
	if len(data) > MaxFileSize {
		p.found.Errorf(p.pos(0, ""), codeLimit, "the file is larger than the limit of %d MiB", MaxFileSize>>20)
		return "", false
	}
	text, err := textfile.Decode(data)
	if bad, ok := errors.AsType[*textfile.Error](err); ok {
		p.found.Errorf(diag.Pos{File: p.name, Line: bad.Line, Column: bad.Column}, codeEncoding, "%s", bad.Msg)
	}
	return text, err == nil
}

func (p *parser) load(data []byte) bool {
	text, ok := p.decode(data)
	if !ok {
		return false
	}
	if separators(text) > maxValues {
		p.found.Errorf(p.pos(0, ""), codeLimit, "the file has more than %d lines and values; split it", maxValues)
		return false
	}
	p.source = newSource(p.name, text)
	if at := strings.IndexFunc(text, func(r rune) bool { return r < ' ' && !isBlank(r) }); at >= 0 {
		p.found.Errorf(p.pos(at, ""), codeEncoding,
			`the control character %U cannot stand in YAML; delete it, or write \x%02X inside double quotes`, text[at], text[at])
		return false
	}
	return true
}

// separators estimates the number of values, before yaml.v3 spends memory on each.
func separators(text string) int {
	n := 0
	for _, separator := range []string{"\n", ",", "[", "{", "- ", "? "} {
		n += strings.Count(text, separator)
	}
	return n
}

// documents parses the text, or if that fails a copy in which the scanner has blanked the broken values.
func (p *parser) documents() ([]*yaml.Node, bool) {
	documents, err := decode(p.text)
	if err == nil && !strings.ContainsAny(p.text, "："+oddSpaces) {
		return documents, true
	}
	repaired, ok := p.scan(err != nil)
	if !ok {
		return nil, false
	}
	if repaired != p.text {
		documents, err = decode(repaired)
	}
	if err != nil {
		p.reportFailure(repaired, err)
	}
	return documents, err == nil
}

// decode returns the documents in text that are not empty.
func decode(text string) ([]*yaml.Node, error) { return decodeFrom(strings.NewReader(mask(text))) }

func decodeFrom(masked io.Reader) (documents []*yaml.Node, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("yaml: %v", cause)
		}
	}()
	decoder := yaml.NewDecoder(masked)
	for {
		document := new(yaml.Node)
		if err := decoder.Decode(document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		if root := document.Content[0]; root.Kind != yaml.ScalarNode || root.Value != "" || root.Style != 0 {
			documents = append(documents, document)
		}
	}
}

// ParseAs reads the text of a flag as a value of type t: as JSON, or else as
// YAML, which takes True, and the [a,b] that a shell makes of ["a","b"].
func ParseAs(t value.Type, text string) (any, error) {
	v, err := t.Parse(text)
	if _, notJSON := value.ParseJSON(text); err == nil || notJSON == nil || t.Kind == value.String {
		return v, err
	}
	file, findings := Parse("", []byte(text))
	if len(findings) > 0 || file.Root.Kind == Null {
		return nil, err
	}
	v, misfit := t.Coerce(file.Root.Value())
	if misfit != nil && file.Root.IsScalar() {
		return nil, err
	}
	return v, misfit
}
