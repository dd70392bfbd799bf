package memory

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/wire"
)

// A receipt is stored with a write, so that repeating the write after a crash
// changes nothing. It holds keys and no text, since forgetting would not reach that. Only
// a thread's latest run can repeat itself, so older runs' receipts are dropped.

// receiptTTL is how long the receipts of an idle thread survive pruning.
const receiptTTL = 90 * 24 * time.Hour

func (c *Client) receiptPrefix() string { return digest(c.Thread) + digest(c.Run) }

// receipt returns the keys that the write with this id gave, if it was made.
func (c *Client) receipt(items store.Items, ns store.Namespace, id string) (keys []string, made bool, err error) {
	if id == "" {
		return nil, false, nil
	}
	item, err := items.Get(ns, tableReceipts, c.receiptPrefix()+digest(id))
	if errors.Is(err, store.ErrNotFound) {
		return nil, false, nil
	}
	if err != nil {
		return nil, false, err
	}
	item.Body = bytes.Clone(item.Body) // the keys share it
	_, keys, err = readReceipt(ns, &item)
	return keys, true, err
}

func readReceipt(ns store.Namespace, item *store.Item) (time.Time, []string, error) {
	r := openBody(item)
	at, keys := r.Time(), r.Texts()
	return at, keys, damaged(ns, r.Close())
}

func (c *Client) putReceipt(items store.ItemWriter, ns store.Namespace, id string, keys []string) error {
	if id == "" {
		return nil
	}
	w := wire.Writer{format}
	w.Time(c.Now)
	w.Texts(keys)
	return items.Put(ns, store.Item{Table: tableReceipts, Key: c.receiptPrefix() + digest(id), Owner: c.owner(ns), Body: w})
}

func (c *Client) learntID(message string) string { return "learnt " + digest(c.Node) + message }

// Learnt returns those of the messages that the client's node has dealt with in this run.
func (c *Client) Learnt(ctx context.Context, ns store.Namespace, messages []string) ([]string, error) {
	return read(ctx, c.Store, func(items store.Items) (learnt []string, err error) {
		for _, message := range messages {
			if _, made, err := c.receipt(items, ns, c.learntID(message)); err != nil {
				return nil, err
			} else if made {
				learnt = append(learnt, message)
			}
		}
		return learnt, nil
	})
}

// recordWrite records a write, and drops the receipts of the thread's other runs.
func (c *Client) recordWrite(items store.ItemWriter, ns store.Namespace, id string, keys []string) error {
	if id == "" {
		return nil
	}
	thread, run := prefixRange(tableReceipts, digest(c.Thread)), prefixRange(tableReceipts, c.receiptPrefix())
	return errors.Join(
		items.Drop(ns, store.Range{Table: tableReceipts, From: thread.From, To: run.From}),
		items.Drop(ns, store.Range{Table: tableReceipts, From: run.To, To: thread.To}),
		c.putReceipt(items, ns, id, keys),
	)
}

// isStaleReceipt reports whether a receipt is older than receiptTTL.
func (c *Client) isStaleReceipt(ns store.Namespace, item *store.Item) (bool, error) {
	at, _, err := readReceipt(ns, item)
	return err == nil && c.Now.Sub(at) > receiptTTL, err
}
