package cli

import (
	"time"

	"github.com/schollz/progressbar/v3"
)

// A progress is a bar on standard error. It shows only on a terminal, and only
// for work that takes a moment. A nil progress shows nothing.
type progress struct {
	bar     *progressbar.ProgressBar
	showsAt time.Time
}

// newProgress starts a bar of total steps; -1 is an unknown number.
func (a *app) newProgress(label string, total int) *progress {
	const moment = 300 * time.Millisecond
	if !a.stderr.colour {
		return nil
	}
	return &progress{showsAt: time.Now().Add(moment), bar: progressbar.NewOptions(total,
		progressbar.OptionSetWriter(a.stderr),
		progressbar.OptionSetDescription(label),
		progressbar.OptionShowCount(),
		progressbar.OptionSetWidth(30),
		progressbar.OptionSetSpinnerChangeInterval(0),
		progressbar.OptionThrottle(50*time.Millisecond),
		progressbar.OptionClearOnFinish(),
	)}
}

func (p *progress) set(done int) {
	if p != nil && time.Now().After(p.showsAt) {
		_ = p.bar.Set(done)
	}
}

// clear wipes the bar off the screen until the next set.
func (p *progress) clear() {
	if p != nil && time.Now().After(p.showsAt) {
		_ = p.bar.Clear()
	}
}
