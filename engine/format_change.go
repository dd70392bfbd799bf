package engine

import (
	"math"
	"slices"

	"github.com/graphrun/graphrun/internal/storage/codec"
	"github.com/graphrun/graphrun/internal/storage/wire"
)

// A change's value is stored as a patch to what its field held at the parent
// checkpoint, if that is much smaller. So the disk follows what changed, however
// it was written. Decoding leaves a storedPatch as the Value; see [view.fillIn].

// patched is the bit of a stored Op that says that its value is a patch.
const patched = 0x80

// These are the sizes of a stored value below which a patch is not worth its time. What is
// appended, such as the messages of every turn, seldom repeats what was there.
const (
	smallestPatched       = 128
	smallestPatchedAppend = 1 << 10
)

type storedPatch struct {
	codec.Patch
	// weight counts towards the next snapshot, as if it were that many more bytes. An edit
	// in the middle of a value copies all of it, which a load should not do without end.
	weight int
}

// copiesPerByte makes a load copy the state at most this many times.
const copiesPerByte = 1024

// A changeWriter writes the changes of one checkpoint. The zero changeWriter writes whole values.
type changeWriter struct {
	before  *savepoint // has the fields as the parent left them
	patches int
	weight  int // of the patches; see storedPatch
}

func (cw *changeWriter) write(w *wire.Writer, changes []Change) {
	w.Len(len(changes))
	for _, c := range changes {
		w.Text(c.Field)
		if _, isInt := c.Value.(int); isInt { // a counter's step is quick enough to feel the pool
			w.Byte(byte(c.Op))
			writeValue(w, c.Value)
		} else {
			cw.writeOrPatch(w, c)
		}
	}
}

func (cw *changeWriter) writeOrPatch(w *wire.Writer, c Change) {
	whole := wire.Scratch()
	defer whole.Release()
	*whole = codec.Encode(*whole, c.Value)
	patch := cw.patchFor(c, len(*whole))
	if patch.Patch == "" {
		w.Byte(byte(c.Op))
		w.Bytes(*whole)
		return
	}
	cw.patches, cw.weight = cw.patches+1, cw.weight+patch.weight
	w.Byte(byte(c.Op) | patched)
	w.Text(string(patch.Patch))
	w.Int(patch.weight)
}

// patchFor returns no patch unless it spares a good part of the value's size.
func (cw *changeWriter) patchFor(c Change, size int) storedPatch {
	if size < smallestPatched || c.Op == OpAppend && size < smallestPatchedAppend || cw.before == nil {
		return storedPatch{}
	}
	patch, copies := codec.Diff(cw.before.original(c.Field), c.Value)
	if len(patch) > size-size/4 {
		return storedPatch{}
	}
	if c.Op != OpSet || cw.before.timesSaved(c.Field) > 1 { // then the value cannot take the old one's place
		copies += size
	}
	return storedPatch{patch, copies / copiesPerByte}
}

func readChange(r *wire.Reader) Change {
	field, op := r.Text(), Op(r.Byte())
	if op&patched != 0 {
		return Change{Field: field, Op: op &^ patched, Value: storedPatch{codec.Patch(r.Text()), min(max(r.Int(), 0), math.MaxInt32)}}
	}
	return Change{Field: field, Op: op, Value: readValue(r)}
}

// renamesFields reports whether some fields do not have the values that the parent has under their names.
func (c *Checkpoint) renamesFields() bool {
	return slices.ContainsFunc(c.Changes, func(change Change) bool { return change.Op == OpRename })
}
