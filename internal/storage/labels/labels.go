// Package labels derives from a thread's metadata the keys under which stores index it.
//
// Labels are not stored in the header, but follow from its body. So a store can
// index, and check, threads that an older release or an import wrote.
package labels

import (
	"crypto/sha256"
	"slices"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/storage/codec"
	"github.com/graphrun/graphrun/internal/storage/wire"
)

// maxKeys bounds what metadata adds to each turn, which moves every label of its thread.
const maxKeys = 32

// Any is the only label of a thread whose metadata has too many keys, or cannot be read.
// Every search by metadata must look at those threads too.
const Any = "*"

// OfMetadata returns a sorted label for each entry, except for a null, which is the same as no entry.
// Different entries may share a label, so a search must still compare what it finds.
func OfMetadata(metadata map[string]any) []string {
	var labels []string
	for key, v := range metadata {
		if v != nil {
			sum := sha256.Sum256([]byte(key + "\x00" + value.JSON(v)))
			labels = append(labels, string(sum[:8]))
		}
	}
	slices.Sort(labels)
	return slices.Compact(labels)
}

// Of returns the labels of the thread whose header has this body.
func Of(body []byte) []string {
	if len(body) == 0 {
		return nil
	}
	decoded, err := codec.Decode(encodedMetadata(body))
	metadata, isMap := decoded.(map[string]any)
	if err != nil || !isMap || len(metadata) > maxKeys {
		return []string{Any}
	}
	return OfMetadata(metadata)
}

// Same reports, without decoding them, whether two bodies are sure to have the same labels.
func Same(a, b []byte) bool {
	return (len(a) == 0) == (len(b) == 0) && encodedMetadata(a) == encodedMetadata(b)
}

// encodedMetadata skips the usage that the engine writes first. It is empty for a malformed body.
func encodedMetadata(body []byte) string {
	const cachedTokens, cost wire.Tag = 1, 2
	r := wire.NewReader(string(body))
	if r.Tag(cachedTokens) {
		r.Int()
	}
	if r.Tag(cost) {
		_, _, _ = r.Float(), r.Int(), r.Int()
	}
	_, _, _ = r.Int(), r.Int(), r.Int()
	if metadata := r.Text(); r.Close() == nil {
		return metadata
	}
	return ""
}
