// Package wire holds the binary primitives that every stored record is made of.
package wire

import (
	"encoding/binary"
	"errors"
	"math"
	"sync"
	"time"
)

// ErrMalformed reports bytes that no Writer produced.
var ErrMalformed = errors.New("malformed record")

// A Writer is a record being built.
type Writer []byte

var scratch = sync.Pool{New: func() any { return new(Writer) }}

// Scratch returns an empty Writer for bytes that are not kept. Growing a new one
// to a large size takes several times as long as filling it.
func Scratch() *Writer { return scratch.Get().(*Writer) }

// Release gives back what Scratch returned.
func (w *Writer) Release() {
	*w = (*w)[:0]
	scratch.Put(w)
}

// Byte appends b.
func (w *Writer) Byte(b byte) { *w = append(*w, b) }

// Bool appends b as one byte.
func (w *Writer) Bool(b bool) {
	if b {
		w.Byte(1)
	} else {
		w.Byte(0)
	}
}

// Int appends n as a signed varint.
func (w *Writer) Int(n int) { *w = binary.AppendVarint(*w, int64(n)) }

// Uint appends n as an unsigned varint.
func (w *Writer) Uint(n uint64) { *w = binary.AppendUvarint(*w, n) }

// Len appends the number of elements that follow.
func (w *Writer) Len(n int) { *w = binary.AppendUvarint(*w, uint64(n)) }

// Float appends the exact bits of f.
func (w *Writer) Float(f float64) { *w = binary.BigEndian.AppendUint64(*w, math.Float64bits(f)) }

// Text appends s after its length.
func (w *Writer) Text(s string) {
	w.Len(len(s))
	*w = append(*w, s...)
}

// Bytes appends b so that Reader.Text reads it.
func (w *Writer) Bytes(b []byte) {
	w.Len(len(b))
	*w = append(*w, b...)
}

// Texts appends a list of strings.
func (w *Writer) Texts(list []string) {
	w.Len(len(list))
	for _, s := range list {
		w.Text(s)
	}
}

// Time appends t to the microsecond.
func (w *Writer) Time(t time.Time) {
	w.Bool(!t.IsZero())
	if !t.IsZero() {
		w.Int(int(t.UnixMicro()))
	}
}

// A Reader takes a record apart. It reads from a string so that the texts it
// returns share that memory. After an error every method returns zero.
type Reader struct {
	rest string
	err  error
}

// NewReader reads data.
func NewReader(data string) *Reader { return &Reader{rest: data} }

// Fail marks the record as malformed.
func (r *Reader) Fail() { r.FailWith(ErrMalformed) }

// FailWith is Fail with the error for Close to return, unless there was an earlier one.
func (r *Reader) FailWith(err error) {
	if r.rest = ""; r.err == nil {
		r.err = err
	}
}

// Close reports whether the record was read exactly to its end.
func (r *Reader) Close() error {
	if r.rest != "" {
		r.Uint() // names an unknown tag, if that is what is left
		r.Fail()
	}
	return r.err
}

// More reports whether any of the record is left to read.
func (r *Reader) More() bool { return r.rest != "" }

// Byte reads one byte.
func (r *Reader) Byte() byte {
	if r.rest == "" {
		r.Fail()
		return 0
	}
	b := r.rest[0]
	r.rest = r.rest[1:]
	return b
}

// Bool reads what Writer.Bool wrote.
func (r *Reader) Bool() bool { return r.Byte() != 0 }

// Uint reads what Writer.Uint wrote.
func (r *Reader) Uint() uint64 {
	var n uint64
	for i := range min(len(r.rest), binary.MaxVarintLen64) {
		b := r.rest[i]
		n |= uint64(b&0x7f) << (7 * i)
		switch {
		case b == 0 && i == 1:
			r.FailWith(unknownTag(Tag(n)))
			return 0
		case b < 0x80:
			r.rest = r.rest[i+1:]
			return n
		}
	}
	r.Fail()
	return 0
}

// Int reads what Writer.Int wrote.
func (r *Reader) Int() int {
	n := r.Uint()
	return int(n>>1) ^ -int(n&1)
}

// Len reads a number of elements. Each takes at least a byte, so a damaged
// count cannot cause a huge allocation.
func (r *Reader) Len() int {
	n := r.Uint()
	if n > uint64(len(r.rest)) {
		r.Fail()
		return 0
	}
	return int(n)
}

// Float reads what Writer.Float wrote.
func (r *Reader) Float() float64 {
	var bits uint64
	for range 8 {
		bits = bits<<8 | uint64(r.Byte())
	}
	return math.Float64frombits(bits)
}

// Text reads what Writer.Text or Writer.Bytes wrote.
func (r *Reader) Text() string {
	n := r.Len()
	s := r.rest[:n]
	r.rest = r.rest[n:]
	return s
}

// Texts reads what Writer.Texts wrote.
func (r *Reader) Texts() []string { return ReadList(r, (*Reader).Text) }

// Time reads what Writer.Time wrote, in UTC.
func (r *Reader) Time() time.Time {
	if !r.Bool() {
		return time.Time{}
	}
	return time.UnixMicro(int64(r.Int())).UTC()
}

// WriteList appends the length of list, then each element.
func WriteList[T any](w *Writer, list []T, write func(*Writer, T)) {
	w.Len(len(list))
	for _, element := range list {
		write(w, element)
	}
}

// ReadList reads what WriteList wrote. An empty list is nil.
func ReadList[T any](r *Reader, read func(*Reader) T) []T {
	n := r.Len()
	if n == 0 {
		return nil
	}
	list := make([]T, n)
	for i := range list {
		list[i] = read(r)
	}
	return list
}
