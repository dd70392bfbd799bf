package index

import (
	"cmp"
	"context"
	"crypto/sha256"
	"io"
	"iter"
	"slices"
	"sync/atomic"

	"github.com/graphrun/graphrun/internal/search/rowfile"
	"github.com/graphrun/graphrun/internal/storage/vector"
	"github.com/graphrun/graphrun/internal/storage/wire"
)

// The file of vectors has two rows for each block of slots: their keys, then
// their vectors. A block fits the processor's cache.
const blockSize = 64

// vectorsVersion is apart from Version, since vectors were paid for and must outlast a new index.
const vectorsVersion = 5

// KeySize is the number of bytes in a Key.
const KeySize = 16

// A Key names a vector by the text that it was made from.
type Key [KeySize]byte

// KeyOf returns the key of a text.
func KeyOf(text string) Key {
	sum := sha256.Sum256([]byte(text))
	return Key(sum[:KeySize])
}

// WriteVectors writes the file of vectors for the Keywords with that id. Keys
// has one for each slot, and appendVector appends a key's vector as bytes.
func WriteVectors(out io.Writer, id string, dimensions int, keys []Key, appendVector func([]byte, Key) ([]byte, error)) (err error) {
	rows := rowfile.NewWriter(out)
	var names, vectors []byte
	for block := range slices.Chunk(keys, blockSize) {
		names, vectors = names[:0], vectors[:0]
		for _, key := range block {
			names = append(names, key[:]...)
			if vectors, err = appendVector(vectors, key); err != nil {
				return err
			}
		}
		rows.Add(names)
		rows.Add(vectors)
	}
	var root wire.Writer
	root.Int(vectorsVersion)
	root.Text(id)
	root.Int(len(keys))
	root.Int(dimensions)
	return rows.Finish(root)
}

// Vectors reads what WriteVectors wrote. It is safe for concurrent use.
type Vectors struct {
	*rowfile.Reader
	ID         string // of the Keywords that they belong to
	Dimensions int

	len     int
	scanned atomic.Bool
	blocks  []atomic.Pointer[[]byte] // those held in memory
}

// OpenVectors reads the root of a file. It takes over source, even if it fails.
func OpenVectors(source rowfile.Source) (*Vectors, error) {
	rows, root, err := openRoot(source, vectorsVersion)
	if err != nil {
		return nil, err
	}
	v := &Vectors{Reader: rows, ID: root.Text(), len: root.Int(), Dimensions: root.Int()}
	if err := closeRoot(rows, root); err != nil {
		return nil, err
	}
	v.blocks = make([]atomic.Pointer[[]byte], (v.len+blockSize-1)/blockSize)
	return v, nil
}

func (v *Vectors) readBlock(buffer []byte, block int) ([]byte, error) {
	data, err := v.Row(buffer, 2*block+1)
	if err == nil && len(data) != min(blockSize, v.len-block*blockSize)*v.Dimensions*4 {
		return nil, rowfile.ErrDamaged
	}
	return data, err
}

// Cosines compares near with the vectors in some slots, which are in order, or in
// all for nil. The first call streams the file through one buffer, which is fastest
// for a process that asks once. The second keeps what it reads, for a process
// that will ask many times.
func (v *Vectors) Cosines(ctx context.Context, near []float32, slots []int) (cosines []float32, err error) {
	keep, all := v.scanned.Swap(true), slots == nil
	cosines = make([]float32, 0, cmp.Or(len(slots), v.len))
	var buffer []byte
	for block := range v.blocks {
		wanted := 0
		for wanted < len(slots) && slots[wanted] < (block+1)*blockSize {
			wanted++
		}
		if !all && wanted == 0 {
			continue
		}
		var data []byte
		if cached := v.blocks[block].Load(); cached != nil {
			data = *cached
		} else if err := ctx.Err(); err != nil {
			return nil, err
		} else if data, err = v.readBlock(buffer, block); err != nil {
			return nil, err
		} else if buffer = data; keep {
			v.blocks[block].Store(new(data))
			buffer = nil
		}
		vectors := vector.FromBytes(data)
		for at := 0; all && at < len(vectors); at += len(near) {
			cosines = append(cosines, vector.Dot(near, vectors[at:]))
		}
		for _, slot := range slots[:wanted] {
			cosines = append(cosines, vector.Dot(near, vectors[slot%blockSize*len(near):]))
		}
		slots = slots[wanted:]
	}
	return cosines, nil
}

// HasAny reports whether any key is wanted. It reads no vector.
func (v *Vectors) HasAny(isWanted func(Key) bool) bool {
	for block := range v.blocks {
		keys, _ := v.Row(nil, 2*block) // a damaged row has none
		for ; len(keys) >= KeySize; keys = keys[KeySize:] {
			if isWanted(Key(keys)) {
				return true
			}
		}
	}
	return false
}

// Intact yields the key and slot of each vector that is not damaged.
func (v *Vectors) Intact() iter.Seq2[Key, int] {
	return func(yield func(Key, int) bool) {
		var data []byte
		for block := range v.blocks {
			keys, err := v.Row(nil, 2*block)
			if err == nil {
				data, err = v.readBlock(data, block)
			}
			for i := 0; err == nil && i < len(keys)/KeySize; i++ {
				if !yield(Key(keys[i*KeySize:]), block*blockSize+i) {
					return
				}
			}
		}
	}
}

// Copier returns a function that appends the vector in a slot as bytes. It
// is fastest for slots in order, and not safe for concurrent use.
func (v *Vectors) Copier() func(dst []byte, slot int) ([]byte, error) {
	var data []byte
	current, size := -1, v.Dimensions*4
	return func(dst []byte, slot int) (_ []byte, err error) {
		if block := slot / blockSize; block != current {
			current = -1
			if data, err = v.readBlock(data, block); err != nil {
				return nil, err
			}
			current = block
		}
		return append(dst, data[slot%blockSize*size:][:size]...), nil
	}
}
