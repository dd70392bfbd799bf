package wire

import "fmt"

// A Tag marks an optional field, and is from 1 to 127. A field that is not set takes
// no space, so adding one changes neither the records that are already stored
// nor the hashes by which the journal finds its calls.
//
// To add a field, give it the next tag of its type, and write and read it after
// that type's other optional fields:
//
//	if m.Author != "" {
//		w.Tag(messageAuthor)
//		w.Text(m.Author)
//	}
//
//	if r.Tag(messageAuthor) {
//		m.Author = r.Text()
//	}
//
// A whole record, such as a run, keeps its optional fields at its end. A type
// that is stored inside others, such as a message, keeps them at its start, and
// its first fixed part must be a Text, an Int or a Len.
//
// A tag is stored as a varint with a needless zero byte, which no Writer produces
// otherwise. That is how a Reader tells it from the varint that may follow.
type Tag byte

// Tag appends the tag of the optional field that is written next.
func (w *Writer) Tag(tag Tag) { *w = append(*w, 0x80|byte(tag), 0) }

// Tag reports whether the optional field with this tag comes next, and if so reads the tag.
func (r *Reader) Tag(tag Tag) bool {
	if len(r.rest) < 2 || r.rest[0] != 0x80|byte(tag) || r.rest[1] != 0 {
		return false
	}
	r.rest = r.rest[2:]
	return true
}

// unknownTag refuses a record, because skipping a field would lose it when the record is next written.
func unknownTag(tag Tag) error {
	return fmt.Errorf("%w, or one from a newer graphrun: it has the unknown field %d", ErrMalformed, tag)
}
