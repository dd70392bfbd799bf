package dsl

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/text/textfile"
)

// A Replay is what came of playing the stored threads with both versions of a flow.
type Replay struct {
	Findings Diagnostics

	Threads int // that the old version reproduces, and that have a turn
	Turns   int // of those, as far as the new version got
	Stopped int // those of Threads that need a new call
	Partial int // those of Threads whose first turns were left out
	Own     int // those of Threads with a run that exactly the old version made
	// Unreproduced holds the ids of the other threads, sorted.
	Unreproduced map[engine.Mismatch][]string
	// Borrowed lists the files that one version names and lacks, for which the other's were read.
	Borrowed []string
}

// Replay plays the old version's stored threads with the new one, and says which would take another route
// and which prompts would change. It calls no model or tool, and only reads the store.
func (c *Change) Replay(ctx context.Context, s store.Store) (*Replay, error) {
	r := &replayer{Change: c, pairs: map[string]*versionPair{}, groups: map[groupKey]*group{}}
	r.result.Unreproduced = map[engine.Mismatch][]string{}
	var err error
	if r.plain, err = r.compile(nil); err != nil {
		return nil, err
	}
	threads := engine.NewThreads(s)
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for _, name := range c.Names {
		for thread, err := range s.List(ctx, store.Filter{Flow: name}) {
			if err != nil {
				return nil, cmp.Or(workers.Wait(), err)
			}
			workers.Go(func() error { return r.replay(ctx, threads, thread.ID) })
		}
	}
	if err := workers.Wait(); err != nil {
		return nil, err
	}
	for _, ids := range r.result.Unreproduced {
		slices.Sort(ids)
	}
	r.result.Findings = r.findings()
	r.result.Borrowed = slices.Concat(r.plain.before.replay.borrowed, r.plain.after.replay.borrowed)
	return &r.result, nil
}

// A replayer gathers what the threads of one replay show.
type replayer struct {
	*Change
	plain *versionPair // with no var overridden

	mu     sync.Mutex
	pairs  map[string]*versionPair // by the overridden vars that are built into them
	groups map[groupKey]*group
	result Replay
}

func (r *replayer) replay(ctx context.Context, threads engine.Threads, id string) error {
	t := &threadComparison{replayer: r, id: id}
	outcome, err := threads.Replay(ctx, id, t)
	if errors.Is(err, store.ErrNotFound) { // it was deleted or pruned meanwhile
		return nil
	} else if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	result := &r.result
	if outcome.Mismatch != engine.Reproduced {
		result.Unreproduced[outcome.Mismatch] = append(result.Unreproduced[outcome.Mismatch], id)
	}
	result.Turns += outcome.Turns
	if outcome.Turns > 0 || len(t.found) > 0 {
		result.Threads++
		result.Stopped += oneIf(outcome.Stopped)
		result.Partial += oneIf(outcome.Partial)
		result.Own += oneIf(outcome.Own)
	}
	for key, g := range t.found {
		r.groups[key] = g.mergedWith(r.groups[key])
	}
	return nil
}

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// A versionPair is both versions, compiled for a replay.
type versionPair struct {
	before, after *compiler
	flows         map[*engine.Graph]*flowTraits // with their subflows
}

func (r *replayer) compile(vars map[string]any) (*versionPair, error) {
	before, oldErr := compileForReplay(r.before, r.after, vars)
	after, nextErr := compileForReplay(r.after, r.before, vars)
	if err := cmp.Or(oldErr, nextErr); err != nil {
		return nil, err
	}
	pair := &versionPair{before: before, after: after, flows: map[*engine.Graph]*flowTraits{}}
	pair.describe(before, after.graph)
	pair.describe(after, after.graph)
	return pair, nil
}

func compileForReplay(version, other *compiler, vars map[string]any) (*compiler, error) {
	options := version.Options
	options.Vars, options.IndexDir = map[string]string{}, ""
	for name, v := range vars {
		if _, isDeclared := version.vars[name]; isDeclared {
			options.Vars[name] = value.Text(v)
		}
	}
	b := newBuild(options)
	b.errorKind, b.replay = version.errorKind, &replayBuild{folder: filepath.Dir(version.source.Path), other: filepath.Dir(other.source.Path)}
	c := b.compile(version.source)
	if c.HasErrors() {
		return nil, c.findings(false)
	}
	return c, c.overrideErr
}

// pairFor compiles the versions again only for vars that a setting reads.
func (r *replayer) pairFor(vars map[string]any) (*versionPair, error) {
	fixed := maps.Clone(vars)
	maps.DeleteFunc(fixed, func(name string, _ any) bool {
		_, before := r.plain.before.graph.FixedVars[name]
		_, after := r.plain.after.graph.FixedVars[name]
		return !before && !after
	})
	if len(fixed) == 0 {
		return r.plain, nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	key := value.JSON(fixed)
	if r.pairs[key] == nil {
		pair, err := r.compile(fixed)
		if err != nil {
			return nil, err
		}
		const maxPairs = 32
		if len(r.pairs) == maxPairs {
			clear(r.pairs)
		}
		r.pairs[key] = pair
	}
	return r.pairs[key], nil
}

// A replayBuild lets a version be a lone copy of its file, as Diff does.
type replayBuild struct {
	folder, other string // of this version and of the other
	borrowed      []string
}

// borrow reads the other version's file in place of one that is missing, or else returns missing.
func (b *replayBuild) borrow(files fs.FS, path string, missing error) ([]byte, error) {
	relative, err := filepath.Rel(b.folder, path)
	if err != nil {
		return nil, missing
	}
	data, err := textfile.ReadFS(files, filepath.Join(b.other, relative), syntax.MaxFileSize)
	if err != nil {
		return nil, missing
	}
	if !slices.Contains(b.borrowed, path) {
		b.borrowed = append(b.borrowed, path)
	}
	return data, nil
}
