package bolt

import (
	"slices"

	"github.com/graphrun/graphrun/engine/store"
)

// removeSpan deletes everything in s.
func (t *tree) removeSpan(s span) error {
	var keys [][]byte
	for r, err := range t.entries(span{from: s.from, to: s.to}) {
		if err != nil {
			return err
		}
		keys = append(keys, r.key)
	}
	return t.removeKeys(keys)
}

func (t *tree) removeKeys(keys [][]byte) error {
	for _, key := range slices.Backward(keys) { // from the end, so that less has to move up
		if err := t.remove(key); err != nil {
			return err
		}
	}
	return nil
}

// dropRows deletes r from the table under name, and reports whether any of it
// is left. A table without rows does not exist.
func (t *tree) dropRows(name []byte, r store.Range) (left bool, err error) {
	table, err := t.child(name)
	if table == nil {
		return false, err
	}
	if r.From != "" || r.To != "" {
		if err := table.removeSpan(rowSpan(r)); err != nil {
			return false, err
		}
		for _, err := range table.entries(span{}) {
			return true, err
		}
	}
	return false, t.remove(name)
}

// putRows stores rows, which are sorted, in the table under name. In any other
// order each row would shift all later ones, as bbolt splits a leaf only when it commits.
func (t *tree) putRows(name []byte, rows []store.Record) error {
	table, err := t.create(name)
	if err != nil {
		return err
	}
	key := rowKey(rows[0].Key)
	if err := table.checkPath(key); err != nil {
		return err
	}
	if i, _ := table.path.Leaf.Search(key); i == table.path.Leaf.Len() && table.path.High == nil {
		table.bucket.FillPercent = 1 // appended leaves need no room to spare
	}
	size := 0
	for _, r := range rows {
		if len(r.Body) < largeBody {
			size += len(r.Body) + trailerSize
		}
	}
	table.arena = make([]byte, 0, size)
	for _, r := range rows {
		key = append(key[:1], r.Key...) // bbolt copies it
		if err := table.put(key, r.Body); err != nil {
			return err
		}
	}
	return nil
}
