package tokens

import (
	"hash/maphash"
	"sync/atomic"
)

// recent holds counts by the hashes of their texts, since each turn of a conversation counts
// the messages of the last again. A slot has the count in its low bits, and the hash's other bits.
var (
	recent [1 << 14]atomic.Uint64
	seed   = maphash.MakeSeed()
)

const countMask = 1<<20 - 1

// countAgain is Count for a text that is likely to come again.
func countAgain(text string) int {
	hash := maphash.String(seed, text)
	slot := &recent[hash%uint64(len(recent))]
	if held := slot.Load(); held&^countMask == hash&^countMask {
		return int(held & countMask)
	}
	n := Count(text)
	if n <= countMask {
		slot.Store(hash&^countMask | uint64(n))
	}
	return n
}
