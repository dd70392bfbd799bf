// Stock fills a database for the rows that delete, erase and search. It writes
// threads straight to the store, as copies of a real turn, to be quick.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/graphrun/graphrun/bench/flows"
	"github.com/graphrun/graphrun/bench/job"
	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/store/bolt"
	"github.com/graphrun/graphrun/internal/search/memory"
	"github.com/graphrun/graphrun/internal/storage/dump"
	"github.com/graphrun/graphrun/internal/storage/postgres"
)

func main() { job.Serve(do) }

var longAgo = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

func do(j *job.Job) (_ string, err error) {
	var db store.Store = bolt.Open(j.DB)
	if postgres.IsURL(j.DB) {
		db = postgres.Open(j.DB)
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	ctx := context.Background()
	switch j.Work {
	case "memories":
		return "", memories(ctx, db, j.Size, time.Time{})
	case "expired":
		return "", memories(ctx, db, j.Size, longAgo.Add(time.Hour))
	case "long":
		return "", run(ctx, db, "loop", engine.Input{Target: engine.Target{Thread: "long"}, Edits: engine.Edits{Set: map[string]any{"limit": j.Size - 1}}})
	case "threads":
		return "", threads(ctx, db, j.Size, "hello", 256, searchable)
	case "bulky": // of about 80 kB each, with ten users
		return "", threads(ctx, db, j.Size, strings.Repeat("lorem ipsum ", 2800), 100, func(i int, t *store.Thread) map[string]any {
			t.User = fmt.Sprint("user-", i%10)
			return nil
		})
	default:
		return "", fmt.Errorf("unknown work %q", j.Work)
	}
}

func memories(ctx context.Context, db store.Store, count int, expires time.Time) error {
	changes := make([]memory.Change, count)
	for i := range changes {
		changes[i] = memory.Change{Namespace: memory.UserNamespace("ann"), Text: fmt.Sprint("Has ordered the article ", i), Expires: expires}
	}
	_, err := (&memory.Client{Store: db, Now: longAgo}).Apply(ctx, "", changes...)
	return err
}

func run(ctx context.Context, db store.Store, name string, input engine.Input) error {
	path := name + ".yaml"
	data, err := flows.Files.ReadFile(path)
	if err != nil {
		return err
	}
	flow, err := dsl.Compile(dsl.Source{Path: path, Data: data}, dsl.Options{})
	if err == nil {
		_, err = engine.NewRunner(flow.Graph, db).Start(ctx, input, engine.Options{MaxSteps: math.MaxInt})
	}
	return err
}

// searchable makes the twenty oldest threads special, so that a search which scans finds them last.
func searchable(i int, t *store.Thread) map[string]any {
	metadata := map[string]any{"ticket": i, "team": "team-" + strconv.Itoa(i%3)}
	if t.User = fmt.Sprint("user-", i%7); i < 20 {
		t.ID, t.Status, t.User, metadata["plan"] = fmt.Sprint("old-", i), string(engine.Failed), "founder", "trial"
	}
	return metadata
}

// threads stores copies of a turn. Vary changes each one's header, and returns its metadata.
func threads(ctx context.Context, db store.Store, count int, message string, atOnce int, vary func(int, *store.Thread) map[string]any) error {
	scratch := store.InMemory()
	err := run(ctx, scratch, "chat", engine.Input{Target: engine.Target{Thread: "turn"}, Message: message})
	turn, loadErr := dump.Load(ctx, scratch, "turn")
	if err = cmp.Or(err, loadErr); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for i := range count {
		group.Go(func() (err error) {
			c := turn
			c.Thread.ID = fmt.Sprintf("%036d", i) // as long as a server's, and in the order of time like them
			c.Thread.UpdatedAt = longAgo.Add(time.Duration(i) * time.Second)
			if c.Thread.Body, err = bodyWith(ctx, vary(i, &c.Thread)); err != nil {
				return err
			}
			w, err := db.Lock(ctx, c.Thread.ID, nil)
			if err != nil {
				return err
			}
			defer w.Unlock()
			return w.Commit(ctx, c)
		})
	}
	return group.Wait()
}

func bodyWith(ctx context.Context, metadata map[string]any) ([]byte, error) {
	scratch := store.InMemory()
	err := engine.NewThreads(scratch).Create(ctx, "t", "", metadata)
	c, loadErr := dump.Load(ctx, scratch, "t")
	return c.Thread.Body, cmp.Or(err, loadErr)
}
