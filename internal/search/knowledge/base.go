// Package knowledge keeps an index of a flow's documents up to date and searches it.
//
// The index is a cache. Whatever is missing, stale or damaged in it is made
// again from the documents, and what can be kept is kept, vectors above all.
package knowledge

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/search/document"
	"github.com/graphrun/graphrun/internal/search/rank"
	"github.com/graphrun/graphrun/internal/search/rowfile"
	"github.com/graphrun/graphrun/internal/search/searchapi"
	"github.com/graphrun/graphrun/internal/search/terms"
)

// The size of chunks, in characters, unless a Config says otherwise.
const (
	DefaultChunkSize    = 1000
	DefaultChunkOverlap = 150
)

// A Config is one entry of a flow's knowledge section.
type Config struct {
	Name         string
	Owner        string             // tells this entry from all others in a database, also once it is edited
	Dir          string             // the flow file's folder
	Files        []document.Pattern // relative to Dir
	ChunkSize    int                // 0 for the default size and overlap
	ChunkOverlap int
	Embedder     modelapi.Embedder // optional
	IndexDir     string            // where the index is saved; "" keeps it in memory
	Notify       func(string)      // optional; hears of what went wrong without stopping a search
}

func (c Config) withDefaults() Config {
	if c.ChunkSize == 0 {
		c.ChunkSize, c.ChunkOverlap = DefaultChunkSize, DefaultChunkOverlap
	}
	if c.Notify == nil {
		c.Notify = func(string) {}
	}
	return c
}

func (c Config) absoluteDir() string {
	if dir, err := filepath.Abs(c.Dir); err == nil {
		return dir
	}
	return c.Dir
}

func (c Config) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("knowledge %q: %w", c.Name, err)
}

// A Base is a knowledge base. It implements searchapi.Retriever and is safe for
// concurrent use.
type Base struct {
	config Config

	refreshing turn // guards the next three
	folder     folder
	names      fileNames
	nextSurvey time.Time

	inUse   sync.RWMutex // held for reading while current is searched, for writing to change it
	current *snapshot
}

// New returns a Base without touching any file.
func New(config Config) *Base {
	b := &Base{config: config.withDefaults(), refreshing: newTurn(), folder: diskFolder(config.IndexDir)}
	if config.IndexDir == "" {
		b.folder = memoryOver(nil)
	}
	return b
}

// Retrieve implements searchapi.Retriever. It first brings the index up to date.
func (b *Base) Retrieve(ctx context.Context, query searchapi.Query) ([]value.Document, error) {
	hits, err := retrieve(ctx, b, b.config.Embedder, query)
	return hits, b.config.named(err)
}

// A keeper has an index: a Base or a Shared.
type keeper interface {
	keepFresh(ctx context.Context) error
	shortlist(ctx context.Context, query searchapi.Query, near []float32) ([]value.Document, error)
	repair(ctx context.Context, dimensions int) error
}

func retrieve(ctx context.Context, b keeper, embedder modelapi.Embedder, query searchapi.Query) ([]value.Document, error) {
	if err := b.keepFresh(ctx); err != nil {
		return nil, err
	}
	if strings.TrimSpace(query.Text) == "" {
		return []value.Document{}, nil
	}
	var near []float32
	if embedder != nil {
		vectors, err := rank.Embed(ctx, embedder, []string{query.Text})
		if err != nil {
			return nil, err
		}
		near = vectors[0]
	}
	hits, err := b.shortlist(ctx, query, near)
	if errors.Is(err, rowfile.ErrDamaged) || errors.Is(err, errOtherModel) || errors.Is(err, errClosed) {
		if err = b.repair(ctx, len(near)); err == nil {
			hits, err = b.shortlist(ctx, query, near)
		}
	}
	if err != nil {
		return nil, err
	}
	return rank.Finish(ctx, query, hits)
}

var errClosed = errors.New("closed during a search")

func (b *Base) shortlist(ctx context.Context, query searchapi.Query, near []float32) ([]value.Document, error) {
	b.inUse.RLock()
	defer b.inUse.RUnlock()
	switch s := b.current; {
	case s == nil:
		return nil, errClosed
	case s.Keywords.Len == 0:
		return []value.Document{}, s.unreadable()
	case near != nil && len(near) != s.Vectors.Dimensions:
		return nil, errOtherModel
	default:
		return rank.Shortlist(ctx, s.Index, query, near)
	}
}

// A Report says what Index did.
type Report struct {
	Files    int      `json:"files"`
	Chunks   int      `json:"chunks"`
	Added    int      `json:"added"`    // files
	Changed  int      `json:"changed"`  // files
	Removed  int      `json:"removed"`  // files
	Embedded int      `json:"embedded"` // chunks sent to the model
	Problems []string `json:"problems"` // what could not be read, now or when it last changed
}

// Index checks the whole index and brings it up to date. Progress, which may be
// nil, counts the files and then, from 0 again, the chunks that need embedding.
// Problems go into the Report and not to Notify.
func (b *Base) Index(ctx context.Context, progress func(done, total int)) (Report, error) {
	if err := b.refreshing.take(ctx); err != nil {
		return Report{}, b.config.named(err)
	}
	defer b.refreshing.release()
	report, err := b.refresh(ctx, job{thorough: true, progress: progress})
	if err == nil {
		err = b.current.unreadable()
	}
	return report, b.config.named(err)
}

// Close releases the index's files, once any search or refresh has ended. A
// later search opens them again.
func (b *Base) Close() error {
	b.refreshing <- struct{}{}
	defer b.refreshing.release()
	b.use(nil)
	return nil
}

// Matches returns the byte ranges of text that the query's words match, in
// order and apart, for marking.
func Matches(query searchapi.Query, text string) []terms.Span {
	return terms.NewQuery(query.Text, query.Expand).Spans(text)
}
