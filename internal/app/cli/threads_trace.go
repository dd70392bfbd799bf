package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/app/report"
)

func (a *app) threadsTraceCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "trace ID",
		Short: "Show what each node wrote, and its time, attempts, model and tokens",
		Long:  "Show what each node of a thread did, oldest first. Runs made with --trace also have their requests and replies.",
	}
	limit := cmd.Flags().Uint("limit", 0, "only this many of the newest checkpoints")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		history, err := a.threads().History(cmd.Context(), args[0], engine.HistoryFilter{Limit: int(*limit)})
		if err != nil {
			return err
		}
		failed, err := a.threads().FailedSteps(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		steps := jsonList{out: a.stdout}
		for _, c := range slices.Backward(history) {
			exchanges, err := a.threads().ExchangesAt(cmd.Context(), args[0], c.ID)
			if err != nil {
				return err
			}
			if a.json {
				steps.add(report.OfStep(c, exchanges))
			} else {
				a.printStep(c, exchanges)
			}
			for _, f := range failed[c.ID] {
				if a.json {
					steps.add(report.OfFailedStep(&f))
				} else {
					a.printStep(&f.Checkpoint, f.Exchanges)
					a.printIndented(1, "error: "+f.Failure.Error())
				}
			}
		}
		if a.json {
			steps.end()
			return nil
		}
		now, err := a.threads().Show(cmd.Context(), args[0], "")
		if err != nil {
			return err
		}
		if len(failed[now.Checkpoint]) > 0 {
			now.Failure = nil // its step has shown it
		}
		a.printOpenStep(now)
		return nil
	}
	return cmd
}

// A jsonList prints what printJSON would for a list, without holding its elements.
type jsonList struct {
	out     *stream
	started bool
}

func (l *jsonList) add(v any) {
	var indented bytes.Buffer
	_ = json.Indent(&indented, []byte(value.JSON(v)), "  ", "  ") // it is JSON
	separator := "["
	if l.started {
		separator = ","
	}
	l.out.printf("%s\n  %s", separator, &indented)
	l.started = true
}

func (l *jsonList) end() {
	if l.started {
		l.out.printf("\n]\n")
	} else {
		l.out.printf("[]\n")
	}
}

// printOpenStep tells of the step in which a run stopped, which has no checkpoint.
func (a *app) printOpenStep(r *engine.Result) {
	if len(r.Next) > 0 {
		a.stdout.printf("%s  %s\n", a.stdout.paint(bold, string(r.Status)), a.stdout.safe("at "+strings.Join(r.Next, ", ")))
	}
	if r.Failure != nil {
		a.printIndented(1, "error: "+r.Failure.Error())
	}
	for _, q := range r.Questions {
		a.printIndented(1, q.Node+" asks: "+q.Text)
	}
}

func (a *app) printStep(c *engine.Checkpoint, exchanges []engine.Exchange) {
	title := c.Source.String()
	if c.Source == engine.FromStep {
		title = fmt.Sprintf("step %d", c.Step)
	}
	a.stdout.printf("%s  %s\n", a.stdout.paint(bold, title), a.stdout.paint(dim, cmp.Or(c.ID, "failed")+"  "+localTime(c.CreatedAt)))
	for _, node := range c.Nodes {
		a.printIndented(1, node.Name+"  "+describeNodeRun(node))
		if c.ID == "" {
			node.Caught = nil // a failed step ends with its error
		}
		for _, failure := range slices.Concat(node.CaughtInside, node.Caught) {
			a.printIndented(2, "caught: "+failure.Error())
		}
		for _, line := range node.Log {
			a.printIndented(2, line)
		}
		a.printChanges(2, node.Changes)
	}
	a.printChanges(1, c.Changes)
	for _, e := range exchanges {
		caller := e.Node
		if e.Index != engine.NoIndex {
			caller = fmt.Sprintf("%s, item %d,", e.Node, e.Index)
		}
		a.printIndented(1, fmt.Sprintf("%s called the %s %s", caller, e.Kind, e.Name))
		request := e.Request
		if body, ok := request.(map[string]any); ok && e.Kind == engine.ModelCall {
			request = body["messages"]
		}
		a.printIndented(2, "request:"+describeValue(request))
		a.printIndented(2, "reply:"+describeValue(e.Response))
	}
}

func describeNodeRun(node engine.NodeRun) string {
	if node.Skipped {
		return "skipped"
	}
	duration := node.Duration
	if duration > 10*time.Millisecond {
		duration = duration.Round(time.Millisecond)
	}
	facts := []string{duration.String(), "", node.Model, describeUsage(node.Usage)}
	if node.Attempts > 1 {
		facts[1] = count(node.Attempts, "attempt")
	}
	if node.Cached > 0 {
		facts = append(facts, count(node.Cached, "call")+" from the cache")
	}
	if node.Continues {
		facts = append(facts, "goes on")
	} else if node.HandedTo != "" {
		facts = append(facts, "hands on to "+node.HandedTo)
	}
	return strings.Join(slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }), ", ")
}

func (a *app) printChanges(depth int, changes []engine.Change) {
	for _, c := range changes {
		a.printIndented(depth, fmt.Sprintf("%s %s:%s", c.Op, c.Field, describeValue(c.Value)))
	}
}

func (a *app) printIndented(depth int, text string) {
	margin := strings.Repeat("  ", depth)
	a.stdout.printf("%s%s\n", margin, a.stdout.safe(strings.ReplaceAll(text, "\n", "\n"+margin)))
}
