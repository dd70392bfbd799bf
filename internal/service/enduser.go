package service

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/search/memory"
	"github.com/graphrun/graphrun/internal/service/queue"
)

// An end user is someone who has signed in, and whom nobody trusts. This file has what
// they may send, view.go what they may see, and enduser_threads.go what they may reach.
type endUser struct {
	name    string
	vars    map[string]any // from their token
	threads engine.Threads // theirs, unfiltered
	service *Service
}

// EndUser returns the client of someone who has signed in. In their runs, vars are given to every flow and subflow that has them.
func (s *Service) EndUser(name string, vars map[string]any) (Client, error) {
	// These would own what the command line and anonymous requests have stored.
	if name == "" || name == engine.DefaultUser || memory.IsOwnUser(name) {
		return Client{}, fmt.Errorf("%q cannot be a user's name", name)
	}
	if err := (engine.Target{User: name}).Check(); err != nil {
		return Client{}, err
	}
	u := &endUser{name, vars, engine.NewThreads(s.store).As(name), s}
	// A method of engine.Threads that enduser_threads.go does not replace finds the store closed.
	t := Threads{Threads: engine.NewThreads(closedStore{}), service: s, user: name, endUser: u}
	return Client{Threads: t, Runs: Runs{t}, service: s, user: name, endUser: u}, nil
}

// EndUser returns the name of the end user who is asking, or "" for the operator.
func (c Client) EndUser() string {
	if c.endUser == nil {
		return ""
	}
	return c.user
}

var errOperatorOnly = engine.Forbiddenf("only the operator may do that")

type closedStore struct{ store.Store }

func (closedStore) Lock(context.Context, string, func()) (store.Writer, error) {
	return nil, errOperatorOnly
}

func (closedStore) Read(context.Context, string, func(store.Thread, store.Records) error) error {
	return errOperatorOnly
}

func (closedStore) List(context.Context, store.Filter) iter.Seq2[store.Thread, error] {
	return func(yield func(store.Thread, error) bool) { yield(store.Thread{}, errOperatorOnly) }
}

func (closedStore) ReadItems(context.Context, func(store.Items) error) error { return errOperatorOnly }

func (closedStore) UpdateItems(context.Context, func(store.ItemWriter) error) error {
	return errOperatorOnly
}

// hide makes another's thread look like one that is not there.
func hide(thread string, err error) error {
	if errors.Is(err, engine.ErrNotOwner) || errors.Is(err, store.ErrNotFound) {
		return fmt.Errorf("thread %q was %w", thread, store.ErrNotFound)
	}
	return err
}

func (u *endUser) checkName(named string) error {
	if named != "" && named != u.name {
		return engine.Forbiddenf("a user may not name another; the token says who is asking")
	}
	return nil
}

// admit returns the record of a run as the user may ask for it. The request is built
// anew from what is allowed, so that whatever a later release adds to it is left out.
func (u *endUser) admit(ctx context.Context, graph *engine.Graph, thread engine.Thread, asked queue.Record) (record queue.Record, err error) {
	r := asked.Request
	switch isHead := r.At == "" || r.At == thread.Head || r.At == engine.Origin && thread.Head == ""; {
	case !isHead: // a branch would repeat the effects that followed
		err = engine.Forbiddenf("a user may not go back to an earlier checkpoint")
	case len(r.Vars) > 0:
		err = engine.Forbiddenf("a user may not set vars")
	case len(r.PauseBefore) > 0:
		err = engine.Forbiddenf("a user may not pause a run")
	default:
		err = u.checkName(asked.User)
	}
	if err != nil {
		return record, err
	}
	// A limit on steps is passed over, since some clients always send theirs.
	request := &queue.Request{
		Message: r.Message, Attach: r.Attach, Uploads: r.Uploads, Continue: r.Continue, Answers: r.Answers, Claims: u.vars,
		Turn: r.Turn, PreviousTurn: r.PreviousTurn, Temporary: r.Temporary, FromModel: r.FromModel, Modes: r.Modes,
	}
	if request.Writes, err = publicWrites(graph, r.Writes); err != nil {
		return record, err
	}
	if request.Set, err = u.earlierTurns(ctx, graph, thread, r.Set); err != nil {
		return record, err
	}
	return queue.Record{User: u.name, EndUser: true, Strategy: asked.Strategy, Metadata: asked.Metadata, Request: request}, nil
}

// publicWrites gives one error for a private field and for one that does not exist.
func publicWrites(graph *engine.Graph, writes map[string]any) (allowed map[string]any, err error) {
	allowed = maps.Clone(writes)
	for _, name := range slices.Sorted(maps.Keys(writes)) {
		field, declared := graph.Field(name)
		switch {
		case !declared || field.Public != engine.PublicWrite && name != graph.Conversation:
			return nil, engine.Forbiddenf("a user may not write the field %.80q", name)
		case field.Type.Kind == value.Messages:
			if allowed[name], err = ownMessages(writes[name], nil); err != nil {
				return nil, err
			}
		}
	}
	return allowed, nil
}

// ownMessages keeps only the id, text and files of each message. One that is not the user's must pass wasSaid, which may be nil.
func ownMessages(given any, wasSaid func(text string) error) ([]any, error) {
	list, isList := value.Elements(given)
	if !isList {
		list = []any{given}
	}
	own := make([]any, len(list))
	for i, element := range list {
		m, err := value.ToMessage(element)
		switch entries, _ := element.(map[string]any); {
		case entries["remove"] != nil || entries["remove_all"] != nil:
			return nil, engine.Forbiddenf("a user may not remove messages")
		case err != nil:
			return nil, refusef("message %d: %w", i+1, err)
		case len(m.ToolCalls) > 0, m.Role != value.RoleUser && (m.Role != value.RoleAssistant || wasSaid == nil || len(m.Files) > 0):
			return nil, engine.Forbiddenf("a user may send only messages of their own, with the role user and no tool calls")
		case m.Role == value.RoleAssistant:
			if err := wasSaid(m.Content); err != nil {
				return nil, err
			}
		}
		own[i] = value.Message{ID: m.ID, Role: m.Role, Content: m.Content, Files: m.Files}
	}
	return own, nil
}

// check refuses at once what the engine would refuse of a waiting thread when the run's turn has come.
func (u *endUser) check(ctx context.Context, graph *engine.Graph, thread engine.Thread, input engine.Input) error {
	if thread.Status != engine.Waiting && thread.Status != engine.Paused && len(input.Answers) == 0 {
		return nil
	}
	head, err := u.threads.Show(ctx, thread.ID, "")
	if err != nil {
		return hide(thread.ID, err)
	}
	return graph.CheckEndUser(head, input)
}
