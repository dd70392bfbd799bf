package knowledge

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/search/rank"
	"github.com/graphrun/graphrun/internal/search/rowfile"
	"github.com/graphrun/graphrun/internal/search/searchapi"
)

// After listing the files, a searcher waits this many times as long as that took
// before it lists them again. A small folder is then always fresh, and a large
// one costs 2% of the time.
const listingPause = 50

// A backend stores an index: a Base in files, a Shared in a database. Only
// isOpen and shortlist are called without the searcher's refreshing lock.
type backend interface {
	isOpen() bool
	// update opens or builds the index of the listed files.
	update(ctx context.Context, files listing, o refreshOptions) (Report, error)
	// complete does what Index needs after update, and fails if no document could be read.
	complete(ctx context.Context, report *Report, o refreshOptions) error
	shortlist(ctx context.Context, query searchapi.Query, near []float32) ([]value.Document, error)
}

// A searcher decides when its backend's index is refreshed, and searches it.
type searcher struct {
	config  Config
	backend backend

	refreshing  *semaphore.Weighted // a mutex whose wait a context can end
	nextListing time.Time

	queries    queryVectors
	unknownKey atomic.Pointer[string] // the last of which there was a notice
}

func newSearcher(config Config, b backend) searcher {
	return searcher{config: config.withDefaults(), backend: b, refreshing: semaphore.NewWeighted(1)}
}

type refreshOptions struct {
	verify     bool // read all of the index to find damage
	notify     bool // pass problems to Config.Notify
	dimensions int  // of the model's vectors; 0 if not known yet
	progress   func(done, total int)
}

func (o refreshOptions) advance(done, total int) {
	if o.progress != nil {
		o.progress(done, total)
	}
}

// Retrieve implements searchapi.Retriever. It first brings the index up to date.
func (s *searcher) Retrieve(ctx context.Context, query searchapi.Query) (hits []value.Document, err error) {
	defer func() { err = s.config.named(err) }()
	if err := s.keepFresh(ctx); err != nil {
		return nil, err
	}
	if strings.TrimSpace(query.Text) == "" {
		return []value.Document{}, nil
	}
	near, wasKept, err := s.queries.embed(ctx, s.config.Embedder, query.Text)
	if err != nil {
		return nil, err
	}
	hits, err = s.backend.shortlist(ctx, query, near)
	if wasKept && errors.Is(err, errOtherModel) { // the vector may be what is out of date, and not the index
		s.queries.forget()
		if near, _, err = s.queries.embed(ctx, s.config.Embedder, query.Text); err == nil {
			hits, err = s.backend.shortlist(ctx, query, near)
		}
	}
	if errors.Is(err, rowfile.ErrDamaged) || errors.Is(err, errOtherModel) || errors.Is(err, errClosed) {
		if err = s.repair(ctx, len(near)); err == nil {
			hits, err = s.backend.shortlist(ctx, query, near)
		}
	}
	if err != nil {
		return nil, err
	}
	return rank.Finish(ctx, query, hits)
}

// Index checks the whole index and brings it up to date. Progress, which may be
// nil, counts the files and then, from 0 again, the chunks that need embedding.
// Problems go into the Report and not to Notify.
func (s *searcher) Index(ctx context.Context, progress func(done, total int)) (Report, error) {
	if err := s.refreshing.Acquire(ctx, 1); err != nil {
		return Report{}, s.config.named(err)
	}
	defer s.refreshing.Release(1)
	o := refreshOptions{verify: true, progress: progress}
	report, err := s.refresh(ctx, o)
	if err == nil {
		err = s.backend.complete(ctx, &report, o)
	}
	return report, s.config.named(err)
}

// keepFresh refreshes if it is time to list the files again. While another
// goroutine does that, searches use the previous index.
func (s *searcher) keepFresh(ctx context.Context) error {
	if !s.refreshing.TryAcquire(1) {
		if s.backend.isOpen() {
			return nil
		}
		if err := s.refreshing.Acquire(ctx, 1); err != nil {
			return err
		}
	}
	defer s.refreshing.Release(1)
	if s.backend.isOpen() && time.Now().Before(s.nextListing) {
		return nil
	}
	_, err := s.refresh(ctx, refreshOptions{notify: true})
	return err
}

// repair refreshes after a search has found the index damaged, closed or made by another model.
func (s *searcher) repair(ctx context.Context, dimensions int) error {
	if err := s.refreshing.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.refreshing.Release(1)
	_, err := s.refresh(ctx, refreshOptions{verify: true, notify: true, dimensions: dimensions})
	return err
}

// refresh brings the index up to date. The caller holds s.refreshing.
func (s *searcher) refresh(ctx context.Context, o refreshOptions) (Report, error) {
	start := time.Now()
	files, err := listFiles(s.config)
	if err != nil {
		return Report{}, err
	}
	next := start.Add(listingPause * time.Since(start))
	report, err := s.backend.update(ctx, files, o)
	if report.Skipped = files.skipped; report.Partial {
		next = time.Now().Add(ocrPause)
	}
	if err == nil {
		s.nextListing = next
	}
	return report, err
}
