package lsp

import (
	"path/filepath"
	"unicode/utf16"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/graphrun/graphrun/internal/app/workspace"
	"github.com/graphrun/graphrun/internal/lang/diag"
)

// The protocol counts lines from 0, and columns from 0 in UTF-16 units. The compiler counts both from 1, in characters.

func (s *server) pathOf(u uri.URI) string { return s.workspace.Within(fileOf(u)) }

// fileOf is "" for a document that is no file, such as an old version from git.
func fileOf(u uri.URI) string {
	if !u.IsFile() {
		return ""
	}
	return filepath.Clean(u.FsPath())
}

func pathsOf(folders []protocol.WorkspaceFolder) (paths []string) {
	for _, folder := range folders {
		if path := fileOf(folder.URI); path != "" {
			paths = append(paths, path)
		}
	}
	return paths
}

func (s *server) uriOf(path string) uri.URI {
	if d, isOpen := s.documents[path]; isOpen {
		return d.uri
	}
	return uri.File(path)
}

// offsetOf takes a place past the end of a line for its end, as the protocol asks.
func offsetOf(t *workspace.Text, p protocol.Position) int {
	line, start := t.Line(int(p.Line) + 1)
	units := int(p.Character)
	for i, r := range line {
		if units -= utf16.RuneLen(r); units < 0 {
			return start + i
		}
	}
	return start + len(line)
}

func unitsIn(text string) (units uint32) {
	for _, r := range text {
		units += uint32(utf16.RuneLen(r)) //nolint:gosec // 1 or 2
	}
	return units
}

func positionOf(t *workspace.Text, line, column int) protocol.Position {
	line = max(line, 1)
	_, start := t.Line(line)
	return protocol.Position{Line: uint32(line - 1), Character: unitsIn(t.String()[start:t.Offset(line, column)])} //nolint:gosec // positive
}

func (s *server) place(p protocol.TextDocumentPositionParams) diag.Pos {
	path := s.pathOf(p.TextDocument.URI)
	return s.workspace.Pos(path, offsetOf(s.workspace.Text(path), p.Position))
}

// A converter turns places into ranges, and reads each file once.
type converter struct {
	*server
	texts map[string]*workspace.Text
}

func (s *server) converter() converter { return converter{s, map[string]*workspace.Text{}} }

func (c converter) text(path string) *workspace.Text {
	if c.texts[path] == nil {
		c.texts[path] = c.workspace.Text(path)
	}
	return c.texts[path]
}

func (c converter) rangeOf(pos diag.Pos) protocol.Range {
	t := c.text(pos.File)
	return protocol.Range{Start: positionOf(t, pos.Line, pos.Column), End: positionOf(t, pos.Line, pos.Column+pos.Length)}
}

func (c converter) location(pos diag.Pos) protocol.Location {
	return protocol.Location{URI: c.uriOf(pos.File), Range: c.rangeOf(pos)}
}

func (c converter) workspaceEdit(edits ...diag.Edit) *protocol.WorkspaceEdit {
	changes := map[uri.URI][]protocol.TextEdit{}
	for _, e := range edits {
		u := c.uriOf(e.File)
		changes[u] = append(changes[u], protocol.TextEdit{Range: c.rangeOf(e.Pos), NewText: c.text(e.File).WithOwnLineEnds(e.Text)})
	}
	return &protocol.WorkspaceEdit{Changes: changes}
}
