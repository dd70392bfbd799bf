package classify

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/semaphore"

	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/search/index"
	"github.com/graphrun/graphrun/internal/search/rank"
)

// Examples are embedded, and saved, this many at a time.
const embedBatch = 32

// embeddings gets the examples' vectors, asking the model only for those that are not saved.
type embeddings struct {
	model  modelapi.Embedder
	texts  []string
	groups [][]int // of texts; two of different groups are taken to be unrelated
	dir    string
	notify func(string)

	turn       *semaphore.Weighted // guards the rest; unlike a mutex, it lets a cancelled run stop waiting
	dimensions int
	vectors    map[index.Key][]float32 // those so far, which outlast a failure of the model
	space      *space                  // once there are all
}

// unrelatedTexts stand in for the other labels' examples if there is only one label.
var unrelatedTexts = []string{"The river freezes in January.", "Who painted this ceiling?", "Stir in two eggs."}

func newEmbeddings(config Config, members [][]int) *embeddings {
	e := &embeddings{model: config.Embedder, groups: members, dir: config.IndexDir, notify: config.Notify, turn: semaphore.NewWeighted(1)}
	e.texts = lists.Map(config.Examples, func(example Example) string { return example.Text })
	if len(members) == 1 {
		for _, text := range unrelatedTexts {
			e.groups, e.texts = append(slices.Clip(e.groups), []int{len(e.texts)}), append(e.texts, text)
		}
	}
	return e
}

// similarities returns how near text is in meaning to each example.
func (e *embeddings) similarities(ctx context.Context, text string) (*space, []float64, error) {
	vectors, err := rank.Embed(ctx, e.model, []string{text})
	if err != nil {
		return nil, nil, err
	}
	s, err := e.open(ctx, len(vectors[0]))
	if err != nil {
		return nil, nil, err
	}
	return s, s.similarities(vectors[0]), nil
}

// open starts afresh for vectors of a new size: the server then runs another model under the same name.
func (e *embeddings) open(ctx context.Context, dimensions int) (*space, error) {
	if err := e.turn.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer e.turn.Release(1)
	if dimensions != e.dimensions {
		e.dimensions, e.vectors, e.space = dimensions, map[index.Key][]float32{}, nil
	}
	if e.space == nil {
		keys := lists.Map(e.texts, index.KeyOf)
		if err := e.fill(ctx, keys); err != nil {
			return nil, err
		}
		e.space = newSpace(lists.Map(keys, func(key index.Key) []float32 { return e.vectors[key] }), e.groups)
	}
	return e.space, nil
}

// fill gets the vector of every text. Failing to save them is no error.
func (e *embeddings) fill(ctx context.Context, keys []index.Key) error {
	var file *vectorFile
	if e.dir != "" {
		file = newVectorFile(e.dir, e.model, e.dimensions)
		if file.read(keys, e.vectors); len(e.missing(keys)) == 0 {
			return nil
		}
		unlock, err := file.lock(ctx)
		switch {
		case ctx.Err() != nil && err != nil:
			return ctx.Err()
		case err != nil:
			e.reportUnsaved(err)
			file = nil
		default:
			defer unlock()
			file.read(keys, e.vectors) // the process that held the lock may have added some
		}
	}
	for texts := range slices.Chunk(e.missing(keys), embedBatch) {
		vectors, err := rank.Embed(ctx, e.model, texts)
		if err != nil {
			return err
		}
		if len(vectors[0]) != e.dimensions {
			return fmt.Errorf("%s gave vectors of %d and of %d dimensions", e.model.Name(), e.dimensions, len(vectors[0]))
		}
		added := lists.Map(texts, index.KeyOf)
		for i, key := range added {
			e.vectors[key] = vectors[i]
		}
		if file != nil {
			if err := file.add(added, vectors); err != nil {
				e.reportUnsaved(err)
				file = nil
			}
		}
	}
	return nil
}

func (e *embeddings) missing(keys []index.Key) (texts []string) {
	for i, key := range keys {
		if e.vectors[key] == nil {
			texts = append(texts, e.texts[i])
		}
	}
	return texts
}

func (e *embeddings) reportUnsaved(cause error) {
	if e.notify != nil {
		e.notify(fmt.Sprintf("cannot save the examples' vectors, so the next process will embed them again: %v", cause))
	}
}
