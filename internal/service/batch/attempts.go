package batch

import (
	"context"
	"errors"
	"fmt"
)

// load finds out where an earlier attempt stopped.
func (b *batch) load(ctx context.Context) (err error) {
	if b.saved, err = b.records.load(ctx); err != nil || len(b.saved) == 0 {
		return err
	}
	for _, r := range b.saved {
		if r.ended() {
			r.status = r.Result.Status
		} else if !r.erased() {
			if r.status, err = b.threadStore.StatusByKey(ctx, r.Thread, r.Key); err != nil {
				return err
			}
		}
		// A request that was handed to a worker has a result before it has a checkpoint.
		if r.started = r.status != "" || r.Result != nil && r.Result.Checkpoint != ""; r.started {
			if t := b.thread(r.Thread); t.latest == nil || t.latest.BegunAt.Before(r.BegunAt) {
				t.latest = r
			}
		}
	}
	switch {
	case b.Restart:
		return b.restart(ctx)
	case b.Source.piped:
		return nil // only its lines will tell whether it is the same input
	}
	for _, r := range b.saved {
		if err := b.checkSettings(r); err != nil {
			return err
		}
	}
	b.inFile = map[string]bool{}
	ranks := lineCounts{}
	for l := range b.Source.lines {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if l.err == nil && b.identify(&l) == nil {
			b.inFile[ranks.id(l)] = true
		}
	}
	b.Notify(b.describeSaved())
	return nil
}

// ErrOtherSettings reports an unfinished batch that was begun with other flags.
var ErrOtherSettings = errors.New("was begun with another --user, --var, --set or --input")

func (b *batch) checkSettings(r *record) error {
	if r.Settings == b.settings {
		return nil
	}
	return fmt.Errorf("the unfinished batch of %s on %s %w; give the same to go on, or --restart to run every line afresh",
		b.graph.Name, b.Source.Name, ErrOtherSettings)
}

// restart cancels the open runs, or a line would be taken as the answer to its own question.
func (b *batch) restart(ctx context.Context) error {
	for _, t := range b.threads {
		if !isOpen(t.latest.status) {
			continue
		}
		if err := b.cancel(ctx, t.latest.Thread); err != nil {
			return err
		}
	}
	clear(b.saved)
	clear(b.threads)
	return b.records.dropAll()
}

func (b *batch) describeSaved() string {
	var done, waiting, resumed int
	for id, r := range b.saved {
		switch {
		case b.inFile != nil && !b.inFile[id]:
		case r.erased(), r.started && (!isOpen(r.status) || b.threads[r.Thread].latest != r):
			done++
		case isWaiting(r.status):
			waiting++
		case r.started:
			resumed++
		}
	}
	counts := fmt.Sprintf("%d done, %d waiting, %d to resume", done, waiting, resumed)
	if b.inFile != nil {
		counts += fmt.Sprintf(", %d new", len(b.inFile)-done-waiting-resumed)
	}
	return "going on with an unfinished batch (lines: " + counts + "); --restart runs it afresh"
}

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
