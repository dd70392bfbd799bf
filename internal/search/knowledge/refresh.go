package knowledge

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// After a survey of the files, the next waits this many times as long as it
// took. A small folder is then always fresh, and a large one costs 2% of the time.
const surveyRest = 50

// A job says how to refresh.
type job struct {
	thorough   bool // read all of the index to find damage
	notify     bool // of the problems that it meets
	dimensions int  // of the model's vectors; 0 if not known yet
	progress   func(done, total int)
}

func (j job) advance(done, total int) {
	if j.progress != nil {
		j.progress(done, total)
	}
}

// use makes s the snapshot that searches see.
func (b *Base) use(s *snapshot) {
	b.inUse.Lock()
	defer b.inUse.Unlock()
	b.current.close()
	b.current = s
}

// keepFresh refreshes if it is time to look at the files again. While another
// goroutine does that, the last index serves.
func (b *Base) keepFresh(ctx context.Context) error {
	if b.refreshing.isTaken() && b.isOpen() {
		return nil
	}
	if err := b.refreshing.take(ctx); err != nil {
		return err
	}
	defer b.refreshing.release()
	if b.current != nil && time.Now().Before(b.nextSurvey) {
		return nil
	}
	_, err := b.refresh(ctx, job{notify: true})
	return err
}

func (b *Base) isOpen() bool {
	b.inUse.RLock()
	defer b.inUse.RUnlock()
	return b.current != nil
}

// repair refreshes after a search has found the index unfit.
func (b *Base) repair(ctx context.Context, dimensions int) error {
	if err := b.refreshing.take(ctx); err != nil {
		return err
	}
	defer b.refreshing.release()
	_, err := b.refresh(ctx, job{thorough: true, notify: true, dimensions: dimensions})
	return err
}

// refresh leaves an index of the present files in b.current. The caller holds b.refreshing.
func (b *Base) refresh(ctx context.Context, j job) (report Report, err error) {
	if b.names.lock == "" {
		b.names = namesOf(b.config)
	}
	start := time.Now()
	files, err := takeSurvey(b.config.Dir, b.config.Files)
	if err != nil {
		return Report{}, err
	}
	rest := surveyRest * time.Since(start)
	if j.thorough || !b.useFresh(files) {
		report, err = b.rebuild(ctx, j)
		b.removeAbandoned(ctx)
	}
	if errors.Is(err, errUnwritable) {
		b.config.Notify(b.config.named(fmt.Errorf("%w; keeping it in memory", err)).Error())
		b.folder = memoryOver(b.folder)
		report, err = b.rebuild(ctx, j)
	}
	if err == nil {
		b.nextSurvey = start.Add(rest)
	}
	return report, err
}

// useFresh looks for an index that fits the files: the open one, or a saved one.
func (b *Base) useFresh(files survey) bool {
	withVectors := b.config.Embedder != nil
	if b.current.isFresh(files, withVectors) {
		return true
	}
	saved := openSnapshot(b.folder, b.names)
	if !saved.isFresh(files, withVectors) {
		saved.close()
		return false
	}
	b.use(saved)
	return true
}
