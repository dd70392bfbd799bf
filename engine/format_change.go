package engine

import (
	"slices"

	"github.com/graphrun/graphrun/internal/storage/codec"
	"github.com/graphrun/graphrun/internal/storage/wire"
)

// A change's value is stored as a patch to what its field held at the parent
// checkpoint, if that is much smaller. So the disk follows what changed, however
// it was written. Decoding leaves a codec.Patch as the Value; see [view.fillIn].

// patched is the bit of a stored Op that says that its value is a patch.
const patched = 0x80

// smallestPatched is the size of a stored value below which a patch is not worth its time.
const smallestPatched = 128

// A changeWriter writes the changes of one checkpoint. The zero changeWriter writes whole values.
type changeWriter struct {
	before  *savepoint // has the fields as the parent left them
	patches int
	weight  int // of the patches; see weightOf
}

func (cw *changeWriter) write(w *wire.Writer, changes []Change) {
	w.Len(len(changes))
	for _, c := range changes {
		w.Text(c.Field)
		start := len(*w)
		w.Byte(byte(c.Op))
		writeValue(w, c.Value)
		size := len(*w) - start
		if size < smallestPatched || cw.before == nil {
			continue
		}
		if patch := codec.Diff(cw.before.original(c.Field), c.Value); patch != "" && len(patch) < size-size/4 {
			*w, cw.patches, cw.weight = (*w)[:start], cw.patches+1, cw.weight+weightOf(patch)
			w.Byte(byte(c.Op) | patched)
			w.Text(string(patch))
		}
	}
}

// weightOf returns how many bytes a patch counts for towards the next snapshot, beyond its own.
// An edit in the middle of a value copies all of it, and a load should not do that without end.
func weightOf(patch codec.Patch) int {
	const mostCopies = 1024
	return patch.Copies() / mostCopies
}

func readChange(r *wire.Reader) Change {
	field, op := r.Text(), Op(r.Byte())
	if op&patched != 0 {
		return Change{Field: field, Op: op &^ patched, Value: codec.Patch(r.Text())}
	}
	return Change{Field: field, Op: op, Value: readValue(r)}
}

// renamesFields reports whether some fields do not have the values that the parent has under their names.
func (c *Checkpoint) renamesFields() bool {
	return slices.ContainsFunc(c.Changes, func(change Change) bool { return change.Op == OpRename })
}
