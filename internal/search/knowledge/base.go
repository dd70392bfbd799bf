package knowledge

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/search/searchapi"
)

// A Base is a knowledge base whose index is in files. It implements
// searchapi.Retriever and is safe for concurrent use.
type Base struct {
	searcher
	folder folder // refreshing guards it and names
	names  fileNames

	inUse   sync.RWMutex // held for reading while current is searched, for writing to change it
	current *snapshot
}

// New returns a Base without touching any file.
func New(config Config) *Base {
	b := &Base{folder: diskFolder(config.IndexDir)}
	b.searcher = newSearcher(config, b)
	if config.IndexDir == "" {
		b.folder = memoryOver(nil)
	}
	return b
}

// Close releases the index's files, once any search or refresh has ended. A
// later search opens them again.
func (b *Base) Close() error {
	_ = b.refreshing.Acquire(context.Background(), 1) // fails only with its context
	defer b.refreshing.Release(1)
	b.use(nil)
	return nil
}

func (b *Base) isOpen() bool {
	b.inUse.RLock()
	defer b.inUse.RUnlock()
	return b.current != nil
}

// use makes s the snapshot that searches see.
func (b *Base) use(s *snapshot) {
	b.inUse.Lock()
	defer b.inUse.Unlock()
	b.current.close()
	b.current = s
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
	case near == nil:
		return b.shortlistOf(ctx, s.Keywords, query, nil)
	case len(near) != s.Vectors.Dimensions:
		return nil, errOtherModel
	default:
		return b.shortlistOf(ctx, s.Keywords, query, func(slots []int) ([]float32, error) { return s.Vectors.Cosines(ctx, near, slots) })
	}
}

func (b *Base) complete(_ context.Context, report *Report, _ refreshOptions) error {
	report.Advice = languageAdvice(b.config, b.current.Keywords)
	return b.current.unreadable()
}

func (b *Base) update(ctx context.Context, files listing, o refreshOptions) (report Report, err error) {
	if b.names.lock == "" {
		b.names = namesOf(b.config)
	}
	if o.verify || !b.useFresh(files) {
		report, err = b.rebuild(ctx, o)
		b.removeUnused(ctx)
	}
	if errors.Is(err, errUnwritable) {
		b.config.Notify(b.config.named(fmt.Errorf("%w; keeping it in memory", err)).Error())
		b.folder = memoryOver(b.folder)
		report, err = b.rebuild(ctx, o)
	}
	return report, err
}

// useFresh looks for an index that fits the files: the open one, or a saved one.
func (b *Base) useFresh(files listing) bool {
	withVectors := b.config.Embedder != nil
	if b.current.isFresh(files, withVectors) {
		return true
	}
	saved := openSnapshot(b.folder, b.names)
	if !saved.isFresh(files, withVectors) {
		saved.close()
		return false
	}
	b.use(saved)
	return true
}

func (b *Base) rebuild(ctx context.Context, o refreshOptions) (Report, error) {
	unlock, err := b.folder.lock(ctx, b.names.lock)
	if err != nil {
		return Report{}, err
	}
	defer unlock()
	// While this process waited, another may have done the work, or files changed again.
	files, err := listFiles(b.config)
	if err != nil || !o.verify && b.useFresh(files) {
		return Report{}, err
	}
	texts := folderTexts{b.folder, b.config.absoluteDir() + " " + b.config.Owner}
	work := &build{refreshOptions: o, config: b.config, folder: b.folder, texts: texts, names: b.names, files: files}
	old := openSnapshot(b.folder, b.names)
	err = work.keywords(ctx, old)
	if old.close(); err != nil {
		return work.report, err
	}
	texts.removeUnused(ctx, work.digests)
	if b.config.Embedder != nil {
		if err := work.vectors(ctx); err != nil {
			return work.report, err
		}
	}
	saved := openSnapshot(b.folder, b.names)
	if !saved.hasKeywords() || b.config.Embedder != nil && !saved.hasVectors() {
		saved.close()
		return work.report, errNotSaved
	}
	b.use(saved)
	return work.report, nil
}
