package index

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/graphrun/graphrun/internal/search/rowfile"
	"github.com/graphrun/graphrun/internal/search/terms"
)

const (
	partitionBits        = 8
	occurrencesPerBucket = 256
	termSize             = 8
	rowNumberSize        = 4

	postingSize = 3
	inTitle     = 1 // in a posting's flags
	oneCount    = 2
)

// termHash mixes a term's bits, since terms may be neighbouring code points.
func termHash(term terms.Term) uint64 { return uint64(term) * 0x9E3779B97F4A7C15 }

func bucketOf(term terms.Term, buckets int) int {
	return int(termHash(term) >> 32 * uint64(buckets) >> 32)
}

// An inverter turns the terms of each chunk into the chunks of each term.
//
// One table of all terms would miss the processor's cache on nearly every word.
// So occurrences are first split into partitions by their term's hash. In the
// end each partition, which has few terms, is grouped by a counting sort.
type inverter struct {
	partitions [1 << partitionBits][]occurrence
	len        int

	// Scratch for one partition.
	ids     map[terms.Term]uint32
	terms   []terms.Term // by id
	ends    []uint32     // by id, in grouped
	grouped []uint32
	list    []byte
}

// An occurrence has its term in halves, which saves a quarter of the memory.
type occurrence struct {
	high, low uint32
	where     uint32 // twice the place in the segment, plus inTitle
}

func (v *inverter) add(list []terms.Term, where uint32) {
	for _, term := range list {
		partition := &v.partitions[termHash(term)>>(64-partitionBits)]
		if len(*partition) == cap(*partition) {
			*partition = slices.Grow(*partition, len(*partition)/2+1)
		}
		*partition = append(*partition, occurrence{uint32(term >> 32), uint32(term), where})
	}
	v.len += len(list)
}

// flush writes the long lists and then the buckets, and starts again.
func (v *inverter) flush(rows *rowfile.Writer) (firstBucket, buckets int) {
	table := make([][]byte, v.len/occurrencesPerBucket+1)
	for i, partition := range v.partitions {
		v.group(partition)
		start := uint32(0)
		for id, term := range v.terms {
			v.list = appendList(v.list[:0], v.grouped[start:v.ends[id]])
			bucket := &table[bucketOf(term, len(table))]
			*bucket = appendEntry(*bucket, term, v.list, rows)
			start = v.ends[id]
		}
		v.partitions[i] = partition[:0]
	}
	v.len, firstBucket = 0, rows.Rows()
	for _, bucket := range table {
		rows.Add(bucket)
	}
	return firstBucket, len(table)
}

// group sorts a partition by term into v.grouped, keeping the order of places.
func (v *inverter) group(partition []occurrence) {
	if v.ids == nil {
		v.ids = map[terms.Term]uint32{}
	}
	clear(v.ids)
	v.terms, v.ends = v.terms[:0], v.ends[:0]
	for i, o := range partition {
		term := terms.Term(o.high)<<32 | terms.Term(o.low)
		id, ok := v.ids[term]
		if !ok {
			id = uint32(len(v.terms))
			v.ids[term] = id
			v.terms, v.ends = append(v.terms, term), append(v.ends, 0)
		}
		v.ends[id]++
		partition[i].low = id
	}
	start := uint32(0)
	for id, count := range v.ends {
		v.ends[id], start = start, start+count
	}
	v.grouped = slices.Grow(v.grouped[:0], len(partition))[:len(partition)]
	for _, o := range partition {
		v.grouped[v.ends[o.low]] = o.where
		v.ends[o.low]++
	}
}

// appendList encodes one term's occurrences as postings. A chunk's title comes before its text.
func appendList(list []byte, wheres []uint32) []byte {
	last := -1
	for _, where := range wheres {
		if place := int(where / 2); place != last {
			list = append(binary.LittleEndian.AppendUint16(list, uint16(place)), oneCount|byte(where&inTitle))
			last = place
		} else if flags := &list[len(list)-1]; *flags <= math.MaxUint8-oneCount {
			*flags += oneCount
		}
	}
	return list
}

// appendEntry appends to a bucket a term and the size of its list, then that
// list or, after a size of 0, the number of its row.
func appendEntry(bucket []byte, term terms.Term, list []byte, rows *rowfile.Writer) []byte {
	bucket = binary.LittleEndian.AppendUint64(bucket, uint64(term))
	if len(list) <= math.MaxUint8 {
		return append(append(bucket, byte(len(list))), list...)
	}
	return binary.LittleEndian.AppendUint32(append(bucket, 0), uint32(rows.Add(list)))
}
