package memory

import (
	"context"
	"strings"
	"time"

	"github.com/graphrun/graphrun/engine/store"
)

const ownPrefix = "thread:"

// OwnUser returns the user of a thread for which nobody names one, where
// threads are different people's: on a server, or in a batch.
func OwnUser(thread string) string { return ownPrefix + thread }

// IsOwnUser reports whether user was made for a thread. A thread's copy has the same user.
func IsOwnUser(user string) bool { return strings.HasPrefix(user, ownPrefix) }

// ForgetOwnUser erases the memory that a deleted thread had to itself, unless a
// copy of the thread shares it. It leaves any other user alone.
func ForgetOwnUser(ctx context.Context, s store.Store, user string) error {
	if !IsOwnUser(user) {
		return nil
	}
	own := UserNamespace(user)
	used, err := read(ctx, s, func(items store.Items) ([]store.Namespace, error) { return namespaces(items, own) })
	if err != nil || len(used) == 0 {
		return err
	}
	for _, err := range s.List(ctx, store.Filter{User: user}) {
		return err
	}
	client := Client{Store: s, Now: time.Now()}
	_, err = client.Forget(ctx, "", own, Selection{All: true})
	return err
}
