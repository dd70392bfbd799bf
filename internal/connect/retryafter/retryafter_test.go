package retryafter

import (
	"net/http"
	"testing"
	"time"
)

func TestIn(t *testing.T) {
	for _, c := range []struct {
		seconds, milliseconds string
		want                  time.Duration
	}{
		{"", "", 0},
		{"soon", "", 0},
		{"-1", "", 0},
		{"0", "", time.Millisecond},
		{"1.5", "", 1500 * time.Millisecond},
		{"2", "250", 250 * time.Millisecond},
		{"1e30", "", 1e9 * time.Second},
		{"Mon, 02 Jan 2006 15:04:05 GMT", "", time.Millisecond},
	} {
		if got := In(http.Header{"Retry-After": {c.seconds}, "Retry-After-Ms": {c.milliseconds}}); got != c.want {
			t.Errorf("%q, %q: got %v, want %v", c.seconds, c.milliseconds, got, c.want)
		}
	}
}
