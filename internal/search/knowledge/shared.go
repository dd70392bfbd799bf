package knowledge

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/search/index"
	"github.com/graphrun/graphrun/internal/search/rank"
	"github.com/graphrun/graphrun/internal/search/rowfile"
	"github.com/graphrun/graphrun/internal/search/searchapi"
)

// A Shared is like a Base, but keeps its index in a Library. The first process
// that sees a set of documents reads and embeds them for all the others.
type Shared struct {
	searcher
	library Library
	family  string // a digest of the settings
	current atomic.Pointer[sharedIndex]
	listed  string // the sum of the listing that current fits; refreshing guards it
}

// NewShared returns a Shared without touching any file or the library.
func NewShared(config Config, library Library) *Shared {
	s := &Shared{library: library}
	s.searcher = newSearcher(config, s)
	s.family = shortDigest(fmt.Sprintf("%q %d %d %s %d", config.Files, s.config.ChunkSize, s.config.ChunkOverlap, analysisVersion(), index.Version))
	return s
}

func (s *Shared) isOpen() bool { return s.current.Load() != nil }

func (s *Shared) shortlist(ctx context.Context, query searchapi.Query, near []float32) ([]value.Document, error) {
	x := s.current.Load()
	if x.Keywords.Len == 0 {
		return []value.Document{}, x.unreadable()
	}
	if near == nil {
		return x.Keywords.Shortlist(ctx, query, nil)
	}
	cosines, err := s.library.Cosines(ctx, x.serial, s.model(len(near)), near)
	if err == nil && len(cosines) != x.Keywords.Len { // some chunks have no vector yet
		if _, err = x.embed(ctx, refreshOptions{dimensions: len(near)}); err == nil {
			cosines, err = s.library.Cosines(ctx, x.serial, s.model(len(near)), near)
		}
	}
	if err != nil {
		return nil, err
	}
	if len(cosines) != x.Keywords.Len {
		return nil, fmt.Errorf("%w: vectors are missing", rowfile.ErrDamaged)
	}
	return x.Keywords.Shortlist(ctx, query, cosines)
}

func (s *Shared) complete(ctx context.Context, report *Report, o refreshOptions) error {
	x := s.current.Load()
	err := x.unreadable()
	if err == nil && s.config.Embedder != nil {
		report.Embedded, err = x.embed(ctx, o)
	}
	return err
}

// A sharedIndex is one index in a Library.
type sharedIndex struct {
	*Shared
	snapshot
	serial int64
}

// model includes the size of the vectors, since a server may run another model under the same name.
func (s *Shared) model(dimensions int) string {
	return fmt.Sprint(s.config.Embedder.Name(), "/", dimensions)
}

// embed stores the vectors that the library lacks, and counts them.
func (x *sharedIndex) embed(ctx context.Context, o refreshOptions) (done int, err error) {
	if o.dimensions == 0 {
		probe, err := rank.Embed(ctx, x.config.Embedder, []string{"size"})
		if err != nil {
			return 0, err
		}
		o.dimensions = len(probe[0])
	}
	unlock, err := x.library.LockIndexes(ctx, x.family)
	if err != nil {
		return 0, err
	}
	defer unlock()
	missing, err := x.library.Unembedded(ctx, x.serial, x.model(o.dimensions))
	if err != nil {
		return 0, err
	}
	err = embedChunks(ctx, x.config.Embedder, x.Keywords, missing, o, func(texts []string, vectors [][]float32) error {
		if len(vectors[0]) != o.dimensions {
			return errOtherModel
		}
		keys := make([][]byte, len(texts))
		for i, text := range texts {
			keys[i] = keyBytes(text)
		}
		done += len(texts)
		return x.library.PutEmbeddings(ctx, x.model(o.dimensions), keys, vectors)
	})
	return done, err
}

func keyBytes(text string) []byte {
	key := index.KeyOf(text)
	return key[:]
}
