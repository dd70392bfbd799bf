package store

import (
	"cmp"
	"fmt"
)

// Validate reports, as ErrInvalid, why no store takes c.
func (c *Commit) Validate(lockedID string) error {
	if c.Thread.ID != lockedID {
		return fmt.Errorf("thread %q %w under the lock of thread %q", c.Thread.ID, ErrInvalid, lockedID)
	}
	if c.Restore && c.Thread.Revision < 1 {
		return fmt.Errorf("thread %q %w with revision %d", c.Thread.ID, ErrInvalid, c.Thread.Revision)
	}
	longest := 0
	for i := range c.Put {
		longest = max(longest, len(c.Put[i].Key))
	}
	return cmp.Or(fits("thread id", len(c.Thread.ID)), fits("user name", len(c.Thread.User)), fits("key", longest))
}

// Header returns the header to store after c, given the stored revision (0 for
// a thread that does not exist), or ErrConflict.
func (c *Commit) Header(stored int) (Thread, error) {
	header, expected := c.Thread, 0
	if !c.Restore {
		expected = header.Revision
		header.Revision++
	}
	if stored != expected {
		return Thread{}, ErrConflict
	}
	return header, nil
}

// Validate reports, as ErrInvalid, why no store takes item in ns.
func (item *Item) Validate(ns Namespace) error {
	if len(ns) == 0 || len(ns) > MaxKey {
		return fmt.Errorf("a namespace of %d segments %w", len(ns), ErrInvalid)
	}
	size := 0
	for _, segment := range ns {
		size += len(segment)
	}
	return cmp.Or(fits("namespace", size), fits("key", len(item.Key)), fits("user name", len(item.Owner)))
}

// Validate reports, as ErrInvalid, why no store takes e.
func (e *Entry) Validate() error {
	return cmp.Or(fits("key", len(e.Key)), fits("user name", len(e.Owner)))
}

// ValidateOwner reports, as ErrInvalid, a name whose data cannot be erased.
func ValidateOwner(user string) error {
	if user == "" {
		return fmt.Errorf("the erasure of a user without a name %w", ErrInvalid)
	}
	return nil
}

func fits(what string, size int) error {
	if size > MaxKey {
		return fmt.Errorf("a %s of %d bytes %w: the limit is %d", what, size, ErrInvalid, MaxKey)
	}
	return nil
}

// Matches reports whether f selects t.
func (f Filter) Matches(t *Thread) bool {
	return (f.Flow == "" || f.Flow == t.Flow) && (f.User == "" || f.User == t.User) &&
		(f.Status == "" || f.Status == t.Status)
}

// Whole reports whether r selects all of its table.
func (r Range) Whole() bool { return r.From == "" && r.To == "" }
