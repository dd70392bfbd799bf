package format1

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/internal/testkit/dbfixture"
)

// withoutAdditions returns got without the keys that want lacks, since a later release may print more.
func withoutAdditions(got, want any) any {
	switch want := want.(type) {
	case map[string]any:
		entries, _ := got.(map[string]any)
		for key := range entries {
			if wanted, known := want[key]; known {
				entries[key] = withoutAdditions(entries[key], wanted)
			} else {
				delete(entries, key)
			}
		}
	case []any:
		list, _ := got.([]any)
		for i := range min(len(list), len(want)) {
			list[i] = withoutAdditions(list[i], want[i])
		}
	}
	return got
}

// expectWhole wants every thread, checkpoint, trace and memory as the first release printed it.
func (a *agency) expectWhole() {
	a.Helper()
	var want any
	must(a.T, json.Unmarshal(dbfixture.Read(a.T, tripsReports), &want))
	same(a.T, "the reports", withoutAdditions(a.reports(), want), want)
	a.output("db", "check")
}

func TestEverythingReadsAsTheFirstReleasePrintedIt(t *testing.T) {
	inEachForm(t, func(_ *testing.T, a *agency) { a.expectWhole() })
}

// A stoppedRun is a thread of the fixture, and what it still has to do.
type stoppedRun struct {
	thread, status string
	calls          string // a call that was under way at a kill has no answer, so it is made again
	questions      int
	answers        string // who got its two blurbs, two fares and two conclusions
}

var stoppedRuns = []stoppedRun{
	{"paused", "paused", "", 0, "old old old old old old"},
	{"approval", "waiting", "book Oslo, book 西安, conclude Oslo, conclude 西安", 4, "old old old old new new"},
	{"mixed", "waiting", "book 西安, conclude 西安", 3, "old old old old old new"},
	{"failed", "failed", "book Oslo, book 西安, conclude Oslo, conclude 西安, fare 西安", 4, "old old old new new new"},
	{"killed", "unfinished", "agent 西安, book Oslo, book 西安, conclude Oslo, conclude 西安, weather 西安", 4, "old old old old new new"},
	{"uncertain", "unfinished", "book 西安, conclude 西安", 3, "old old old old old new"},
}

func (a *agency) expectToFinish(run stoppedRun) {
	a.Helper()
	done, questions := a.finish(run.thread)
	same(a.T, run.thread+": the calls", a.takeCalls(), run.calls)
	same(a.T, run.thread+": the number of questions", len(questions), run.questions)
	same(a.T, run.thread+": a warning of a repeated call", strings.Contains(strings.Join(questions, ""), "may have taken effect"), run.thread == "uncertain")

	by := strings.Fields(run.answers)
	same(a.T, run.thread+": the blurbs", done.State.Blurbs, []string{by[0] + " blurb", by[1] + " blurb"})
	same(a.T, run.thread+": the fares", done.State.Fares, []string{by[2] + " fare", by[3] + " fare"})
	same(a.T, run.thread+": the plans", done.State.Plans, []string{
		"old compact, slow, insure, " + by[4] + " conclude, true", "old compact, slow, insure, " + by[5] + " conclude, true",
	})
}

func TestStoppedRunsGoOnWithoutRepeatingACall(t *testing.T) {
	inEachForm(t, func(t *testing.T, a *agency) {
		memories := a.output("memory", "list", "--namespace", "users", "--json")
		for _, run := range stoppedRuns {
			same(t, run.thread+": the status", a.show(run.thread).Status, run.status)
			a.expectToFinish(run)
		}
		same(t, "the memories, which no replay writes again", string(a.output("memory", "list", "--namespace", "users", "--json")), string(memories))
		a.output("db", "check")
	})
}
