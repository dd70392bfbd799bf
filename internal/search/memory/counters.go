package memory

import (
	"errors"
	"strconv"
	"strings"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/wire"
)

// serialCounter names the counter of a namespace's writes; no kind is empty.
const serialCounter = ""

// maxNumber keeps a key that someone chose from making a counter overflow.
const maxNumber = 1 << 40

// splitKey takes apart a key of the form KIND-N.
func splitKey(key string) (kind string, n int, ok bool) {
	i := strings.LastIndexByte(key, '-')
	n, err := strconv.Atoi(key[i+1:])
	if i < 1 || err != nil || n < 1 || n > maxNumber {
		return "", 0, false
	}
	return key[:i], n, true
}

func (s *namespaceWriter) counter(kind string) (int, error) {
	if n, known := s.counters[kind]; known {
		return n, nil
	}
	item, err := s.items.Get(s.ns, tableCounters, digest(kind))
	if errors.Is(err, store.ErrNotFound) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	r := openBody(&item)
	n := r.Int()
	return n, damaged(s.ns, r.Close())
}

func (s *namespaceWriter) next(kind string) (int, error) {
	n, err := s.counter(kind)
	s.counters[kind] = n + 1
	return n + 1, err
}

func (s *namespaceWriter) newKey(kind string) (string, error) {
	n, err := s.next(kind)
	return kind + "-" + strconv.Itoa(n), err
}

// reserve moves the counter past a key that the user chose, so that it is never generated.
func (s *namespaceWriter) reserve(key string) error {
	kind, n, ok := splitKey(key)
	if !ok {
		return nil
	}
	last, err := s.counter(kind)
	s.counters[kind] = max(last, n)
	return err
}

// saveCounters gives them no owner in a shared namespace, so that they outlast any one user.
func (s *namespaceWriter) saveCounters() error {
	for kind, n := range s.counters {
		w := wire.Writer{format}
		w.Int(n)
		if err := s.items.Put(s.ns, store.Item{Table: tableCounters, Key: digest(kind), Owner: userOf(s.ns), Body: w}); err != nil {
			return err
		}
	}
	return nil
}
