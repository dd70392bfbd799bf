package lsp

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"go.lsp.dev/protocol"

	"github.com/graphrun/graphrun/internal/app/workspace"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/lists"
)

// icons has the nearest that the protocol offers for each kind of word.
var icons = [...]struct {
	item   protocol.CompletionItemKind
	symbol protocol.SymbolKind
}{
	inspect.Field:     {protocol.CompletionItemKindField, protocol.SymbolKindField},
	inspect.Var:       {protocol.CompletionItemKindConstant, protocol.SymbolKindConstant},
	inspect.Node:      {protocol.CompletionItemKindMethod, protocol.SymbolKindMethod},
	inspect.Model:     {protocol.CompletionItemKindModule, protocol.SymbolKindModule},
	inspect.Knowledge: {protocol.CompletionItemKindModule, protocol.SymbolKindPackage},
	inspect.Tool:      {protocol.CompletionItemKindFunction, protocol.SymbolKindFunction},
	inspect.Type:      {protocol.CompletionItemKindStruct, protocol.SymbolKindStruct},
	inspect.File:      {protocol.CompletionItemKindFile, protocol.SymbolKindFile},
	inspect.Folder:    {protocol.CompletionItemKindFolder, protocol.SymbolKindFile},
	inspect.Key:       {protocol.CompletionItemKindProperty, protocol.SymbolKindKey},
	inspect.Value:     {protocol.CompletionItemKindEnumMember, protocol.SymbolKindEvent},
	inspect.Function:  {protocol.CompletionItemKindFunction, protocol.SymbolKindFunction},
	inspect.Keyword:   {protocol.CompletionItemKindKeyword, protocol.SymbolKindOperator},
}

func markdown(text string) *protocol.MarkupContent {
	return &protocol.MarkupContent{Kind: protocol.MarkupKindMarkdown, Value: text}
}

func (s *server) complete(p *protocol.CompletionParams) (*protocol.CompletionList, error) {
	path := s.pathOf(p.TextDocument.URI)
	t := s.workspace.Text(path)
	offset := offsetOf(t, p.Position)
	_, lineStart := t.Line(int(p.Position.Line) + 1)
	before := t.String()[lineStart:offset]
	list, end := &protocol.CompletionList{}, protocol.Position{Line: p.Position.Line, Character: unitsIn(before)}
	// A list that opens unasked takes the next Enter, which after a mapping's brace is meant for a new line.
	if trigger := p.Context.TriggerCharacter; trigger != nil && *trigger == "{" && !strings.HasSuffix(before, "${") {
		return list, nil
	}
	for i, c := range s.workspace.Complete(path, offset) {
		if !strings.HasSuffix(before, c.Typed) { // it is written with escapes, or began on another line
			continue
		}
		start := protocol.Position{Line: end.Line, Character: end.Character - unitsIn(c.Typed)}
		item := protocol.CompletionItem{
			Label: c.Label, Kind: icons[c.Kind].item, SortText: protocol.NewOptional(fmt.Sprintf("%05d", i)),
			TextEdit: &protocol.TextEdit{Range: protocol.Range{Start: start, End: end}, NewText: cmp.Or(c.Text, c.Label)},
		}
		if c.Kind == inspect.Field && strings.HasPrefix(c.Typed, ".") {
			item.FilterText.Set("." + c.Label)
		}
		if c.Detail != "" {
			item.Detail.Set(c.Detail)
		}
		if c.Doc != "" {
			item.Documentation = protocol.String(c.Doc)
		}
		list.Items = append(list.Items, item)
	}
	return list, nil
}

func (s *server) hover(p *protocol.HoverParams) (*protocol.Hover, error) {
	text, pos := s.workspace.Hover(s.place(p.TextDocumentPositionParams))
	if text == "" {
		return nil, nil
	}
	return &protocol.Hover{Contents: markdown(text), Range: new(s.converter().rangeOf(pos))}, nil
}

func (s *server) definition(p *protocol.DefinitionParams) ([]protocol.Location, error) {
	return lists.Map(s.workspace.Definitions(s.place(p.TextDocumentPositionParams)), s.converter().location), nil
}

func (s *server) references(p *protocol.ReferenceParams) ([]protocol.Location, error) {
	return lists.Map(s.workspace.References(s.place(p.TextDocumentPositionParams), p.Context.IncludeDeclaration), s.converter().location), nil
}

func (s *server) highlights(p *protocol.DocumentHighlightParams) ([]protocol.DocumentHighlight, error) {
	c := s.converter()
	return lists.Map(s.workspace.Highlights(s.place(p.TextDocumentPositionParams)), func(pos diag.Pos) protocol.DocumentHighlight {
		return protocol.DocumentHighlight{Range: c.rangeOf(pos)}
	}), nil
}

func (s *server) outline(p *protocol.DocumentSymbolParams) ([]protocol.DocumentSymbol, error) {
	return lists.Map(s.workspace.Outline(s.pathOf(p.TextDocument.URI)), s.converter().symbol), nil
}

func (c converter) symbol(h workspace.Heading) protocol.DocumentSymbol {
	name := c.rangeOf(h.Pos)
	return protocol.DocumentSymbol{
		Name: h.Name, Detail: &h.Detail, Kind: icons[h.Kind].symbol, Children: lists.Map(h.Children, c.symbol),
		SelectionRange: name, Range: protocol.Range{Start: name.Start, End: c.rangeOf(h.End).End},
	}
}

func (s *server) prepareRename(p *protocol.PrepareRenameParams) (*protocol.PrepareRenamePlaceholder, error) {
	at := s.place(p.TextDocumentPositionParams)
	name, err := s.workspace.Renamable(at)
	if errors.Is(err, workspace.ErrNoName) {
		return nil, nil // another server may have one here
	}
	return &protocol.PrepareRenamePlaceholder{Range: s.converter().rangeOf(name.Use), Placeholder: name.Name}, err
}

func (s *server) rename(p *protocol.RenameParams) (*protocol.WorkspaceEdit, error) {
	edits, left, err := s.workspace.Rename(s.place(p.TextDocumentPositionParams), strings.TrimSpace(p.NewName))
	if err != nil {
		return nil, err
	}
	if left != nil {
		s.notify(protocol.MethodWindowShowMessage, protocol.ShowMessageParams{
			Type:    protocol.MessageTypeWarning,
			Message: "The old name remains in prose or in a recording. See whether it must change too: " + strings.Join(lists.Map(left, diag.Pos.String), ", "),
		})
	}
	return s.converter().workspaceEdit(edits...), nil
}
