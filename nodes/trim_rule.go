package nodes

import (
	"slices"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/toolcall"
)

// A trimRule decides which messages of a conversation stay.
type trimRule struct {
	limit          int
	cost           func(value.Message) int
	fromStart      bool
	keepSystem     bool
	startOn, endOn []string                 // roles; none means any
	preferred      func(value.Message) bool // may be nil
}

// A messageRange is the messages from start up to end.
type messageRange struct{ start, end int }

// messageGroups splits a conversation into the groups that stay or go together: a tool
// call through its last result, or else one message.
func messageGroups(messages []value.Message) []messageRange {
	lastResult := map[int]int{}
	for call, at := range toolcall.Results(messages) {
		lastResult[call.Message] = max(lastResult[call.Message], at)
	}
	groups := make([]messageRange, 0, len(messages))
	for start, end := 0, 1; start < len(messages); start, end = end, end+1 {
		for i := start; i < end; i++ {
			end = max(end, lastResult[i]+1)
		}
		groups = append(groups, messageRange{start, end})
	}
	return groups
}

// groupsWithin returns the groups that lie wholly in a span. It looks back only for the
// calls of the span's results, so that a turn costs no more in a long conversation.
func groupsWithin(messages []value.Message, span messageRange) []messageRange {
	start, uncalled := len(messages), map[string]bool{}
	for start > span.start || start > 0 && len(uncalled) > 0 {
		start--
		m := &messages[start]
		if m.Role == value.RoleTool && start >= span.start {
			uncalled[m.ToolCallID] = true
		}
		for _, call := range m.ToolCalls {
			delete(uncalled, call.ID)
		}
	}
	groups := messageGroups(messages[start:])
	for i := range groups {
		groups[i].start, groups[i].end = groups[i].start+start, groups[i].end+start
	}
	return within(groups, span)
}

// choose reports, for each message, whether it stays.
//
// Like LangChain, it finds the range to choose from and the part of it that fits. It
// then leaves out any group that those cuts have split. So the two differ only where
// LangChain would keep part of a group.
func (r trimRule) choose(messages []value.Message) []bool {
	stays := make([]bool, len(messages))
	from := messageRange{0, len(messages)}
	if !r.fromStart {
		for from.end > 0 && !hasRole(messages[from.end-1], r.endOn) {
			from.end--
		}
		if r.keepSystem && from.end > 0 && messages[0].Role == value.RoleSystem {
			stays[0], from.start, r.limit = true, 1, max(0, r.limit-r.cost(messages[0]))
		}
	}
	var kept []messageRange
	if r.preferred == nil {
		kept = groupsWithin(messages, r.fitRange(messages, from))
	} else {
		kept = r.fitPreferred(messages, within(messageGroups(messages), from))
	}
	for len(kept) > 0 && !hasRole(messages[kept[0].start], r.startOn) {
		kept = kept[1:]
	}
	for len(kept) > 0 && !hasRole(messages[kept[len(kept)-1].end-1], r.endOn) {
		kept = kept[:len(kept)-1]
	}
	for _, g := range kept {
		g.mark(stays)
	}
	return stays
}

// fitRange returns the longest span at the chosen end of from that is within the limit.
func (r trimRule) fitRange(messages []value.Message, from messageRange) messageRange {
	room := r.limit
	for n := range from.end - from.start {
		at, fits := from.end-1-n, messageRange{from.end - n, from.end}
		if r.fromStart {
			at, fits = from.start+n, messageRange{from.start, from.start + n}
		}
		if room -= r.cost(messages[at]); room < 0 {
			return fits
		}
	}
	return from
}

