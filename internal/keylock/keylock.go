// Package keylock makes goroutines take turns by key, first come first served.
package keylock

import (
	"context"
	"slices"
	"sync"
)

// A Set is one lock for each key. The zero value is ready to use, and a key
// that nobody holds costs nothing.
type Set struct {
	mu      sync.Mutex
	waiters map[string][]chan struct{} // has an entry for each held key
}

// Lock waits for key. If it must wait it first calls waiting, unless that is nil.
func (s *Set) Lock(ctx context.Context, key string, waiting func()) error {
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
func (s *Set) join(key string) chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	queue, held := s.waiters[key]
	if !held {
		if s.waiters == nil {
			s.waiters = map[string][]chan struct{}{}
		}
		s.waiters[key] = nil
		return nil
	}
	turn := make(chan struct{})
	s.waiters[key] = append(queue, turn)
	return turn
}

func (s *Set) leave(key string, turn chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.Index(s.waiters[key], turn); i >= 0 {
		s.waiters[key] = slices.Delete(s.waiters[key], i, i+1)
	} else {
		s.handOver(key) // the turn came at the same moment
	}
}

// Unlock hands key to the longest waiter.
func (s *Set) Unlock(key string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handOver(key)
}

func (s *Set) handOver(key string) {
	queue := s.waiters[key]
	if len(queue) == 0 {
		delete(s.waiters, key)
		return
	}
	close(queue[0])
	s.waiters[key] = queue[1:]
}

// Locked reports whether key is held.
func (s *Set) Locked(key string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, held := s.waiters[key]
	return held
}
