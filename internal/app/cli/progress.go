package cli

import (
	"time"

	"github.com/schollz/progressbar/v3"
)

// A progress is a bar on standard error. It shows only on a terminal, and only
// for work that takes a moment.
type progress struct {
	out     *stream
	label   string
	showsAt time.Time

	bar   *progressbar.ProgressBar // nil until it shows
	total int
}

func (a *app) newProgress(label string) *progress {
	return &progress{out: a.stderr, label: label, showsAt: time.Now().Add(300 * time.Millisecond)}
}

// set shows how far the work is. A total of -1 is unknown, and a new total starts a new bar.
func (p *progress) set(done, total int) {
	if !p.out.colour || time.Now().Before(p.showsAt) {
		return
	}
	if p.bar == nil || total != p.total {
		p.clear()
		p.total, p.bar = total, progressbar.NewOptions(total,
			progressbar.OptionSetWriter(p.out),
			progressbar.OptionSetDescription(p.label),
			progressbar.OptionShowCount(),
			progressbar.OptionSetWidth(30),
			progressbar.OptionSetSpinnerChangeInterval(0),
			progressbar.OptionThrottle(50*time.Millisecond),
			progressbar.OptionClearOnFinish(),
			progressbar.OptionSetRenderBlankState(done == 0),
		)
	}
	_ = p.bar.Set(done)
	p.out.hasBar.Store(!p.bar.IsFinished())
}

// clear wipes the bar off the screen until the next set. A nil progress has none.
func (p *progress) clear() {
	if p != nil && p.bar != nil {
		_ = p.bar.Clear()
		p.out.hasBar.Store(false)
	}
}
