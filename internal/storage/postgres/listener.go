package postgres

import (
	"context"
	"encoding/hex"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/jackc/pgx/v5"
)

// A listener receives the notifications for all requests on one connection.
type listener struct {
	start   sync.Once
	running sync.WaitGroup

	mu        sync.Mutex
	followers map[string]chan struct{} // by the request's id in hex
}

// channel returns the schema's notification channel. It is a hash, because a name has at most 63 bytes.
func (db *DB) channel() string {
	return "graphrun_" + digest(db.schema)[:16]
}

// Follow returns a channel that signals when a request may have new events.
func (db *DB) Follow(id string) (wake <-chan struct{}, stop func()) {
	l, key, signal := &db.listener, hex.EncodeToString([]byte(id)), make(chan struct{}, 1)
	l.start.Do(func() {
		l.followers = map[string]chan struct{}{}
		l.running.Go(db.listen)
	})
	l.mu.Lock()
	defer l.mu.Unlock()
	l.followers[key] = signal
	return signal, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.followers, key)
	}
}

// listen reconnects until the database is closed.
func (db *DB) listen() {
	if db.unusable == nil {
		_, _ = backoff.Retry(db.lifetime, func() (struct{}, error) { return struct{}{}, db.listenUntilLost(db.lifetime) },
			backoff.WithBackOff(backoff.NewConstantBackOff(200*time.Millisecond)), backoff.WithMaxElapsedTime(0))
	}
}

func (db *DB) listenUntilLost(ctx context.Context) error {
	conn, err := pgx.ConnectConfig(ctx, db.pool.Config().ConnConfig)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, "listen "+db.channel()); err != nil {
		return err
	}
	db.listener.wakeAll() // for what was published while nobody listened
	for {
		notification, err := conn.WaitForNotification(ctx)
		if err != nil {
			return err
		}
		db.listener.wake(notification.Payload)
	}
}

func (l *listener) wake(key string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	signal(l.followers[key])
}

func (l *listener) wakeAll() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, follower := range l.followers {
		signal(follower)
	}
}

func signal(follower chan struct{}) {
	select {
	case follower <- struct{}{}:
	default:
	}
}
