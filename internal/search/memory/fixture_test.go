package memory

import (
	"strings"
	"testing"
	"time"

	"github.com/graphrun/graphrun/engine/store"
)

var (
	ann   = UserNamespace("ann")
	start = time.Date(2026, 5, 8, 12, 0, 0, 0, time.UTC)
)

func newClient() *Client {
	return &Client{Store: store.InMemory(), Now: start, User: "ann", Thread: "t", Run: "r0"}
}

// later returns the client of another run, an hour on.
func (c *Client) later(run string) *Client {
	next := *c
	next.Now, next.Run = c.Now.Add(time.Hour), run
	return &next
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// write applies changes, by default to ann's namespace.
func write(tb testing.TB, c *Client, id string, changes ...Change) []Record {
	tb.Helper()
	for i := range changes {
		if changes[i].Namespace == nil {
			changes[i].Namespace = ann
		}
	}
	return must(c.Apply(tb.Context(), id, changes...))
}

func wantRecords(t *testing.T, got []Record, want string) {
	t.Helper()
	var lines []string
	for _, r := range got {
		lines = append(lines, r.Key+"="+r.Text)
	}
	if got := strings.Join(lines, "; "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func wantStored(t *testing.T, c *Client, want string) {
	t.Helper()
	wantRecords(t, must(c.List(t.Context(), ann, Filter{})), want)
}

// wantNoTrace looks through every table of ann's namespace.
func wantNoTrace(t *testing.T, c *Client, text string) {
	t.Helper()
	must(0, c.Store.ReadItems(t.Context(), func(items store.Items) error {
		for _, table := range must(items.Tables(ann)) {
			for item, err := range items.Scan(ann, store.Range{Table: table}) {
				if strings.Contains(string(must(item, err).Body), text) {
					t.Errorf("table %d still holds %q", table, text)
				}
			}
		}
		return nil
	}))
}
