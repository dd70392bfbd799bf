package lsp

import (
	"slices"

	"github.com/tidwall/gjson"
	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/graphrun/graphrun/internal/app/workspace"
)

// didOpen keeps the URI as it was sent: decoding respells it, and an editor may compare URIs as text.
func (s *server) didOpen(raw jsonrpc2.RawMessage) (any, error) {
	return notification(func(p *protocol.DidOpenTextDocumentParams) {
		if path := s.pathOf(p.TextDocument.URI); path != "" {
			s.setText(path, document{uri.URI(gjson.GetBytes(raw, "textDocument.uri").Str), p.TextDocument.Version}, workspace.NewText(p.TextDocument.Text))
		}
	})(raw)
}

func (s *server) didChange(p *protocol.DidChangeTextDocumentParams) {
	path := s.pathOf(p.TextDocument.URI)
	d, isOpen := s.documents[path]
	if !isOpen {
		return
	}
	t := s.workspace.Text(path)
	for _, change := range p.ContentChanges {
		switch c := change.(type) {
		case *protocol.TextDocumentContentChangeWholeDocument:
			t = workspace.NewText(c.Text)
		case *protocol.TextDocumentContentChangePartial:
			from := offsetOf(t, c.Range.Start)
			t = workspace.NewText(t.String()[:from] + c.Text + t.String()[max(from, offsetOf(t, c.Range.End)):])
		}
	}
	s.setText(path, document{d.uri, p.TextDocument.Version}, t)
}

func (s *server) setText(path string, d document, t *workspace.Text) {
	s.workspace.Open(path, t)
	s.documents[path], s.changed = d, true
	if _, shown := s.published[path]; shown {
		s.published[path] = "" // the editor has moved them with the text
	}
}

func (s *server) didClose(p *protocol.DidCloseTextDocumentParams) {
	path := s.pathOf(p.TextDocument.URI)
	if _, shown := s.published[path]; shown {
		s.show(path, nil) // while its URI is known
	}
	s.workspace.Close(path)
	delete(s.documents, path)
	delete(s.published, path)
	s.changed = true
}

func (s *server) didSave(p *protocol.DidSaveTextDocumentParams) {
	s.workspace.Changed(s.pathOf(p.TextDocument.URI))
	s.changed = true
}

func (s *server) didChangeFiles(p *protocol.DidChangeWatchedFilesParams) {
	for _, change := range p.Changes {
		s.workspace.Changed(s.pathOf(change.URI))
	}
	s.changed = true
}

func (s *server) didChangeFolders(p *protocol.DidChangeWorkspaceFoldersParams) {
	removed := pathsOf(p.Event.Removed)
	kept := slices.DeleteFunc(slices.Clone(s.workspace.Folders()), func(folder string) bool { return slices.Contains(removed, folder) })
	s.workspace.SetFolders(append(kept, pathsOf(p.Event.Added)...))
	s.changed = true
}
