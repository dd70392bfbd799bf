package dsl

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/grammar"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/text/textfile"
	"github.com/graphrun/graphrun/nodes"
)

// An inclusion is a file that is part of a flow's text: a library, a prompt or a list of examples.
type inclusion struct {
	*syntax.File
	isLibrary bool
	namedAt   diag.Pos // first
}

// read reports at pos why a file cannot be read. One that is missing still
// counts among the flow's files, so that a server notices when it appears.
func (c *compiler) read(path string, pos diag.Pos) (data []byte, ok bool) {
	if !slices.Contains(c.files, path) {
		c.files = append(c.files, path)
	}
	data, err := textfile.ReadFS(c.FS, path, syntax.MaxFileSize)
	if c.replay != nil && errors.Is(err, fs.ErrNotExist) {
		data, err = c.replay.borrow(c.FS, path, err)
	}
	if err != nil {
		c.Errorf(pos, "unknown-file", "%v", err)
	}
	return data, err == nil
}

// includeText returns the text of the file whose path n holds. It is Invalid after an error.
func (c *compiler) includeText(n *syntax.Node) *syntax.Node {
	invalid := &syntax.Node{Kind: syntax.Invalid, Pos: n.Pos}
	if !c.isScalar(n, "a file's path") {
		return invalid
	}
	path := n.Pos.Resolve(n.Text)
	if i := slices.IndexFunc(c.included, func(f inclusion) bool { return f.Name == path && !f.isLibrary && f.Root != nil }); i >= 0 {
		return c.included[i].Root
	}
	data, ok := c.read(path, n.Pos)
	if !ok {
		return invalid
	}
	file, findings := syntax.ParseText(path, data)
	c.List, c.included = append(c.List, findings...), append(c.included, inclusion{File: file, namedAt: n.Pos})
	if file.Root == nil {
		return invalid
	}
	return file.Root
}

func looksLikePromptFile(text string) bool {
	return !strings.ContainsFunc(text, unicode.IsSpace) && !strings.Contains(text, "${") &&
		slices.Contains([]string{".md", ".txt", ".prompt"}, strings.ToLower(filepath.Ext(text)))
}

// withFiles returns a mapping of options in which each {file: PATH} that stands
// for text is replaced by that text. It is n itself if there is none.
func (c *compiler) withFiles(n *syntax.Node, options []nodes.Option) *syntax.Node {
	var pairs []syntax.Pair
	for i, pair := range n.Pairs {
		if pair.Value.Kind != syntax.Map {
			continue
		}
		at, v := slices.IndexFunc(options, func(o nodes.Option) bool { return o.Name == pair.Key.Text }), pair.Value
		switch {
		case at < 0:
		case options[at].Kind == nodes.Group:
			v = c.withFiles(v, options[at].Options)
		case grammar.TakesText(&options[at]) && v.Get("file") != nil:
			if extra := slices.IndexFunc(v.Pairs, func(p syntax.Pair) bool { return p.Key.Text != "file" }); extra >= 0 {
				c.Errorf(v.Pairs[extra].Key.Pos, "unknown-key", "{file: PATH} takes no other key; the file is a template, and sees the same names as text written here")
			}
			c.index.Path(v.Get("file"))
			v = c.includeText(v.Get("file"))
		}
		if v != pair.Value {
			if pairs == nil {
				pairs = slices.Clone(n.Pairs)
			}
			pairs[i].Value = v
		}
	}
	if pairs == nil {
		return n
	}
	return &syntax.Node{Kind: syntax.Map, Pos: n.Pos, Pairs: pairs}
}

// finish gives findings their source lines, and drops the warnings that comments
// silence. A prompt has no comments, so its are on the line that names it.
func (c *compiler) finish(list diag.List) diag.List {
	for _, f := range c.included {
		if !f.isLibrary {
			naming := c.file
			if i := slices.IndexFunc(c.included, func(other inclusion) bool { return other.Name == f.namedAt.File }); i >= 0 {
				naming = c.included[i].File
			}
			list = slices.DeleteFunc(list, func(d diag.Diagnostic) bool {
				return d.File == f.Name && d.Severity == diag.Warning && naming.Silences(f.namedAt.Line, d.Code)
			})
		}
		list = f.Finish(list)
	}
	return c.file.Finish(list)
}
