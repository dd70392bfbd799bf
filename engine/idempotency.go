package engine

import (
	"context"
	"strings"

	"github.com/graphrun/graphrun/engine/store"
)

func (inv *invocation) rememberKey() {
	if inv.options.Key != "" {
		inv.put(tableRequests, inv.options.Key, []byte(inv.run.id))
	}
	if inv.options.Restartable {
		inv.run.repliesTo = inv.options.Key
	}
}

// runByKey returns nil if the thread has not seen the key.
func (v view) runByKey(key string) (*run, error) {
	if key == "" {
		return nil, nil
	}
	id, err := v.records.Get(tableRequests, key)
	if err != nil {
		return nil, ignoreNotFound(err)
	}
	return v.runByID(string(id))
}

// repeat serves a request whose key has been seen before.
func (inv *invocation) repeat(ctx context.Context, servedBy *run) (*Result, error) {
	if servedBy.id != inv.run.id {
		result := describe(inv.header, inv.state, servedBy, &journal{})
		result.Reply, result.Unanswered = strings.Join(inv.said, "\n\n"), nil
		return result, nil
	}
	if inv.run.status == Unfinished || inv.run.status == Failed && inv.options.Restartable {
		if err := inv.resume(ctx, nil, nil); err != nil {
			return nil, err
		}
	}
	return inv.result(ctx), nil
}

// say adds to the reply. What is kept of it is committed with the step that said it.
func (inv *invocation) say(texts []string) {
	for _, text := range texts {
		if key := inv.run.repliesTo; key != "" {
			inv.put(tableReplies, repliesOf(key).From+newOrderedID(), []byte(text))
		}
		inv.said = append(inv.said, text)
	}
}

func repliesOf(key string) store.Range {
	return store.Range{Table: tableReplies, From: digest(key), To: digest(key) + "\xff"}
}

// replies returns what the earlier calls with a key said, and any that went on with their run.
func (v view) replies(key string) (texts []string, err error) {
	err = v.each(repliesOf(key), func(record store.Record) error {
		texts = append(texts, string(record.Body))
		return nil
	})
	return texts, err
}
