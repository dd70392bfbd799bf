package service

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
)

// A client of chat completions keeps the conversation itself, and sends it whole each
// time. An end user must not put words in the assistant's mouth that way, so a hash of
// each reply is kept, and a reply that has none is refused.

const replyLifetime = 30 * 24 * time.Hour

func (u *endUser) replyKey(flow, text string) string {
	return fmt.Sprintf("reply %x", sha256.Sum256([]byte(value.JSON([]string{flow, u.name, strings.Join(strings.Fields(text), " ")}))))
}

// NoteReply lets an end user send a reply back as a part of the conversation. For the operator it does nothing.
func (c Client) NoteReply(ctx context.Context, flow, text string) error {
	if c.endUser == nil {
		return nil
	}
	return c.service.store.PutCached(ctx, store.Entry{Key: c.endUser.replyKey(flow, text), Owner: c.user, ExpiresAt: time.Now().Add(replyLifetime)})
}

// earlierTurns checks the one field that a user's request may set: the conversation of a new thread.
func (u *endUser) earlierTurns(ctx context.Context, graph *engine.Graph, thread engine.Thread, set map[string]any) (map[string]any, error) {
	if len(set) == 0 {
		return nil, nil
	}
	field, _ := graph.Field(graph.Conversation)
	start, _ := value.Elements(field.Start())
	given, _ := value.Elements(set[graph.Conversation])
	if len(set) > 1 || len(given) <= len(start) || thread.Head != "" {
		return nil, engine.Forbiddenf("a user may not replace a field")
	}
	turns, err := ownMessages(given[len(start):], func(text string) error {
		entry, err := u.service.store.Cached(ctx, u.replyKey(graph.Name, text))
		if errors.Is(err, store.ErrNotFound) || err == nil && entry.ExpiresAt.Before(time.Now()) {
			return engine.Forbiddenf("the assistant's message %.40q is not one that this flow has lately sent this user; leave it out", text)
		}
		return err
	})
	return map[string]any{graph.Conversation: slices.Concat(start, turns)}, err
}
