package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/graphrun/graphrun/engine/store"
)

// maxOutage is how long work waits for a server that restarts or fails over.
const maxOutage = 30 * time.Second

// A callerError comes from the caller's function, and passes through unchanged.
type callerError struct{ error }

// A finalError is not tried again, whatever its cause.
type finalError struct{ error }

// retry runs work until it gets through, and names the server in a failure.
func (db *DB) retry(ctx context.Context, work func() error) error {
	if db.unusable != nil {
		return db.unusable
	}
	deadline := time.Now().Add(maxOutage)
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 500*time.Millisecond) {
		err := work()
		if own, ok := errors.AsType[callerError](err); ok {
			return own.error
		}
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case !db.reached.Load() || !isPassing(err) || time.Now().After(deadline):
			return db.describe(err)
		}
		if err := db.sleep(ctx, pause); err != nil {
			return err
		}
	}
}

func (db *DB) sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-db.closed:
		return db.describe(net.ErrClosed)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// isPassing reports a lost connection, a server that is restarting, or a deadlock.
func isPassing(err error) bool {
	if _, final := errors.AsType[finalError](err); final {
		return false
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		const tooManyConnections, idleInTransaction = "53300", "25P03"
		code := refusal.Code
		return strings.HasPrefix(code, "08") || strings.HasPrefix(code, "57P0") || strings.HasPrefix(code, "40") ||
			code == tooManyConnections || code == idleInTransaction
	}
	_, isNetwork := errors.AsType[net.Error](err)
	_, isConnect := errors.AsType[*pgconn.ConnectError](err)
	return isNetwork || isConnect || pgconn.SafeToRetry(err) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
}

func (db *DB) describe(err error) error {
	for _, ours := range []error{store.ErrNotFound, store.ErrConflict, store.ErrInvalid, store.ErrUnusable} {
		if errors.Is(err, ours) {
			return err
		}
	}
	cause := err.Error()
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		cause = refusal.Message
	} else if network, ok := errors.AsType[*net.OpError](err); ok {
		cause = network.Err.Error()
	}
	return fmt.Errorf("%w: %s: %s", store.ErrUnusable, db.name, cause)
}
