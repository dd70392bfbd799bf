// Package lsp offers a workspace to an editor, by the Language Server Protocol.
package lsp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/graphrun/graphrun/internal/app/workspace"
)

// A server handles one message at a time, so that each sees the edits before it.
type server struct {
	out, log  io.Writer
	version   string
	workspace *workspace.Workspace
	documents map[string]document // the open ones, by path
	published map[string]string   // by path: the findings that the editor shows, if any
	changed   bool                // since they were published

	client                protocol.ClientCapabilities
	initialized, shutDown bool
	writeErr              error
}

type document struct {
	uri     uri.URI // as the editor spells it
	version int32
}

// Serve returns when the editor says exit, or hangs up. It writes its own faults to log.
func Serve(ctx context.Context, in io.Reader, out, log io.Writer, version string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := &server{out: out, log: log, version: version, workspace: workspace.New(), documents: map[string]document{}, published: map[string]string{}}
	const backlog = 64
	messages, handlers := make(chan incoming, backlog), s.handlers()
	go readMessages(in, messages, ctx.Done())
	for s.writeErr == nil {
		if s.changed && len(messages) == 0 { // of quick edits, only the last is checked
			s.changed = false
			_, _ = s.guarded(func() (any, error) { s.publish(); return nil, nil })
		}
		select {
		case <-ctx.Done():
			return nil
		case m, more := <-messages:
			if note, _ := m.Message.(*jsonrpc2.Notification); note != nil && note.Method() == protocol.MethodExit && !s.shutDown {
				return errors.New("the editor said exit without shutdown")
			} else if !more || note != nil && note.Method() == protocol.MethodExit {
				return nil
			}
			s.handle(m, handlers)
		}
	}
	return fmt.Errorf("writing to the editor: %w", s.writeErr)
}

// A handler takes the parameters of a request or a notification.
type handler func(params jsonrpc2.RawMessage) (any, error)

func request[P, R any](answer func(*P) (R, error)) handler {
	return func(raw jsonrpc2.RawMessage) (any, error) {
		var params P
		if err := protocol.Unmarshal(raw, &params); err != nil {
			return nil, jsonrpc2.Errorf(jsonrpc2.InvalidParams, "%v", err)
		}
		return answer(&params)
	}
}

func notification[P any](take func(*P)) handler {
	return request(func(params *P) (any, error) { take(params); return nil, nil })
}

func (s *server) handlers() map[string]handler {
	return map[string]handler{
		protocol.MethodInitialize:  request(s.initialize),
		protocol.MethodInitialized: func(jsonrpc2.RawMessage) (any, error) { s.watchFiles(); return nil, nil },
		protocol.MethodShutdown:    func(jsonrpc2.RawMessage) (any, error) { s.shutDown, s.changed = true, false; return nil, nil },

		protocol.MethodTextDocumentDidOpen:                s.didOpen,
		protocol.MethodTextDocumentDidChange:              notification(s.didChange),
		protocol.MethodTextDocumentDidSave:                notification(s.didSave),
		protocol.MethodTextDocumentDidClose:               notification(s.didClose),
		protocol.MethodWorkspaceDidChangeWatchedFiles:     notification(s.didChangeFiles),
		protocol.MethodWorkspaceDidChangeWorkspaceFolders: notification(s.didChangeFolders),

		protocol.MethodTextDocumentCodeAction:        request(s.codeActions),
		protocol.MethodTextDocumentCompletion:        request(s.complete),
		protocol.MethodTextDocumentHover:             request(s.hover),
		protocol.MethodTextDocumentDefinition:        request(s.definition),
		protocol.MethodTextDocumentReferences:        request(s.references),
		protocol.MethodTextDocumentDocumentHighlight: request(s.highlights),
		protocol.MethodTextDocumentDocumentSymbol:    request(s.outline),
		protocol.MethodTextDocumentPrepareRename:     request(s.prepareRename),
		protocol.MethodTextDocumentRename:            request(s.rename),
	}
}

