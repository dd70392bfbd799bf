package knowledge

import (
	"context"
	"io"
	"sync"
)

// A Library is a database that keeps indexes for many processes. An index never
// changes: its id is a digest of the documents. Its family is a digest of the settings.
type Library interface {
	LockIndexes(ctx context.Context, family string) (unlock func(), err error)
	// FindIndex returns the index with an id or, for "", the family's newest; else store.ErrNotFound.
	FindIndex(ctx context.Context, family, id string) (serial, size int64, manifest []byte, err error)
	// PutIndex stores a file of keywords in blocks, and the index.Key of each slot.
	PutIndex(ctx context.Context, family, id string, manifest []byte, blocks, keys [][]byte) error
	// DropIndexes removes the indexes, of any family, for whose manifests unused returns true. An idle one has not been opened for days.
	DropIndexes(ctx context.Context, unused func(manifest []byte, idle bool) bool) error
	IndexBlock(ctx context.Context, serial int64, number int) ([]byte, error)

	// PictureText returns what a model read in a picture, and the digest of the document that holds it; else store.ErrNotFound.
	PictureText(ctx context.Context, key string) (text, document string, err error)
	PutPictureText(ctx context.Context, key, owner, document, text string) error
	// DropPictureTexts removes, after a while, an owner's texts but for those of some documents.
	DropPictureTexts(ctx context.Context, owner string, documents []string) error

	// Unembedded returns one slot for each key that has no vector from model.
	Unembedded(ctx context.Context, serial int64, model string) ([]int, error)
	PutEmbeddings(ctx context.Context, model string, keys [][]byte, vectors [][]float32) error
	// Cosines compares near with each of some slots, or of all for nil, that has a vector, in order.
	Cosines(ctx context.Context, serial int64, model string, near []float32, slots []int) ([]float32, error)
}

const (
	libraryBlock    = 16 << 10
	maxCachedBlocks = 4096 // 64 MiB
)

// A libraryFile is a file of keywords that is fetched as it is read.
type libraryFile struct {
	library      Library
	serial, size int64

	mu     sync.Mutex
	cached map[int][]byte
}

func (f *libraryFile) Size() int64  { return f.size }
func (f *libraryFile) Close() error { return nil }

func (f *libraryFile) ReadAt(buffer []byte, offset int64) (n int, err error) {
	for n < len(buffer) {
		at := offset + int64(n)
		if at < 0 || at >= f.size {
			return n, io.EOF
		}
		block, err := f.block(int(at / libraryBlock))
		if err != nil {
			return n, err
		}
		if int(at%libraryBlock) >= len(block) {
			return n, io.ErrUnexpectedEOF
		}
		n += copy(buffer[n:], block[at%libraryBlock:])
	}
	return n, nil
}

func (f *libraryFile) block(number int) (block []byte, err error) {
	f.mu.Lock()
	block = f.cached[number]
	f.mu.Unlock()
	if block != nil {
		return block, nil
	}
	// A ReaderAt has no context. The library bounds its own wait.
	if block, err = f.library.IndexBlock(context.Background(), f.serial, number); err != nil {
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.cached == nil || len(f.cached) >= maxCachedBlocks {
		f.cached = map[int][]byte{}
	}
	f.cached[number] = block
	return block, nil
}
