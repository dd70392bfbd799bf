package engine

import "sync"

// A stateCache holds the heads of recently used threads, so that a turn in a
// long-lived process costs the same however long its thread is.
type stateCache struct {
	mu     sync.Mutex
	states map[string]*threadState
	weight int
}

// maxCachedWeight bounds the cache by the stored size of its states.
const maxCachedWeight = 16 << 20

func (f *threadState) weight() int {
	const overhead = 2 << 10
	return overhead + f.snapshotSize + f.sinceSnapshot
}

// take removes a thread's state, and returns it if it is still the head. A
// state has one owner at a time, because a run changes it.
func (c *stateCache) take(thread, head string) *threadState {
	c.mu.Lock()
	defer c.mu.Unlock()
	if f := c.remove(thread); f != nil && f.id == head {
		return f
	}
	return nil
}

func (c *stateCache) put(thread string, f *threadState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remove(thread)
	for other := range c.states { // in random order
		if c.weight+f.weight() <= maxCachedWeight {
			break
		}
		c.remove(other)
	}
	setKey(&c.states, thread, f)
	c.weight += f.weight()
}

func (c *stateCache) remove(thread string) *threadState {
	f := c.states[thread]
	if f != nil {
		delete(c.states, thread)
		c.weight -= f.weight()
	}
	return f
}
