// Package vector compares and stores embeddings.
package vector

import (
	"encoding/binary"
	"unsafe"
)

// Dot returns the dot product, which for unit vectors is their cosine. It reads
// as many dimensions as the shorter vector has.
func Dot(a, b []float32) float32 {
	n := min(len(a), len(b))
	return dot(a[:n], b[:n])
}

// portableDot keeps four sums, so that an addition need not wait for the last.
func portableDot(a, b []float32) float32 {
	var s0, s1, s2, s3 float32
	for len(a) >= 4 && len(b) >= 4 {
		s0 += a[0] * b[0]
		s1 += a[1] * b[1]
		s2 += a[2] * b[2]
		s3 += a[3] * b[3]
		a, b = a[4:], b[4:]
	}
	for i, x := range a {
		s0 += x * b[i]
	}
	return s0 + s1 + (s2 + s3)
}

// AppendBytes appends v to dst, four little-endian bytes a dimension.
func AppendBytes(dst []byte, v []float32) []byte {
	if littleEndian() {
		return append(dst, unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(v))), 4*len(v))...) //nolint:gosec // the same memory, as bytes
	}
	dst, _ = binary.Append(dst, binary.LittleEndian, v) // fails only for other types
	return dst
}

// FromBytes reads what AppendBytes wrote. Where data is aligned the result
// shares its memory, so it must not be changed or outlive data.
func FromBytes(data []byte) []float32 {
	if len(data) < 4 {
		return nil
	}
	start := unsafe.Pointer(&data[0]) //nolint:gosec // alignment is checked next
	if littleEndian() && uintptr(start)%4 == 0 {
		return unsafe.Slice((*float32)(start), len(data)/4) //nolint:gosec // within data
	}
	return AppendFloats(nil, data)
}

// AppendFloats appends to dst a copy of the vector that AppendBytes wrote.
func AppendFloats(dst []float32, data []byte) []float32 {
	n := len(data) / 4
	dst = append(dst, make([]float32, n)...)
	added := dst[len(dst)-n:]
	if littleEndian() {
		copy(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(added))), 4*n), data) //nolint:gosec // the same memory, as bytes
	} else {
		_, _ = binary.Decode(data, binary.LittleEndian, added) // data is long enough
	}
	return dst
}

func littleEndian() bool { return binary.NativeEndian.Uint16([]byte{1, 0}) == 1 }