func (s *server) handle(in incoming, handlers map[string]handler) {
	call := func(method string, params jsonrpc2.RawMessage) (any, error) {
		switch {
		case s.shutDown, s.initialized && method == protocol.MethodInitialize:
			return nil, jsonrpc2.Errorf(jsonrpc2.InvalidRequest, "it is too late for %s", method)
		case !s.initialized && method != protocol.MethodInitialize:
			return nil, jsonrpc2.NewError(jsonrpc2.ServerNotInitialized, "initialize must come first")
		case handlers[method] == nil:
			return nil, jsonrpc2.ErrMethodNotFound
		}
		return s.guarded(func() (any, error) { return handlers[method](params) })
	}
	switch m := in.Message.(type) {
	case *jsonrpc2.Call:
		result, err := call(m.Method(), m.Params())
		s.respond(m.ID(), result, err)
	case *jsonrpc2.Notification:
		if _, err := call(m.Method(), m.Params()); errors.Is(err, jsonrpc2.ErrInvalidParams) {
			fmt.Fprintf(s.log, "%s: %v\n", m.Method(), err)
		}
	case nil:
		s.respond(jsonrpc2.ID{}, nil, in.err)
	}
}

// guarded turns a panic into an error: the editor's other files still need the server.
func (s *server) guarded(work func() (any, error)) (result any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			fmt.Fprintf(s.log, "internal error: %v\n%s", cause, debug.Stack())
			result, err = nil, jsonrpc2.Errorf(jsonrpc2.InternalError, "internal error: %v", cause)
		}
	}()
	return work()
}

func (s *server) respond(id jsonrpc2.ID, result any, err error) {
	var body []byte
	if err == nil {
		body, err = protocol.Marshal(result)
	}
	if _, hasCode := errors.AsType[*jsonrpc2.Error](err); err != nil && !hasCode {
		err = jsonrpc2.NewError(jsonrpc2.Code(protocol.LSPErrorCodesRequestFailed), err.Error())
	}
	s.send(jsonrpc2.NewResponse(id, body, err))
}

func (s *server) send(m jsonrpc2.Message) { s.writeErr = cmp.Or(s.writeErr, writeMessage(s.out, m)) }

// encode takes a value that this package made, which is always valid.
func encode(v any) []byte {
	body, err := protocol.Marshal(v)
	if err != nil {
		panic(err)
	}
	return body
}

func (s *server) notify(method string, params any) {
	s.send(jsonrpc2.NewNotification(method, encode(params)))
}

func (s *server) initialize(p *protocol.InitializeParams) (*protocol.InitializeResult, error) {
	folders, _ := p.WorkspaceFolders.Get()
	if root := p.RootURI; folders == nil && root != nil { //nolint:staticcheck // some editors send nothing else
		folders = []protocol.WorkspaceFolder{{URI: *root}}
	}
	s.workspace.SetFolders(pathsOf(folders))
	s.client, s.initialized = p.Capabilities, true
	yes := protocol.Boolean(true)
	return &protocol.InitializeResult{
		ServerInfo: protocol.ServerInfo{Name: "graphrun", Version: protocol.NewOptional(s.version)},
		Capabilities: protocol.ServerCapabilities{
			TextDocumentSync:   &protocol.TextDocumentSyncOptions{OpenClose: new(true), Change: new(protocol.TextDocumentSyncKindIncremental), Save: yes},
			CompletionProvider: &protocol.CompletionOptions{TriggerCharacters: []string{".", "{", "/", "<", `"`, "'"}},
			HoverProvider:      yes, DefinitionProvider: yes, ReferencesProvider: yes, DocumentHighlightProvider: yes, DocumentSymbolProvider: yes,
			RenameProvider:     &protocol.RenameOptions{PrepareProvider: new(true)},
			CodeActionProvider: &protocol.CodeActionOptions{CodeActionKinds: []protocol.CodeActionKind{protocol.CodeActionKindQuickFix}},
			Workspace:          &protocol.WorkspaceOptions{WorkspaceFolders: &protocol.WorkspaceFoldersServerCapabilities{Supported: new(true), ChangeNotifications: yes}},
		},
	}, nil
}

// watchFiles asks to be told of changes on disk. The answer is of no interest.
func (s *server) watchFiles() {
	if w := s.client.Workspace; w == nil || w.DidChangeWatchedFiles == nil || !isTrue(w.DidChangeWatchedFiles.DynamicRegistration) {
		return
	}
	options := protocol.DidChangeWatchedFilesRegistrationOptions{Watchers: []protocol.FileSystemWatcher{{GlobPattern: protocol.Pattern("**/*.{yaml,yml,json,jsonl,md,txt,prompt,csv,tsv}")}}}
	s.send(jsonrpc2.NewCall(jsonrpc2.NewStringID("watch"), protocol.MethodClientRegisterCapability, encode(protocol.RegistrationParams{
		Registrations: []protocol.Registration{{ID: "watch", Method: protocol.MethodWorkspaceDidChangeWatchedFiles, RegisterOptions: encode(options)}},
	})))
}

func isTrue(flag *bool) bool { return flag != nil && *flag }
