package diag

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/graphrun/graphrun/internal/text/spell"
)

// A Fix mends a finding by putting New in place of Old, which stands at the finding or around it.
type Fix struct {
	Old, New string
	Certain  bool // nothing else can have been meant
}

// A Hint is advice in a message. A finding gets the Fix of a Hint among its message's arguments.
type Hint struct {
	Text string
	Fix
}

func (h Hint) String() string { return h.Text }

// Advice returns a Hint with no Fix.
func Advice(text string) Hint { return Hint{Text: text} }

// Replace returns a Hint that reads as the new text.
func Replace(old, with string, certain bool) Hint { return Hint{with, Fix{old, with, certain}} }

// Saying returns the Hint in other words.
func (h Hint) Saying(text string) Hint { return Hint{text, h.Fix} }

// After returns the Hint with words before it.
func (h Hint) After(lead string) Hint { return h.Saying(lead + h.Text) }

// DidYouMean suggests a word in place of another.
func DidYouMean(word, meant string, certain bool) Hint {
	return Replace(word, meant, certain).Saying(fmt.Sprintf("; did you mean %q?", meant))
}

// Spelling suggests the name nearest to word. Failing that, and if lead is not "", it lists the names after lead.
func Spelling(word string, names []string, lead string) Hint {
	if meant, ok := spell.Nearest(word, names); ok {
		hint := DidYouMean(word, meant, spell.IsSlip(word, meant, names))
		if strings.ContainsAny(word, ",，、") { // it is several names, of which the fix would keep one
			hint.Fix = Fix{}
		}
		return hint
	}
	if lead == "" {
		return Hint{}
	}
	return Advice(spell.HintOrList("", names, lead))
}

// FixAmong returns the last Fix that a Hint has among a message's arguments.
func FixAmong(args []any) (fix Fix) {
	for _, arg := range args {
		if hint, ok := arg.(Hint); ok && hint.Old != "" {
			fix = hint.Fix
		}
	}
	return fix
}

// An Edit replaces a part of one line, which may be empty.
type Edit struct {
	Pos
	Text string
}

// Edit returns the finding's fix, given its line. There is none if the old text is written
// otherwise there, as with escapes, or over several lines.
func (d Diagnostic) Edit(line string) (edit Edit, ok bool) {
	if d.Fix.Old == "" {
		return edit, false
	}
	column, length := 1, utf8.RuneCountInString(d.Fix.Old)
	for i := range line {
		// The last one is meant in list<ist>.
		if column+length > d.Column && column < d.Column+d.Length && strings.HasPrefix(line[i:], d.Fix.Old) {
			if edit, ok = (Edit{Pos{d.File, d.Line, column, length}, d.Fix.New}), true; column == d.Column {
				break
			}
		}
		column++
	}
	return edit, ok
}
