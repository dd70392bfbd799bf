package classify

import "math/bits"

// A numbering gives each feature a number, from 0. It is a hash table with linear
// probing: features are hashes already, and a map made a cold start markedly slower.
type numbering struct {
	features []feature // by number
	slots    []int32   // a number plus one, or 0 if free; at most half are used
}

func newNumbering(capacity int) *numbering {
	return &numbering{features: make([]feature, 0, capacity), slots: make([]int32, 2<<bits.Len(uint(capacity)))}
}

// slot returns the slot that holds f, or else the one that would.
func (n *numbering) slot(f feature) *int32 {
	const spread = 0x9E3779B97F4A7C15 // 2⁶⁴ over the golden ratio, which mixes every bit into the high ones
	mask := uint64(len(n.slots) - 1)
	for i := uint64(f) * spread >> bits.LeadingZeros64(mask); ; i = (i + 1) & mask {
		if slot := &n.slots[i]; *slot == 0 || n.features[*slot-1] == f {
			return slot
		}
	}
}

func (n *numbering) find(f feature) (number int32, known bool) {
	number = *n.slot(f) - 1
	return number, number >= 0
}

// add returns f's number, which is the next one if f is new.
func (n *numbering) add(f feature) int32 {
	slot := n.slot(f)
	if *slot != 0 {
		return *slot - 1
	}
	n.features = append(n.features, f)
	if *slot = int32(len(n.features)); 2*len(n.features) > len(n.slots) {
		n.slots = make([]int32, 2*len(n.slots))
		for number, f := range n.features {
			*n.slot(f) = int32(number + 1)
		}
	}
	return int32(len(n.features) - 1)
}
