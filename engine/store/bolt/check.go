package bolt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/store/bolt/internal/pages"
	"github.com/graphrun/graphrun/internal/storage/filelock"
	"github.com/graphrun/graphrun/internal/storage/labels"
	"github.com/graphrun/graphrun/internal/storage/nskey"
)

// Damage is one fault in the file. A thread that no Damage names is whole.
type Damage struct {
	Thread    string          // the thread that it affects, if any
	Namespace store.Namespace // the namespace that it affects, if known
	Problem   string
}

// String says where the damage is, and what.
func (d Damage) String() string {
	switch {
	case d.Thread != "":
		return fmt.Sprintf("thread %q: %s", d.Thread, d.Problem)
	case d.Namespace != nil:
		return fmt.Sprintf("namespace %q: %s", strings.Join(d.Namespace, "/"), d.Problem)
	}
	return d.Problem
}

type damageError struct {
	database string
	damage   Damage
}

func (e *damageError) Error() string {
	return fmt.Sprintf("%v: %s: damaged: %v", store.ErrUnusable, e.database, e.damage)
}

func (e *damageError) Unwrap() error { return store.ErrUnusable }

// Check reads the whole file and returns all damage to its pages and records.
// It fails if the file cannot be opened at all. Writers wait meanwhile.
func (db *DB) Check(ctx context.Context) ([]Damage, error) {
	if db.missing() {
		return nil, nil
	}
	c := &checker{seen: map[string]bool{}}
	err := db.withOwnHandle(ctx, filelock.Shared, openReadOnly, func(f *file) error {
		return f.view(db.name, func(root *tree) error {
			c.checkPages(f, root)
			return c.checkThreads(ctx, root)
		})
	})
	return c.found, err
}

type checker struct {
	found []Damage
	seen  map[string]bool
}

func (c *checker) report(owner Damage, err error) {
	if err == nil {
		return
	}
	owner.Problem = err.Error()
	if known, ok := errors.AsType[*damageError](err); ok {
		owner.Problem = known.damage.Problem
	}
	if !c.seen[owner.String()] {
		c.seen[owner.String()] = true
		c.found = append(c.found, owner)
	}
}

func (c *checker) checkPages(f *file, root *tree) {
	c.report(Damage{}, f.meta.Err)
	walk := root.path.Walk((&bucketChecker{checker: c}).visit)
	free, err := f.meta.Freelist(f.raw)
	if err == nil && len(c.found) == 0 { // after other damage, some pages are always missing
		err = walk.CheckAllPagesKnown(free)
	}
	c.report(Damage{}, err)
}

// A bucketChecker checks the checksums in one bucket.
type bucketChecker struct {
	*checker
	sum   checksum
	root  string // the root bucket that this is, or is inside
	depth int
	owner Damage
}

func (b *bucketChecker) reportFor(owner Damage, err error) {
	if owner.Thread == "" && owner.Namespace == nil && b.root != "" {
		err = fmt.Errorf("in the bucket %q, %w", b.root, err)
	}
	b.report(owner, err)
}

func (b *bucketChecker) visit(e pages.Entry, err error) pages.Visitor {
	if err == nil {
		err = b.sum.checkKey(e)
	}
	if err != nil {
		b.reportFor(b.owner, err)
		return nil
	}
	if e.Value == nil {
		inner := &bucketChecker{b.checker, b.sum.with(e.Key), cmp.Or(b.root, string(e.Key)), b.depth + 1, b.ownerOf(e.Key)}
		if b.depth == 1 && b.root == trashBucket {
			inner.sum = formerParent(e.Key)
		}
		return inner.visit
	}
	if _, err := b.sum.unseal(e.Key, e.Value); err != nil {
		b.reportFor(b.ownerOf(e.Key), err)
	}
	return nil
}

func (b *bucketChecker) ownerOf(key []byte) Damage {
	switch {
	case b.depth == 1 && b.root == threadsBucket:
		return Damage{Thread: threadID(key)}
	case b.depth == 1 && b.root == itemsBucket:
		return Damage{Namespace: nskey.Parse(string(key))}
	}
	return b.owner
}

// checkThreads finds out which threads are whole by reading them. The pages cannot tell: a
// lost page has no known owner, and a page that two tables share may be valid for one of them.
func (c *checker) checkThreads(ctx context.Context, root *tree) error {
	undamaged := len(c.found) == 0
	threads, lost := root.require([]byte(threadsBucket))
	recent, err := root.require([]byte(recentBucket))
	c.report(Damage{}, cmp.Or(lost, err))
	indexed, err := isIndexed(root)
	c.report(Damage{}, err)
	isDamaged := map[string]bool{}
	for _, id := range slices.Sorted(slices.Values(salvageIDs(root))) {
		if err := ctx.Err(); err != nil {
			return err
		}
		t, err := readWhole(threads, id)
		c.report(Damage{Thread: id}, err)
		isDamaged[id] = err != nil
		lists := userLists(t.User)
		if indexed {
			lists = listsOf(&t.Thread, labels.Of(t.Body))
		}
		for _, key := range indexKeys(lists, &t.Thread) {
			if _, missing := recent.get(key); undamaged && err == nil && missing != nil {
				c.report(Damage{}, fmt.Errorf("the index lacks thread %q", id))
			}
		}
	}
	for i, damage := range c.found {
		if damage.Thread != "" && !isDamaged[damage.Thread] {
			c.found[i] = Damage{Problem: fmt.Sprintf("near thread %q, which is whole, %s", damage.Thread, damage.Problem)}
		}
	}
	return nil
}

func readWhole(threads *tree, id string) (*thread, error) {
	t, err := loadThread(threads, id)
	if isNotFound(err) {
		return t, errors.New("its header is missing")
	}
	for _, table := range t.tables {
		records, err := threads.require(tableName(id, table))
		if err != nil {
			return t, err
		}
		for _, err := range records.rows(rowSpan(store.Range{})) {
			if err != nil {
				return t, err
			}
		}
	}
	return t, err
}
