package workspace

import (
	"cmp"
	"strings"

	"github.com/graphrun/graphrun/internal/lang/discover"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/lang/manual"
	"github.com/graphrun/graphrun/internal/lang/syntax"
)

// Complete returns what may be written at an offset of a file. The line is finished with a mark
// at the cursor, and the compiler says what it would have taken in the mark's place.
func (w *Workspace) Complete(path string, offset int) []inspect.Choice {
	unix := strings.NewReplacer("\r\n", "\n", "\r", "\n")
	w = w.readable(path)
	content := w.Text(path).content
	before, after := unix.Replace(content[:offset]), unix.Replace(content[offset:])
	readers := w.readersOf(path, before, after)
	if len(readers) == 0 {
		return nil
	}
	if !discover.IsYAML(path) {
		return w.choices(readers, path, before+syntax.Cursor+after)
	}
	for text, colonAdded := range syntax.WithCursor(before, after) {
		choices := w.choices(readers, path, text)
		for i := range choices {
			c := &choices[i]
			if c.IsKey && colonAdded {
				c.Text = cmp.Or(c.Text, c.Label) + ": "
			}
			if c.Option != nil {
				c.Detail = strings.ReplaceAll(manual.Takes(*c.Option), "`", "")
			}
		}
		if len(choices) > 0 {
			return choices
		}
	}
	return nil
}

// readersOf returns the units to ask, unchecked. A library knows the state only through the flows that use it.
func (w *Workspace) readersOf(path, before, after string) (readers []unit) {
	const mostUsers = 3
	kind := discover.DraftKindOf(w.open, path)
	if kind == discover.Other && discover.IsYAML(path) { // the unfinished line may hide what it is
		_, below, _ := strings.Cut(after, "\n")
		kind = discover.DraftKindOf(w.open.with(path, NewText(before[:strings.LastIndexByte(before, '\n')+1]+below)), path)
	}
	if sure := discover.SureKindOf(w.open, path); sure == discover.Other || sure == discover.Library {
		for _, user := range w.users(path) {
			if w.units[user].kind == discover.Flow && len(readers) < mostUsers {
				readers = append(readers, unit{path: user, kind: discover.Flow})
			}
		}
	}
	if kind != discover.Other {
		readers = append(readers, unit{path: path, kind: kind})
	}
	return readers
}

func (w *Workspace) choices(readers []unit, path, text string) []inspect.Choice {
	files := w.open.with(path, NewText(text))
	for _, u := range readers {
		u.index = &inspect.Index{Completing: path}
		if u.check(files) == nil {
			if choices := u.index.Choices(); len(choices) > 0 {
				return choices
			}
		}
	}
	return nil
}
