package engine

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/graphrun/graphrun/engine/store"
)

// DefaultUser owns the threads that are started without a user.
const DefaultUser = "default"

// CheckOwner returns [ErrNotOwner] if the thread belongs to another flow or
// another user. An empty name is not compared.
func (t Thread) CheckOwner(flow, user string) error {
	var err error
	switch {
	case t.User != "" && user != "" && user != t.User:
		err = fmt.Errorf("thread %q belongs to another user than %q", t.ID, user)
	case t.Flow != "" && flow != "" && flow != t.Flow:
		err = fmt.Errorf("thread %q belongs to the flow %q, not %q", t.ID, t.Flow, flow)
	default:
		return nil
	}
	return refuse(taggedError{err, ErrNotOwner})
}

func checkOwner(header store.Thread, flow, user string) error {
	return Thread{ID: header.ID, Flow: header.Flow, User: header.User}.CheckOwner(flow, user)
}

// As returns the threads as one user may see them. Its List has only that
// user's, and its other methods refuse the rest with [ErrNotOwner].
func (t Threads) As(user string) Threads { return Threads{userThreads{t.store, user}, t.items, user} }

// userThreads checks the owner in the transaction that reads the thread.
type userThreads struct {
	store.Threads
	user string
}

func (u userThreads) Read(ctx context.Context, id string, read func(store.Thread, store.Records) error) error {
	return u.Threads.Read(ctx, id, func(header store.Thread, records store.Records) error {
		if err := checkOwner(header, "", u.user); err != nil {
			return err
		}
		return read(header, records)
	})
}

func (u userThreads) List(ctx context.Context, filter store.Filter) iter.Seq2[store.Thread, error] {
	filter.User = cmp.Or(filter.User, u.user)
	if (Thread{User: filter.User}).CheckOwner("", u.user) != nil {
		return func(func(store.Thread, error) bool) {}
	}
	return u.Threads.List(ctx, filter)
}

const (
	maxThreadID = 512              // bytes
	maxUserName = maxThreadID + 64 // leaves room for a name that is made from a thread's id
)

// Check reports why a new thread could not have the target's id or user. An
// empty one passes, since it will be filled in.
func (t Target) Check() error {
	err := cmp.Or(checkName("thread's id", t.Thread, maxThreadID), checkName("user's name", t.User, maxUserName))
	switch {
	case err != nil:
		return err
	case t.Thread == "." || t.Thread == ".." || strings.ContainsFunc(t.Thread, unicode.IsControl):
		// No URL could reach such a thread.
		return refusef("the thread's id %q must have no control characters, and must not be . or ..", t.Thread)
	default:
		return nil
	}
}

func checkName(what, name string, limit int) error {
	switch {
	case len(name) > limit:
		return refusef("the %s is longer than %d bytes", what, limit)
	case !utf8.ValidString(name):
		return refusef("the %s %q is not valid UTF-8", what, name)
	default:
		return nil
	}
}
