package dsl

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/text/textfile"
)

// maxFlows bounds the flows that one flow runs, counted once for each caller.
const maxFlows = 1000

// subflowAt returns the flow that an option names. It returns nil if the flow
// cannot be read, or has errors that hide its fields.
func subflowAt(s *section, option string) *compiler {
	written, given := s.Constant(option).(string)
	if !given {
		return nil
	}
	path := s.c.path(written)
	child := s.c.subflows[path]
	if child == nil {
		if child = s.c.compileSubflow(path, s.pos(option)); child == nil {
			return nil
		}
		s.c.subflows[path] = child
	}
	s.refer(inspect.Subflow, path, s.pos(option))
	if child.top == nil || child.unreadable["state"] {
		return nil
	}
	s.owner.subflow = child
	return child
}

// compileSubflow returns nil after reporting, at pos, why the file cannot be a subflow.
func (c *compiler) compileSubflow(path string, pos diag.Pos) *compiler {
	data, err := textfile.ReadFS(c.FS, path, syntax.MaxFileSize)
	if err != nil {
		c.Errorf(pos, "unknown-file", "%v", err)
		return nil
	}
	for caller := c; caller != nil; caller = caller.parent {
		if c.sameFile(caller.source.Path, path) {
			c.Errorf(pos, "recursion", "%s would run itself; repeat work with a loop of edges, or with for_each", path)
			return nil
		}
	}
	if len(c.files) >= maxFlows {
		c.Errorf(pos, "limit", "a flow may run %d flows at most, at all depths together", maxFlows)
		return nil
	}
	child := c.compile(Source{Path: path, Data: data}, c)
	if child.HasErrors() { // its warnings are reported only when it is checked itself
		c.List = append(c.List, child.findings(false)...)
	}
	return child
}

// sameFile also sees through links, where the file system is backed by the OS.
func (b *build) sameFile(x, y string) bool {
	stat := os.Stat
	if b.FS != nil {
		stat = func(path string) (fs.FileInfo, error) { return fs.Stat(b.FS, filepath.ToSlash(path)) }
	}
	infoX, errX := stat(x)
	infoY, errY := stat(y)
	return filepath.Clean(x) == filepath.Clean(y) || errX == nil && errY == nil && os.SameFile(infoX, infoY)
}

// stateFields returns a graph's fields without their reducers.
func stateFields(g *engine.Graph) []value.Field {
	return lists.Map(g.Fields, func(f engine.Field) value.Field { return f.Field })
}
