package postgres

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

// A listener hears, on one connection, of the events of all requests.
type listener struct {
	start   sync.Once
	running sync.WaitGroup

	mu        sync.Mutex
	followers map[string]chan struct{} // by the request's id in hex
}

// channel is the schema's own, within the length that a channel's name may have.
func (db *DB) channel() string {
	sum := sha256.Sum256([]byte(db.schema))
	return "graphrun_" + hex.EncodeToString(sum[:8])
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

func (db *DB) listen() {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() {
		<-db.closed
		cancel()
	}()
	for db.unusable == nil && db.listenUntilLost(ctx) != nil && db.sleep(ctx, 200*time.Millisecond) == nil {
		continue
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
