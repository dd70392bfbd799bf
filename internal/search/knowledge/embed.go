package knowledge

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/graphrun/graphrun/engine/value"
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
	if plain := b.config; s.Vectors == nil && plain.OCRName != "" { // most passages are the same as before it had one
		plain.OCRName = ""
		s.Vectors = openPart(b.folder, namesOf(plain).vectors, index.OpenVectors)
	}
	keys := make([]index.Key, 0, s.Keywords.Len)
	if err := eachChunk(ctx, s.Keywords, 0, s.Keywords.Len, func(chunk value.Document) {
		keys = append(keys, index.KeyOf(rank.ModelText(chunk)))
	}); err != nil {
		return err
	}
	err := b.writeVectors(ctx, s, keys)
	if errors.Is(err, errOtherModel) {
		err = b.writeVectors(ctx, s, keys) // b.dimensions now rules the old vectors out
	}
	return err
}

// writeVectors takes each vector from the old file, else from the log, else from the model.
func (b *build) writeVectors(ctx context.Context, s *snapshot, keys []index.Key) error {
	log := readVectorLog(b.folder, b.names.log, b.dimensions)
	if log.dimensions != 0 {
		b.dimensions = log.dimensions
	}
	old := map[index.Key]int{}
	var copyOld func([]byte, int) ([]byte, error)
	if s.Vectors != nil && (b.dimensions == 0 || b.dimensions == s.Vectors.Dimensions) {
		b.dimensions, copyOld = s.Vectors.Dimensions, s.Vectors.Copier()
		for key, place := range s.Vectors.Intact() {
			old[key] = place
		}
	}
	var missing []int
	wanted := map[index.Key]bool{}
	for place, key := range keys {
		if _, ok := old[key]; !ok && !log.has(key) && !wanted[key] {
			wanted[key] = true
			missing = append(missing, place)
		}
	}
	if err := embedChunks(ctx, b.config.Embedder, s.Keywords, missing, b.refreshOptions, func(texts []string, vectors [][]float32) error {
		expected := b.dimensions
		b.dimensions = len(vectors[0])
		b.report.Embedded += len(texts)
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
			if place, ok := old[key]; ok {
				return copyOld(dst, place)
			}
			return log.appendVector(dst, key)
		})
	})
	if err == nil {
		b.folder.remove(b.names.log)
	}
	return err
}

// embedChunks embeds the chunks at places, and passes each batch to keep.
func embedChunks(ctx context.Context, model modelapi.Embedder, chunks *index.Keywords, places []int, o refreshOptions,
	keep func(texts []string, vectors [][]float32) error,
) error {
	done := 0
	for batch := range slices.Chunk(places, embedBatch) {
		if done == 0 {
			o.advance(0, len(places))
		}
		texts := make([]string, len(batch))
		for i, place := range batch {
			chunk, err := chunks.Chunk(place)
			if err != nil {
				return err
			}
			texts[i] = rank.ModelText(chunk)
		}
		vectors, err := rank.Embed(ctx, model, texts)
		if err == nil {
			err = keep(texts, vectors)
		}
		if err != nil {
			return err
		}
		done += len(batch)
		o.advance(done, len(places))
	}
	return nil
}
