package engine

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/codec"
)

// A client may send the same long var, such as a system prompt, with every run. So a
// large var is a record of its own, under its hash, and the run's record only names it.

const smallestSharedVar = 512

// appendRun adds the current run's record to records, with those of its large vars that the thread may lack.
func (s *commitBuffer) appendRun(records []store.Record) []store.Record {
	stored := *s.run
	stored.sharedVars = nil
	for name, v := range s.run.vars {
		body := codec.Encode(nil, v)
		if len(body) < smallestSharedVar {
			continue
		}
		if stored.sharedVars == nil {
			stored.vars = maps.Clone(stored.vars)
		}
		key := hexDigest(string(body))
		delete(stored.vars, name)
		if setKey(&stored.sharedVars, name, key); !s.storedVars[key] {
			setKey(&s.storedVars, key, true)
			records = append(records, store.Record{Table: tableVars, Key: key, Body: body})
		}
	}
	return append(records, store.Record{Table: tableRuns, Key: stored.id, Body: encodeRun(&stored)})
}

// readSharedVars completes the vars of a run that was just decoded.
func (v view) readSharedVars(r *run) error {
	for name, key := range r.sharedVars {
		body, err := v.records.Get(tableVars, key)
		if err == nil {
			r.vars[name], err = codec.Decode(string(body))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// varsOf returns the keys of the large vars of the runs that match.
func (v view) varsOf(matches func(run string) bool) (map[string]bool, error) {
	keys := map[string]bool{}
	return keys, v.each(store.Range{Table: tableRuns}, func(record store.Record) error {
		if !matches(record.Key) {
			return nil
		}
		r, err := decodeRun(record.Key, record.Body)
		for _, key := range r.sharedVars {
			keys[key] = true
		}
		return damaged(v.ID, "run "+record.Key, err)
	})
}

// dropUnusedVars removes the large vars that no run of a locked thread names.
func (t Threads) dropUnusedVars(ctx context.Context, id string, writer store.Writer) error {
	c, err := readThread(ctx, t.store, id, func(v view) (c store.Commit, err error) {
		c.Thread = v.Thread
		c.Thread.Body = bytes.Clone(v.Body)
		err = v.each(store.Range{Table: tableVars}, func(record store.Record) error {
			c.Drop = append(c.Drop, store.Only(tableVars, record.Key))
			return nil
		})
		if err != nil || c.Drop == nil {
			return c, err
		}
		used, err := v.varsOf(func(string) bool { return true })
		c.Drop = slices.DeleteFunc(c.Drop, func(r store.Range) bool { return used[r.From] })
		return c, err
	})
	if err != nil || len(c.Drop) == 0 {
		return err
	}
	return writer.Commit(ctx, c)
}
