package knowledge

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lists"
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
	s.family = shortDigest(fmt.Sprintf("%q %d %d %s %d", config.Files, s.config.ChunkSize, s.config.ChunkOverlap, analysisVersion(), index.Version) + config.analysis())
	return s
}

func (s *Shared) isOpen() bool { return s.current.Load() != nil }

func (s *Shared) shortlist(ctx context.Context, query searchapi.Query, near []float32) ([]value.Document, error) {
	x := s.current.Load()
	if x.Keywords.Len == 0 {
		return []value.Document{}, x.unreadable()
	}
	if near == nil {
		return s.shortlistOf(ctx, x.Keywords, query, nil)
	}
	return s.shortlistOf(ctx, x.Keywords, query, func(slots []int) ([]float32, error) { return x.cosines(ctx, near, slots) })
}

func (s *Shared) complete(ctx context.Context, report *Report, o refreshOptions) error {
	x := s.current.Load()
	report.Advice = languageAdvice(s.config, x.Keywords)
	err := x.unreadable()
	if err == nil && s.config.Embedder != nil {
		err = x.embed(ctx, o, report)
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

// cosines compares near with the vectors in some slots, or in all for nil.
func (x *sharedIndex) cosines(ctx context.Context, near []float32, slots []int) ([]float32, error) {
	wanted := cmp.Or(len(slots), x.Keywords.Slots)
	cosines, err := x.library.Cosines(ctx, x.serial, x.model(len(near)), near, slots)
	if err == nil && len(cosines) != wanted { // some have no vector yet
		if err = x.embed(ctx, refreshOptions{dimensions: len(near)}, &Report{}); err == nil {
			cosines, err = x.library.Cosines(ctx, x.serial, x.model(len(near)), near, slots)
		}
	}
	if err == nil && len(cosines) != wanted {
		err = fmt.Errorf("%w: vectors are missing", rowfile.ErrDamaged)
	}
	return cosines, err
}

// embed stores the vectors that the library lacks.
func (x *sharedIndex) embed(ctx context.Context, o refreshOptions, report *Report) error {
	if o.dimensions == 0 {
		probe, err := rank.Embed(ctx, x.config.Embedder, []string{"size"})
		if err != nil {
			return err
		}
		o.dimensions = len(probe[0])
	}
	unlock, err := x.library.LockIndexes(ctx, x.family)
	if err != nil {
		return err
	}
	defer unlock()
	missing, err := x.library.Unembedded(ctx, x.serial, x.model(o.dimensions))
	if err != nil {
		return err
	}
	return embedSlots(ctx, x.config.Embedder, x.Keywords, missing, o, report, func(texts []string, vectors [][]float32) error {
		if len(vectors[0]) != o.dimensions {
			return errOtherModel
		}
		return x.library.PutEmbeddings(ctx, x.model(o.dimensions), keyBytes(lists.Map(texts, index.KeyOf)), vectors)
	})
}

func keyBytes(keys []index.Key) [][]byte {
	return lists.Map(keys, func(key index.Key) []byte { return key[:] })
}

func (s *Shared) update(ctx context.Context, files listing, o refreshOptions) (report Report, err error) {
	if !o.verify && files.sum != "" && files.sum == s.listed {
		return Report{}, nil
	}
	// Times differ from machine to machine, so only content can name an index.
	digests := lists.Map(files.files, digestOf)
	id := hashFiles(s.family, len(digests), func(i int) (string, string) { return files.files[i].Source, digests[i] })
	x, err := s.open(ctx, id, o)
	isNew := errors.Is(err, store.ErrNotFound)
	if isNew {
		x, report, err = s.build(ctx, id, files, o)
	}
	if err != nil {
		return report, err
	}
	entries, err := x.manifest.entries()
	if err == nil && (isNew || o.verify) {
		err = errors.Join(s.removeUnused(ctx, entries), s.library.DropPictureTexts(ctx, s.config.Owner, digests))
	}
	if err != nil {
		return report, err
	}
	report.Files, report.Chunks, report.Problems = len(entries), x.Keywords.Len, append(problemsOf(entries), files.problems...)
	s.current.Store(x)
	if s.listed = files.sum; report.Partial {
		s.listed = ""
	}
	return report, nil
}

// open treats a damaged index as missing.
func (s *Shared) open(ctx context.Context, id string, o refreshOptions) (*sharedIndex, error) {
	serial, size, manifest, err := s.library.FindIndex(ctx, s.family, id)
	if err != nil {
		return nil, err
	}
	x := &sharedIndex{Shared: s, serial: serial}
	if x.manifest, err = openManifest(memoryFile{bytes.NewReader(manifest)}); err == nil {
		x.Keywords, err = index.OpenKeywords(&libraryFile{library: s.library, serial: serial, size: size})
	}
	if err == nil && o.verify {
		err = errors.Join(x.manifest.Verify(), x.Keywords.Verify())
	}
	if errors.Is(err, rowfile.ErrDamaged) && !errors.Is(err, store.ErrUnusable) {
		err = store.ErrNotFound
	}
	return x, err
}

// build makes an index in memory, reusing the unchanged files of the
// family's newest one, and puts it into the library.
func (s *Shared) build(ctx context.Context, id string, files listing, o refreshOptions) (*sharedIndex, Report, error) {
	unlock, err := s.library.LockIndexes(ctx, s.family)
	if err != nil {
		return nil, Report{}, err
	}
	defer unlock()
	if x, err := s.open(ctx, id, o); !errors.Is(err, store.ErrNotFound) {
		return x, Report{}, err // another process was first
	}
	old := &snapshot{}
	if newest, err := s.open(ctx, "", refreshOptions{}); err == nil {
		old = &newest.snapshot
	}
	temp := memoryOver(nil)
	work := &build{refreshOptions: o, config: s.config, folder: temp, texts: libraryTexts{s.library, s.config.Owner}, names: namesOf(s.config), files: files}
	work.names.vectors = ""
	if err := work.keywords(ctx, old); err != nil {
		return nil, work.report, err
	}
	if _, changed := temp.files[work.names.keywords]; !changed { // the files were edited back meanwhile
		x, err := s.open(ctx, "", o)
		return x, work.report, err
	}
	if id, err = s.publish(ctx, temp, work.names); err != nil {
		return nil, work.report, err
	}
	x, err := s.open(ctx, id, refreshOptions{})
	return x, work.report, err
}

// publish names the index after the files as they were when it read them.
func (s *Shared) publish(ctx context.Context, temp memoryFolder, names fileNames) (id string, err error) {
	built := openSnapshot(temp, names)
	if !built.hasKeywords() {
		return "", errNotSaved
	}
	entries, err := built.manifest.entries()
	if err != nil {
		return "", err
	}
	keys, err := built.Keywords.Keys(ctx)
	if err != nil {
		return "", err
	}
	id = hashFiles(s.family, len(entries), func(i int) (string, string) { return entries[i].source, entries[i].digest })
	blocks := slices.Collect(slices.Chunk(temp.files[names.keywords], libraryBlock))
	return id, s.library.PutIndex(ctx, s.family, id, temp.files[names.manifest], blocks, keyBytes(keys))
}
