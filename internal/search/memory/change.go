package memory

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/storage/rules"
)

// An Op is what a Change does.
type Op uint8

// The operations.
const (
	// Put stores a record under Key. Without one it takes the next key of its
	// kind, unless the same record is there already.
	Put Op = iota
	// Correct is Put for a record that was read earlier. If another record says
	// the same, only that one remains; if the key is gone, it is not used again.
	Correct
	// Retract deletes the record under Key if it still has Text. Its history stays.
	Retract
	// Learnt stores no record, but notes for [Client.Learnt] that Message has been dealt with.
	Learnt
)

// A Change is one edit of a namespace. What is already stored is only touched:
// its time and expiry move, and nothing else.
type Change struct {
	Op        Op
	Namespace store.Namespace
	Key       string
	Kind      string // by default that of the record it replaces, or DefaultKind
	Text      string
	Value     any
	Expires   time.Time // zero is never

	Owner   string    // outside users/, if not the client's user or else the old record's owner
	Thread  string    // the source, if not the client's
	At      time.Time // when it was said, if not now
	Created time.Time // of a new key, if earlier than At
	Message string    // the id of a turn's message, which a run stores only once; or what to mark as Learnt
}

// maxKind leaves room in a generated key for its number.
const maxKind = store.MaxKey - 24

// Check reports why the change cannot be applied.
func (c *Change) Check() error {
	switch {
	case (c.Op == Put || c.Op == Correct) && c.Value == nil && strings.TrimSpace(c.Text) == "":
		return errors.New("a record needs a text or a value")
	case len(c.Kind) > maxKind:
		return fmt.Errorf("a kind of %d bytes %w: the limit is %d", len(c.Kind), store.ErrInvalid, maxKind)
	}
	_, err := value.Type{}.Coerce([]any{c.Key, c.Kind, c.Text, c.Value})
	if err != nil {
		return fmt.Errorf("the record %w: %w", store.ErrInvalid, err)
	}
	return cmp.Or(CheckNamespace(c.Namespace), rules.CheckItem(c.Namespace, c.Key, ""))
}

// Gist returns text without what makes no difference to a fact: case, width,
// spacing and a closing full stop.
func Gist(text string) string {
	text = cases.Fold().String(norm.NFKC.String(text))
	text = strings.TrimRightFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(".!。", r) })
	return strings.Join(strings.Fields(text), " ")
}

// identity is equal for records that say the same. A turn is an event, so
// its thread and time must be the same too.
func (v *version) identity() string {
	if v.isTurn() {
		return fmt.Sprintf("%q %d %q %s", v.thread, v.updated.UnixMicro(), v.text, v.value)
	}
	return fmt.Sprintf("%q %q %s", v.kind, Gist(v.text), v.value)
}
