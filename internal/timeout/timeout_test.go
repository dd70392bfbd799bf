package timeout

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

// The clock is simulated.
func TestAPauseCountsAgainstNoTimeoutAroundIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		late, start := errors.New("late"), time.Now()
		outer, cancel := With(t.Context(), 5*time.Second, late)
		defer cancel()
		inner, cancel := With(outer, 2*time.Second, late)
		defer cancel()

		time.Sleep(time.Second)
		first, second := Pause(inner), Pause(inner)
		time.Sleep(30 * time.Second)
		first()
		time.Sleep(30 * time.Second)
		second()

		for _, c := range []struct {
			ctx  context.Context
			want time.Duration
		}{{inner, 62 * time.Second}, {outer, 65 * time.Second}} {
			<-c.ctx.Done()
			if got := time.Since(start); got != c.want || !errors.Is(context.Cause(c.ctx), late) {
				t.Errorf("ended after %s with %v, want %s", got, context.Cause(c.ctx), c.want)
			}
		}
	})
}
