package postgres

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/jackc/pgx/v5"
)

// The methods in this file carry requests to workers, and their events and
// outcomes back. They implement remote.Mailbox.

// RequestID begins with a digest of the thread, so that deleting a thread finds its requests.
func (*DB) RequestID(thread, key string) string { return digest(thread) + digest(key) }

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

func deleteRequests(ctx context.Context, tx *pgx.Conn, thread string) error {
	_, err := tx.Exec(ctx, "with sent as (delete from events where request between $1 and $2) delete from requests where id between $1 and $2",
		[]byte(digest(thread)), []byte(digest(thread)+"\xff"))
	return err
}

// Post stores a request, or replaces one that has no outcome yet.
func (db *DB) Post(ctx context.Context, id, owner string, body []byte) error {
	return db.exec(ctx, "insert into requests values ($1, $2, $3) on conflict (id) do update set body = excluded.body where requests.outcome is null",
		[]byte(id), []byte(owner), body)
}

// Open returns a request, and its outcome if it has one, or store.ErrNotFound.
func (db *DB) Open(ctx context.Context, id string) (body, outcome []byte, err error) {
	_, err = first(query(ctx, db, into(&body, &outcome), "select body, outcome from requests where id = $1", []byte(id)))
	return body, outcome, err
}

// Finish stores a request's outcome, unless it has one.
func (db *DB) Finish(ctx context.Context, id string, outcome []byte) error {
	return db.exec(ctx, "update requests set outcome = $2, finished_at = now() where id = $1 and outcome is null", []byte(id), outcome)
}

// Discard removes a request and its events.
func (db *DB) Discard(ctx context.Context, id string) error {
	return db.exec(ctx, "with sent as (delete from events where request = $1) delete from requests where id = $1", []byte(id))
}

// Sweep removes the outcomes that nobody has fetched for a while.
func (db *DB) Sweep(ctx context.Context, after time.Duration) error {
	return db.exec(ctx, `
		with stale as (delete from requests where finished_at < now() - $1::interval returning id)
		delete from events where request in (select id from stale) or request not in (select id from requests)`, after)
}

// Publish adds to a request's events, unless it was erased meanwhile, and wakes whoever follows them.
func (db *DB) Publish(ctx context.Context, id string, events []byte) error {
	return db.exec(ctx, `
		with sent as (insert into events (request, body) select id, $2 from requests where id = $1)
		select pg_notify($3, encode($1, 'hex'))`, []byte(id), events, db.channel())
}

// Collect takes the events that have been published, oldest first.
func (db *DB) Collect(ctx context.Context, id string) ([][]byte, error) {
	return query(ctx, db, pgx.RowTo[[]byte],
		"with taken as (delete from events where request = $1 returning serial, body) select body from taken order by serial", []byte(id))
}

// A listener receives the notifications for all requests on one connection.
type listener struct {
	start   sync.Once
	running sync.WaitGroup

	mu        sync.Mutex
	followers map[string]chan struct{} // by the request's id in hex
}

// channel returns the schema's notification channel. It is a hash, because a name has at most 63 bytes.
func (db *DB) channel() string {
	return "graphrun_" + digest(db.schema())[:16]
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
	if _, err := db.exists(ctx); err != nil { // which finds the schema, and any pooler
		return err
	}
	if db.hasPooler.Load() {
		return db.poll(ctx)
	}
	conn, err := pgx.ConnectConfig(ctx, db.direct.Config().ConnConfig)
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

// poll stands in for notifications, which a pooler delivers only to a client that keeps a session.
func (db *DB) poll(ctx context.Context) error {
	for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		followed := db.listener.followed()
		if len(followed) == 0 {
			continue
		}
		keys, err := query(ctx, db, pgx.RowTo[string],
			"select key from unnest($1::text[]) key where exists (select from events where request = decode(key, 'hex'))", followed)
		if err != nil {
			return err
		}
		for _, key := range keys {
			db.listener.wake(key)
		}
	}
	return ctx.Err()
}

func (l *listener) followed() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Collect(maps.Keys(l.followers))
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
