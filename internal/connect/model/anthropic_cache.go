package model

import (
	"encoding/json"
	"slices"
	"sync"
)

// markForCache marks the ends of the prefixes that will be sent again. Writing
// to the cache costs a quarter more, so it marks no others.
func (c *anthropicConversation) markForCache(r *chatRequest) {
	mark := func(messages int) {
		if messages > 0 && c.ends[messages-1] != nil {
			c.ends[messages-1].CacheControl = json.RawMessage(`{"type":"ephemeral"}`)
		}
	}
	system := len(c.system)
	if len(r.Tools) > 0 { // a round of tools repeats all
		mark(len(c.ends))
	}
	if system > 0 && r.server.systems.mayRepeat(c.sums[system-1]) {
		mark(system)
	}
	if r.stable <= system {
		return
	}
	// A history that is trimmed on every turn, or that follows a changing system
	// text, is never found again. One change, as by a summary, is no sign of that.
	var before providerData
	for i := range r.messages {
		if r.messages[i].data.Stable != 0 {
			before = r.messages[i].data
		}
	}
	r.data.Stable, r.data.Shifted = c.sums[r.stable-1], before.Stable != 0 && !slices.Contains(c.sums, before.Stable)
	if !r.data.Shifted || !before.Shifted {
		mark(r.stable)
	}
}

// systemTexts tells whether a system text is worth caching by itself.
type systemTexts struct {
	mu   sync.Mutex
	seen map[uint32]bool
}

// mayRepeat expects a client's first few texts to come again, and after those only one that already has.
func (s *systemTexts) mayRepeat(sum uint32) bool {
	const trusted, remembered = 3, 1024
	s.mu.Lock()
	defer s.mu.Unlock()
	likely := s.seen[sum] || len(s.seen) < trusted
	if s.seen == nil || len(s.seen) >= remembered {
		s.seen = map[uint32]bool{}
	}
	s.seen[sum] = true
	return likely
}