// fitPreferred spends the limit in three passes, each starting from the end that is
// kept: on the exchange at that end, on the preferred groups, and on the rest while
// they fit. If start_on or end_on asks for a role at the cut, a preferred group brings
// the nearest such message along, since the cut would otherwise remove it.
func (r trimRule) fitPreferred(messages []value.Message, groups []messageRange) []messageRange {
	mayBeAtCut := func(g messageRange) bool { return hasRole(messages[g.end-1], r.endOn) }
	if !r.fromStart {
		slices.Reverse(groups)
		mayBeAtCut = func(g messageRange) bool { return hasRole(messages[g.start], r.startOn) }
	}
	room, taken := r.limit, make([]bool, len(groups))
	cost := func(i int) (total int) {
		if !taken[i] {
			for _, m := range groups[i].of(messages) {
				total += r.cost(m)
			}
		}
		return total
	}
	take := func(a, b int) bool { // both groups, which may be the same one, or neither
		left := room - cost(a)
		if b != a {
			left -= cost(b)
		}
		if left >= 0 {
			room, taken[a], taken[b] = left, true, true
		}
		return left >= 0
	}
	for i, g := range groups {
		if !take(i, i) || messages[g.start].Role == value.RoleUser {
			break
		}
	}
	for i, g := range groups {
		if !slices.ContainsFunc(g.of(messages), r.preferred) {
			continue
		}
		if further := slices.IndexFunc(groups[i:], mayBeAtCut); further >= 0 {
			take(i, i+further)
		}
	}
	for i := 0; i < len(groups) && take(i, i); {
		i++
	}
	kept, _ := partition(groups, taken)
	if !r.fromStart {
		slices.Reverse(kept)
	}
	return kept
}

// shorten returns what to send to a model. That always includes the user's request and
// the latest tool results, without which the model cannot go on.
func (r trimRule) shorten(messages []value.Message) []value.Message {
	stays, request := r.choose(messages), value.CurrentRequest(messages)
	if slices.ContainsFunc(request, func(at int) bool { return !stays[at] }) {
		stays = r.chooseWithRequest(messages, request)
	}
	if last := len(messages) - 1; last >= 0 && messages[last].Role == value.RoleTool && hasRole(messages[last], r.endOn) {
		var groups []messageRange
		for size := 1; len(groups) == 0; size *= 2 { // until the last one lies wholly within
			groups = groupsWithin(messages, messageRange{max(len(messages)-size, 0), len(messages)})
		}
		groups[len(groups)-1].mark(stays)
	}
	start := max(slices.Index(stays, true), 0)
	if !slices.Contains(stays[start:], false) { // as it mostly is, so nothing is copied
		return slices.Clip(messages[start:])
	}
	var kept []value.Message
	for i := start; i < len(stays); i++ {
		if stays[i] {
			kept = append(kept, messages[i])
		}
	}
	return kept
}

// shortenBoth shortens a conversation and the rounds of tools that follow it, as one.
func (r trimRule) shortenBoth(conversation, rounds []value.Message) (_, _ []value.Message) {
	kept := r.shorten(append(slices.Clip(conversation), rounds...))
	if len(rounds) == 0 {
		return kept, nil
	}
	if at := slices.IndexFunc(kept, func(m value.Message) bool { return holdsMessage(rounds, m.ID) }); at >= 0 {
		return kept[:at], kept[at:]
	}
	return kept, nil
}

// chooseWithRequest keeps the request, and chooses among the rest with the room that is left.
func (r trimRule) chooseWithRequest(messages []value.Message, request []int) []bool {
	cost := r.cost
	for _, at := range request {
		r.limit = max(0, r.limit-cost(messages[at]))
	}
	r.cost = func(m value.Message) int {
		if slices.ContainsFunc(request, func(at int) bool { return messages[at].ID == m.ID }) {
			return 0
		}
		return cost(m)
	}
	r.startOn = nil // the request is the start
	stays := r.choose(messages)
	for _, at := range request {
		stays[at] = true
	}
	return stays
}

func (g messageRange) of(messages []value.Message) []value.Message { return messages[g.start:g.end] }

func (g messageRange) mark(stays []bool) {
	for i := g.start; i < g.end; i++ {
		stays[i] = true
	}
}

func within(groups []messageRange, span messageRange) []messageRange {
	return slices.DeleteFunc(groups, func(g messageRange) bool { return g.start < span.start || g.end > span.end })
}

func hasRole(m value.Message, roles []string) bool {
	return len(roles) == 0 || slices.Contains(roles, m.Role)
}

func lastOfRole(messages []value.Message, role string) int {
	at := len(messages) - 1
	for at >= 0 && messages[at].Role != role {
		at--
	}
	return at
}

func partition[T any](list []T, stays []bool) (kept, dropped []T) {
	for i, element := range list {
		if stays[i] {
			kept = append(kept, element)
		} else {
			dropped = append(dropped, element)
		}
	}
	return kept, dropped
}
