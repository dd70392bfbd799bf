package lsp

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lists"
)

// publish sends the findings of each file that was edited, or whose findings have changed. It never speaks of other people's files.
func (s *server) publish() {
	byFile := map[string]diag.List{}
	for path := range s.published {
		byFile[path] = nil
	}
	for path := range s.documents {
		if s.workspace.Knows(path) {
			byFile[path] = nil
		}
	}
	for _, d := range s.workspace.Findings() {
		byFile[d.File] = append(byFile[d.File], d)
	}
	for _, path := range slices.Sorted(maps.Keys(byFile)) {
		if summary := fmt.Sprint(len(byFile[path]), lists.Map(byFile[path], diag.Diagnostic.String)); s.published[path] != summary {
			s.show(path, byFile[path])
			s.published[path] = summary
		}
	}
}

func (s *server) show(path string, findings diag.List) {
	params := protocol.PublishDiagnosticsParams{URI: s.uriOf(path), Diagnostics: lists.Map(findings, s.converter().diagnostic)}
	if d, isOpen := s.documents[path]; isOpen {
		params.Version.Set(d.version)
	}
	s.notify(protocol.MethodTextDocumentPublishDiagnostics, params)
}

func (c converter) diagnostic(d diag.Diagnostic) protocol.Diagnostic {
	severity := protocol.DiagnosticSeverityError
	if d.Severity == diag.Warning {
		severity = protocol.DiagnosticSeverityWarning
	}
	if d.Length == 0 { // it concerns a whole line
		line, _ := c.text(d.File).Line(d.Line)
		d.Length = len(line)
	}
	return protocol.Diagnostic{
		Range: c.rangeOf(d.Pos), Severity: severity, Code: protocol.String(d.Code), Source: protocol.NewOptional("graphrun"), Message: protocol.String(d.Message),
	}
}

// codeActions offers the fixes of the findings on the lines asked for.
func (s *server) codeActions(p *protocol.CodeActionParams) (actions []protocol.CodeAction, _ error) {
	if len(p.Context.Only) > 0 && !slices.Contains(p.Context.Only, protocol.CodeActionKindQuickFix) {
		return nil, nil
	}
	c, path := s.converter(), s.pathOf(p.TextDocument.URI)
	for _, d := range s.workspace.Findings() {
		if d.File != path || d.Line-1 < int(p.Range.Start.Line) || d.Line-1 > int(p.Range.End.Line) {
			continue
		}
		if edit, ok := c.text(path).FixOf(d); ok {
			actions = append(actions, protocol.CodeAction{
				Title: titleOf(d.Fix), Kind: new(protocol.CodeActionKindQuickFix), IsPreferred: new(d.Fix.Certain),
				Diagnostics: []protocol.Diagnostic{c.diagnostic(d)}, Edit: c.workspaceEdit(edit),
			})
		}
	}
	return actions, nil
}

func titleOf(fix diag.Fix) string {
	if len(fix.New) > len(fix.Old) && strings.ContainsAny(fix.New[:1], `"'`) {
		return "Put the value in quotes"
	}
	return fmt.Sprintf("Change to %q", fix.New)
}
