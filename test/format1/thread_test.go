package format1

import (
	"strings"
	"testing"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/app/flowtest"
)

func TestThreadsBecomeFlowTests(t *testing.T) {
	db := copyOf(t, "testdata/format1.db.gz")
	defer db.Close()
	for thread, turns := range map[string]int{"waiting": 1, "fork": 2, "done": 3} {
		text, notes, err := flowtest.FromThread(t.Context(), engine.NewThreads(db), flowtest.ThreadOptions{
			Thread: thread, Flow: "testdata/booking.yaml", Getenv: func(string) string { return "" },
		})
		if err != nil || len(notes) > 0 || strings.Count(text, "expect:") != turns {
			t.Errorf("%s: %v %v\n%s", thread, err, notes, text)
		}
	}
}
