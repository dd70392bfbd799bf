package cli

import (
	"sync"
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

// A counter is a progress that several goroutines advance, and that appears even if the first step takes long.
type counter struct {
	mu          sync.Mutex
	bar         *progress
	timer       *time.Timer
	done, total int
	stopped     bool
}

func (a *app) startCounter(label string, total int) *counter {
	c := &counter{bar: a.newProgress(label), total: total}
	c.timer = time.AfterFunc(time.Until(c.bar.showsAt), func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if !c.stopped {
			c.bar.set(c.done, total)
		}
	})
	return c
}

// step counts one more, after show, which may be nil. The bar is not drawn meanwhile.
func (c *counter) step(show func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if show != nil {
		show()
	}
	c.done++
	c.bar.set(c.done, c.total)
}

func (c *counter) stop() {
	c.timer.Stop()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stopped = true
	c.bar.clear()
}
