package knowledge

import "context"

// A turn is a lock that a context can give up on.
type turn chan struct{}

func newTurn() turn { return make(turn, 1) }

func (t turn) take(ctx context.Context) error {
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t turn) release()      { <-t }
func (t turn) isTaken() bool { return len(t) > 0 }
