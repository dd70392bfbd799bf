package nodes

import (
	"slices"

	"github.com/graphrun/graphrun/engine/value"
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

// A bundle is the messages from start up to end, which stay or go together: a
// tool call through its last result, or else one message.
type bundle struct{ start, end int }

func bundlesOf(messages []value.Message) []bundle {
	lastResult := map[int]int{}
	for call, at := range resultsByCall(messages) {
		lastResult[call.message] = max(lastResult[call.message], at)
	}
	bundles := make([]bundle, 0, len(messages))
	for start, end := 0, 1; start < len(messages); start, end = end, end+1 {
		for i := start; i < end; i++ {
			end = max(end, lastResult[i]+1)
		}
		bundles = append(bundles, bundle{start, end})
	}
	return bundles
}

// choose reports, for each message, whether it stays.
//
// It follows LangChain in finding the stretch to draw from and the part of it
// that fits, and then leaves out any bundle that those cuts have split. So the
// two differ only where LangChain would keep half a bundle.
func (r trimRule) choose(messages []value.Message) []bool {
	stays := make([]bool, len(messages))
	from := bundle{0, len(messages)}
	if !r.fromStart {
		for from.end > 0 && !hasRole(messages[from.end-1], r.endOn) {
			from.end--
		}
		if r.keepSystem && from.end > 0 && messages[0].Role == value.RoleSystem {
			stays[0], from.start, r.limit = true, 1, max(0, r.limit-r.cost(messages[0]))
		}
	}
	var kept []bundle
	if r.preferred == nil {
		kept = within(bundlesOf(messages), r.fitting(messages, from))
	} else {
		kept = r.favouring(messages, within(bundlesOf(messages), from))
	}
	for len(kept) > 0 && !hasRole(messages[kept[0].start], r.startOn) {
		kept = kept[1:]
	}
	for len(kept) > 0 && !hasRole(messages[kept[len(kept)-1].end-1], r.endOn) {
		kept = kept[:len(kept)-1]
	}
	for _, b := range kept {
		b.mark(stays)
	}
	return stays
}

// fitting returns the longest stretch at the chosen end of from that is within the limit.
func (r trimRule) fitting(messages []value.Message, from bundle) bundle {
	room := r.limit
	for n := range from.end - from.start {
		at, fits := from.end-1-n, bundle{from.end - n, from.end}
		if r.fromStart {
			at, fits = from.start+n, bundle{from.start, from.start + n}
		}
		if room -= r.cost(messages[at]); room < 0 {
			return fits
		}
	}
	return from
}

// favouring spends the limit in three rounds, each going inwards from the
// chosen end: on the exchange at that end, on the preferred bundles, and on the
// rest for as long as they fit. Where a role is asked for at the cut, a
// preferred bundle brings the nearest such message along, or the cut would take it.
func (r trimRule) favouring(messages []value.Message, bundles []bundle) []bundle {
	mayBeAtCut := func(b bundle) bool { return hasRole(messages[b.end-1], r.endOn) }
	if !r.fromStart {
		slices.Reverse(bundles)
		mayBeAtCut = func(b bundle) bool { return hasRole(messages[b.start], r.startOn) }
	}
	purse := purse{room: r.limit, taken: make([]bool, len(bundles)), cost: func(i int) (total int) {
		for _, m := range bundles[i].of(messages) {
			total += r.cost(m)
		}
		return total
	}}
	for i, b := range bundles {
		if !purse.take(i, i) || messages[b.start].Role == value.RoleUser {
			break
		}
	}
	for i, b := range bundles {
		if !slices.ContainsFunc(b.of(messages), r.preferred) {
			continue
		}
		if further := slices.IndexFunc(bundles[i:], mayBeAtCut); further >= 0 {
			purse.take(i, i+further)
		}
	}
	for i := 0; i < len(bundles) && purse.take(i, i); {
		i++
	}
	kept, _ := partition(bundles, purse.taken)
	if !r.fromStart {
		slices.Reverse(kept)
	}
	return kept
}

// A purse pays for each bundle at most once.
type purse struct {
	room  int
	cost  func(bundle int) int
	taken []bool
}

// take takes both bundles, which may be the same one, or neither.
func (p *purse) take(a, b int) bool {
	room := p.room
	for _, i := range slices.Compact([]int{a, b}) {
		if !p.taken[i] {
			room -= p.cost(i)
		}
	}
	if room >= 0 {
		p.room, p.taken[a], p.taken[b] = room, true, true
	}
	return room >= 0
}

// shorten returns what to send to a model, which cannot answer a request that it
// has not seen, nor go on from results that it has not seen.
func (r trimRule) shorten(messages []value.Message) []value.Message {
	stays, request := r.choose(messages), value.CurrentRequest(messages)
	if slices.ContainsFunc(request, func(at int) bool { return !stays[at] }) {
		stays = r.around(messages, request)
	}
	if last := len(messages) - 1; last >= 0 && messages[last].Role == value.RoleTool && hasRole(messages[last], r.endOn) {
		bundles := bundlesOf(messages)
		bundles[len(bundles)-1].mark(stays)
	}
	kept, _ := partition(messages, stays)
	return kept
}

// around keeps the request, and chooses among the rest with the room that is left.
func (r trimRule) around(messages []value.Message, request []int) []bool {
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

func (b bundle) of(messages []value.Message) []value.Message { return messages[b.start:b.end] }

func (b bundle) mark(stays []bool) {
	for i := b.start; i < b.end; i++ {
		stays[i] = true
	}
}

func within(bundles []bundle, stretch bundle) []bundle {
	return slices.DeleteFunc(bundles, func(b bundle) bool { return b.start < stretch.start || b.end > stretch.end })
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
