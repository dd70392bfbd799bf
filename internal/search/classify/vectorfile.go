package classify

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/search/index"
	"github.com/graphrun/graphrun/internal/storage/filelock"
	"github.com/graphrun/graphrun/internal/storage/vector"
)

// A vectorFile holds the vectors that one model gave for the examples of any flow, as
// [index.Record]s. Anyone may read it, and the holder of its lock may add to it. What
// a killed process left half written fails its checksum, and is written over.
type vectorFile struct {
	path       string
	dimensions int
	intact     int64 // bytes, as of the last read
}

// newVectorFile uses a folder of its own, which the clean-up of knowledge indexes does not enter.
func newVectorFile(indexDir string, model modelapi.Embedder, dimensions int) *vectorFile {
	name := fmt.Sprintf("%x-%d.vectors", index.KeyOf(model.Name()), dimensions)
	return &vectorFile{path: filepath.Join(indexDir, "examples", name), dimensions: dimensions}
}

// read adds to vectors those of keys that the file has. One that cannot be read has none.
func (f *vectorFile) read(keys []index.Key, vectors map[index.Key][]float32) {
	f.intact = 0
	file, err := os.Open(f.path)
	if err != nil {
		return
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return
	}
	wanted := make(map[index.Key]bool, len(keys))
	for _, key := range keys {
		wanted[key] = vectors[key] == nil
	}
	for record := range index.Records(file, info.Size(), f.dimensions) {
		if f.intact += int64(len(record)); wanted[record.Key()] {
			vectors[record.Key()] = vector.AppendFloats(nil, record.Vector())
		}
	}
}

func (f *vectorFile) lock(ctx context.Context) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err != nil {
		return nil, err
	}
	lock, err := filelock.Lock(ctx, f.path+".lock", filelock.Exclusive)
	if err != nil {
		return nil, err
	}
	return func() { _ = lock.Close() }, nil
}

// add needs the lock, and a read since it was taken.
func (f *vectorFile) add(keys []index.Key, vectors [][]float32) error {
	var records []byte
	for i, key := range keys {
		records = index.AppendRecord(records, key, vectors[i])
	}
	file, err := os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(records, f.intact)
	f.intact += int64(len(records))
	return errors.Join(err, file.Truncate(f.intact), file.Close())
}
