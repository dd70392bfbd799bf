package batch

import (
	"context"
)

// finishPipe drops the records that are no longer needed. All pipes share one
// path, so it has to leave what other input has left unfinished.
func (b *batch) finishPipe(ctx context.Context, finished bool) error {
	seen, reached := map[string]bool{}, map[string]int{} // the last line of each earlier input that came again
	for _, id := range b.counts.all() {
		if seen[id] = true; b.saved[id] != nil {
			r := b.saved[id]
			reached[r.Input] = max(reached[r.Input], r.Number)
		}
	}
	over, err := b.answeredInputs(ctx)
	if err != nil {
		return err
	}
	finished = finished && !b.isCutShort(seen, reached)
	for input := range reached {
		over[input] = finished
	}
	var keys []string
	if finished {
		keys = append(keys, b.attempt)
	}
	for id, r := range b.saved {
		if over[r.Input] || finished && seen[id] {
			keys = append(keys, r.itemKey)
		}
	}
	return b.records.drop(keys...).wait()
}

// isCutShort reports that only the start of an earlier input came, as when its writer dies.
func (b *batch) isCutShort(seen map[string]bool, reached map[string]int) bool {
	for id := range seen {
		if b.saved[id] == nil {
			return false
		}
	}
	for _, r := range b.saved {
		if last, again := reached[r.Input]; again && r.Number > last {
			return true
		}
	}
	return false
}

// answeredInputs returns the earlier inputs whose last open question this one has settled.
func (b *batch) answeredInputs(ctx context.Context) (map[string]bool, error) {
	answered := map[string]bool{}
	for _, r := range b.saved {
		if t := b.threads[r.Thread]; t != nil && t.reached && r.waited() {
			answered[r.Input] = true
		}
	}
	for _, r := range b.saved {
		if answered[r.Input] && !r.ended() {
			status, err := b.threadStore.StatusByKey(ctx, r.Thread, r.Key)
			if err != nil {
				return nil, err
			}
			answered[r.Input] = r.started && !isOpen(status)
		}
	}
	return answered, nil
}
