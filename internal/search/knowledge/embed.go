package knowledge

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/search/index"
	"github.com/graphrun/graphrun/internal/search/rank"
)

// Chunks are embedded, and saved, this many at a time.
const embedBatch = 32

// errOtherModel means that a server now runs another model under the same name.
var errOtherModel = errors.New("the embedding model's vectors keep changing in size")

// vectors updates the file of vectors to fit the chunks.
func (b *build) vectors(ctx context.Context) error {
	s := openSnapshot(b.folder, b.names)
	defer s.close()
	if !s.hasKeywords() {
		return errNotSaved
	}
	if s.hasVectors() && (b.dimensions == 0 || b.dimensions == s.Vectors.Dimensions) && s.Vectors.Verify() == nil {
		return nil
	}
	keys, err := s.Keywords.Keys(ctx)
	if err != nil {
		return err
	}
	err = b.writeVectors(ctx, s, keys)
	if errors.Is(err, errOtherModel) {
		err = b.writeVectors(ctx, s, keys) // b.dimensions now rules the old vectors out
	}
	return err
}

// writeVectors takes each vector from a file that has it, else from the log, else from the model.
func (b *build) writeVectors(ctx context.Context, s *snapshot, keys []index.Key) error {
	log := readVectorLog(b.folder, b.names.log, b.dimensions)
	if log.dimensions != 0 {
		b.dimensions = log.dimensions
	}
	pool := openPool(b.folder, b.names, b.dimensions, keys)
	defer pool.close()
	b.dimensions = pool.dimensions
	var missing []int
	asked := map[index.Key]bool{}
	for slot, key := range keys {
		if !pool.has(key) && !log.has(key) && !asked[key] {
			asked[key] = true
			missing = append(missing, slot)
		}
	}
	if err := embedSlots(ctx, b.config.Embedder, s.Keywords, missing, b.refreshOptions, &b.report, func(texts []string, vectors [][]float32) error {
		expected := b.dimensions
		b.dimensions = len(vectors[0])
		if err := log.add(texts, vectors); err != nil || expected == 0 || expected == b.dimensions {
			return err
		}
		return errOtherModel
	}); err != nil {
		return err
	}
	defer log.close()
	err := b.folder.replace(b.names.vectors, func(out io.Writer) error {
		return index.WriteVectors(out, s.Keywords.ID, b.dimensions, keys, func(dst []byte, key index.Key) ([]byte, error) {
			if pool.has(key) {
				return pool.appendVector(dst, key)
			}
			return log.appendVector(dst, key)
		})
	})
	if err == nil {
		b.folder.remove(b.names.log)
		pool.setAside()
	}
	return err
}

// embedSlots embeds the texts of some slots, passes each batch to keep, and counts it in the report.
func embedSlots(ctx context.Context, model modelapi.Embedder, chunks *index.Keywords, slots []int, o refreshOptions, report *Report,
	keep func(texts []string, vectors [][]float32) error,
) (err error) {
	done := 0
	for batch := range slices.Chunk(slots, embedBatch) {
		if done == 0 {
			o.advance(0, len(slots))
		}
		texts := make([]string, len(batch))
		for i, slot := range batch {
			if texts[i], err = chunks.SlotText(slot); err != nil {
				return err
			}
		}
		vectors, err := rank.Embed(ctx, model, texts)
		if err != nil {
			return err
		}
		passages, _ := slices.BinarySearch(batch, chunks.Len)
		report.Embedded += passages
		report.Headings += len(batch) - passages
		if err := keep(texts, vectors); err != nil {
			return err
		}
		done += len(batch)
		o.advance(done, len(slots))
	}
	return nil
}
