package engine

import "sync"

// A frameCache holds the heads of recently used threads, so that a turn in a
// long-lived process costs the same however long its thread is.
type frameCache struct {
	mu     sync.Mutex
	frames map[string]*frame
	weight int
}

// maxCachedWeight bounds the cache by the stored size of its frames.
const maxCachedWeight = 16 << 20

func (f *frame) weight() int {
	const overhead = 2 << 10
	return overhead + f.snapshotSize + f.sinceSnapshot
}

// take removes a thread's frame, and returns it if it is still the head. A
// frame has one owner at a time, because a run changes it.
func (c *frameCache) take(thread, head string) *frame {
	c.mu.Lock()
	defer c.mu.Unlock()
	if f := c.remove(thread); f != nil && f.id == head {
		return f
	}
	return nil
}

func (c *frameCache) put(thread string, f *frame) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remove(thread)
	for other := range c.frames { // in random order
		if c.weight+f.weight() <= maxCachedWeight {
			break
		}
		c.remove(other)
	}
	setKey(&c.frames, thread, f)
	c.weight += f.weight()
}

func (c *frameCache) remove(thread string) *frame {
	f := c.frames[thread]
	if f != nil {
		delete(c.frames, thread)
		c.weight -= f.weight()
	}
	return f
}
