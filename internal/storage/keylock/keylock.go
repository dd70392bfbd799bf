// Package keylock makes goroutines take turns by key, first come first served.
package keylock

import (
	"context"
	"slices"
	"sync"
)

// A Set is one lock for each key. The zero value is ready to use, and a key
// that nobody holds costs nothing.
type Set[K comparable] struct {
	mu      sync.Mutex
	waiters map[K][]chan struct{} // has an entry for each held key
}

// Lock waits for key. If it must wait it first calls waiting, unless that is nil.
func (s *Set[K]) Lock(ctx context.Context, key K, waiting func()) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	turn := s.join(key)
	if turn == nil {
		return nil
	}
	if waiting != nil {
		waiting()
	}
	select {
	case <-turn:
		return nil
	case <-ctx.Done():
		s.leave(key, turn)
		return ctx.Err()
	}
}

// join takes key and returns nil, or returns a channel that closes when key is handed over.
func (s *Set[K]) join(key K) chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	queue, held := s.waiters[key]
	if !held {
		if s.waiters == nil {
			s.waiters = map[K][]chan struct{}{}
		}
		s.waiters[key] = nil
		return nil
	}
	turn := make(chan struct{})
	s.waiters[key] = append(queue, turn)
	return turn
}

func (s *Set[K]) leave(key K, turn chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.Index(s.waiters[key], turn); i >= 0 {
		s.waiters[key] = slices.Delete(s.waiters[key], i, i+1)
	} else {
		s.handOver(key) // it was handed the key just as it gave up
	}
}

// Unlock hands key to the longest waiter.
func (s *Set[K]) Unlock(key K) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handOver(key)
}

func (s *Set[K]) handOver(key K) {
	queue := s.waiters[key]
	if len(queue) == 0 {
		delete(s.waiters, key)
		return
	}
	close(queue[0])
	s.waiters[key] = queue[1:]
}

// Locked reports whether key is held.
func (s *Set[K]) Locked(key K) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, held := s.waiters[key]
	return held
}
