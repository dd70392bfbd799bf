package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/app/report"
	"github.com/graphrun/graphrun/internal/service"
)

// A watcher shows a run as it goes.
type watcher struct {
	*app
	options  engine.Options // to make the call with
	events   bool
	replies  *service.ReplyMerger // nil if replies are not printed as text
	busy     *time.Timer
	advanced bool // the run has made a checkpoint

	bar       *progress // of the for_each whose node is its label
	itemsDone int
}

// newWatcher returns a watcher for one call of a runner. Call stopBusy after it.
func (a *app) newWatcher(f *turnFlags) *watcher {
	w := &watcher{app: a, options: f.options, events: f.events}
	w.options.Observe = w.observe
	if !a.json && !f.events {
		// A program that reads the output could not tell a fragment from the answer after it.
		w.replies = replyPrinter(a.stdout, f.recovers && !a.stdout.terminal)
	}
	return w
}

func (w *watcher) observe(e engine.Event) {
	w.showProgress(e)
	switch e.Kind {
	case engine.EventBusy:
		const moment = 500 * time.Millisecond
		w.busy = time.AfterFunc(moment, func() { w.notify(fmt.Sprintf("waiting for another run on thread %s to finish", e.Thread)) })
	case engine.EventStart:
		w.stopBusy()
	case engine.EventCheckpoint:
		w.advanced = true
	case engine.EventNotice:
		w.notify(e.Text)
	}
	if w.replies != nil {
		w.replies.Observe(e)
	}
	if e.Kind == engine.EventRetry {
		w.notify(fmt.Sprintf("node %s failed, and is tried again: %v", e.Node, e.Err))
	}
	if w.events {
		if line := report.OfEvent(e); line != nil {
			w.stdout.printJSONLine(line)
		}
	}
}

func (w *watcher) stopBusy() {
	if w.busy != nil {
		w.busy.Stop()
	}
}

// showProgress follows one for_each at a time, and clears the bar before anything is printed.
func (w *watcher) showProgress(e engine.Event) {
	itemEnded := e.Items > 0 && (e.Kind == engine.EventNodeEnd || e.Kind == engine.EventSkip)
	if e.Items > 0 && w.bar == nil {
		w.bar, w.itemsDone = w.newProgress(e.Node), 0
	}
	switch {
	case itemEnded && e.Node == w.bar.label:
		if w.itemsDone++; w.itemsDone == e.Items {
			w.bar.clear()
			w.bar = nil
		} else if !w.events && !w.replies.Busy() {
			w.bar.set(w.itemsDone, e.Items)
		}
	case e.Kind == engine.EventToken && w.replies.Busy():
	case e.Kind == engine.EventToken, e.Kind == engine.EventNotice, e.Kind == engine.EventRetry, e.Kind == engine.EventQuestion, e.Kind == engine.EventEnd:
		w.bar.clear()
	}
}

// replyPrinter returns a merger that prints a run's replies, with an empty line between them.
func replyPrinter(out *stream, whole bool) *service.ReplyMerger {
	printed, midLine := false, false
	return &service.ReplyMerger{
		Whole: whole,
		Write: func(text string, first bool) {
			if first && printed {
				text = "\n" + text
			}
			printed, midLine = true, !strings.HasSuffix(text, "\n")
			out.printf("%s", out.safe(text))
		},
		End: func(error) {
			if midLine {
				out.printf("\n")
			}
		},
	}
}

// recovers reports whether a run can go on after a model's stream has broken off.
func recovers(g *engine.Graph, seen map[*engine.Graph]bool) bool {
	if seen[g] {
		return false
	}
	seen[g] = true
	return slices.ContainsFunc(g.Nodes, func(n engine.Node) bool {
		return n.Attempts > 1 || n.OnError != "" || slices.ContainsFunc(n.Subflows, func(sub *engine.Graph) bool { return recovers(sub, seen) })
	})
}
