package knowledge

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/search/index"
	"github.com/graphrun/graphrun/internal/search/rank"
	"github.com/graphrun/graphrun/internal/search/rowfile"
	"github.com/graphrun/graphrun/internal/search/searchapi"
	"github.com/graphrun/graphrun/internal/search/terms"
)

// A Shared is like a Base, but keeps its index in a Library. Whichever process
// first meets some documents reads and embeds them for all.
type Shared struct {
	config  Config
	library Library
	family  string
	current atomic.Pointer[sharedIndex]

	refreshing turn // guards the next two
	surveyed   string
	nextSurvey time.Time
}

// NewShared returns a Shared without touching any file or the library.
func NewShared(config Config, library Library) *Shared {
	config = config.withDefaults()
	family := shortDigest(fmt.Sprintf("%q %d %d %s %d", config.Files, config.ChunkSize, config.ChunkOverlap, recipe(), index.Version))
	return &Shared{config: config, library: library, family: family, refreshing: newTurn()}
}

// Retrieve implements searchapi.Retriever. It first brings the index up to date.
func (s *Shared) Retrieve(ctx context.Context, query searchapi.Query) ([]value.Document, error) {
	hits, err := retrieve(ctx, s, s.config.Embedder, query)
	return hits, s.config.named(err)
}

func (s *Shared) keepFresh(ctx context.Context) error {
	if s.refreshing.isTaken() && s.current.Load() != nil {
		return nil
	}
	if err := s.refreshing.take(ctx); err != nil {
		return err
	}
	defer s.refreshing.release()
	if s.current.Load() != nil && time.Now().Before(s.nextSurvey) {
		return nil
	}
	_, err := s.refresh(ctx, job{notify: true})
	return err
}

func (s *Shared) shortlist(ctx context.Context, query searchapi.Query, near []float32) ([]value.Document, error) {
	x := s.current.Load()
	if x.Keywords.Len == 0 {
		return []value.Document{}, x.unreadable()
	}
	hits, err := rank.Shortlist(ctx, x, query, near)
	if errors.Is(err, errUnembedded) {
		if _, err = x.embed(ctx, job{dimensions: len(near)}); err == nil {
			hits, err = rank.Shortlist(ctx, x, query, near)
		}
	}
	return hits, err
}

func (s *Shared) repair(ctx context.Context, _ int) error {
	if err := s.refreshing.take(ctx); err != nil {
		return err
	}
	defer s.refreshing.release()
	_, err := s.refresh(ctx, job{thorough: true, notify: true})
	return err
}

// Index is like Base.Index.
func (s *Shared) Index(ctx context.Context, progress func(done, total int)) (Report, error) {
	if err := s.refreshing.take(ctx); err != nil {
		return Report{}, s.config.named(err)
	}
	defer s.refreshing.release()
	j := job{thorough: true, progress: progress}
	report, err := s.refresh(ctx, j)
	if err == nil {
		err = s.current.Load().unreadable()
	}
	if err == nil && s.config.Embedder != nil {
		report.Embedded, err = s.current.Load().embed(ctx, j)
	}
	return report, s.config.named(err)
}

// A sharedIndex is one of a Library's. It implements rank.Index.
type sharedIndex struct {
	*Shared
	snapshot
	serial int64
}

// errUnembedded means that some chunks have no vector yet.
var errUnembedded = fmt.Errorf("%w: vectors are missing", rowfile.ErrDamaged)

// model tells apart the models that a server has run under one name.
func (s *Shared) model(dimensions int) string {
	return fmt.Sprint(s.config.Embedder.Name(), "/", dimensions)
}

func (x *sharedIndex) Candidates(ctx context.Context, query *terms.Query, near []float32, limit int) (_ []rank.Candidate, err error) {
	var cosines []float32
	if near != nil {
		if cosines, err = x.library.Cosines(ctx, x.serial, x.model(len(near)), near); err != nil {
			return nil, err
		}
		if len(cosines) != x.Keywords.Len {
			return nil, errUnembedded
		}
	}
	return x.Keywords.Candidates(ctx, query, cosines, limit)
}

// embed stores the vectors that the library lacks, and counts them.
func (x *sharedIndex) embed(ctx context.Context, j job) (done int, err error) {
	if j.dimensions == 0 {
		probe, err := rank.Embed(ctx, x.config.Embedder, []string{"size"})
		if err != nil {
			return 0, err
		}
		j.dimensions = len(probe[0])
	}
	unlock, err := x.library.LockIndexes(ctx, x.family)
	if err != nil {
		return 0, err
	}
	defer unlock()
	missing, err := x.library.Unembedded(ctx, x.serial, x.model(j.dimensions))
	if err != nil {
		return 0, err
	}
	err = embedChunks(ctx, x.config.Embedder, x.Keywords, missing, j, func(texts []string, vectors [][]float32) error {
		if len(vectors[0]) != j.dimensions {
			return errOtherModel
		}
		keys := make([][]byte, len(texts))
		for i, text := range texts {
			keys[i] = keyBytes(text)
		}
		done += len(texts)
		return x.library.PutEmbeddings(ctx, x.model(j.dimensions), keys, vectors)
	})
	return done, err
}

func keyBytes(text string) []byte {
	key := index.KeyOf(text)
	return key[:]
}
