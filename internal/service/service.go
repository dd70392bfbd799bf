// Package service holds what the front ends share: opening the database,
// compiling and running flows, and every operation on threads, runs and memory.
//
// Operations are methods of a [Client], which knows who is asking: the operator, the
// operator acting as one user, or an end user. Those that concern the whole database are an [Operator]'s.
package service

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/store/bolt"
	"github.com/graphrun/graphrun/internal/connect/tracing"
	"github.com/graphrun/graphrun/internal/service/catalog"
	"github.com/graphrun/graphrun/internal/service/queue"
	"github.com/graphrun/graphrun/internal/service/remote"
	"github.com/graphrun/graphrun/internal/storage/postgres"
)

// The values of Config.DB that have a meaning of their own.
const (
	DefaultDB = ".graphrun/graphrun.db"
	MemoryDB  = ":memory:"
)

// IsDatabaseURL reports whether db names a PostgreSQL server rather than a file.
func IsDatabaseURL(db string) bool { return postgres.IsURL(db) }

// Config holds a process's settings.
type Config struct {
	DB             string // a file, MemoryDB or a URL
	Model, BaseURL string // of the default model
	Version        string
	Getenv         func(string) string
	Notify         func(string) // receives warnings

	// With an address in Cluster, runs go to the workers that Dial reaches.
	Dial    remote.Dial
	Cluster remote.Settings
}

// A Service is a database and the means to run flows on it.
type Service struct {
	config Config
	store  store.Store
	queue  *queue.Queue
	tracer func() *tracing.Tracer // nil unless runs are exported

	scheduler remote.Scheduler // nil until JoinCluster
	flows     *catalog.Catalog // nil until LoadFlows

	mu      sync.Mutex
	closers []io.Closer
}

// Open returns a Service, which must be closed. Nothing is created until something is written.
func Open(config Config) *Service {
	s := &Service{config: config}
	switch {
	case config.DB == MemoryDB:
		s.store = store.InMemory()
	case IsDatabaseURL(config.DB):
		s.store = postgres.Open(config.DB)
	default:
		s.store = bolt.Open(config.DB)
	}
	s.closeLater(s.store)
	s.queue = queue.New(s.store)
	s.tracer = sync.OnceValue(func() *tracing.Tracer {
		tracer := tracing.FromEnvironment(config.Getenv, config.Version, config.Notify)
		if tracer != nil {
			s.closeLater(tracer)
		}
		return tracer
	})
	return s
}

func (s *Service) closeLater(c io.Closer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closers = append(s.closers, c)
}

// Close closes all that the service has opened, the database last.
func (s *Service) Close() (err error) {
	for _, c := range slices.Backward(s.closers) {
		err = errors.Join(err, c.Close())
	}
	return err
}

// A Client acts for one user, or for the operator.
type Client struct {
	Threads Threads
	Runs    Runs

	service *Service
	user    string   // "" for the operator
	endUser *endUser // nil unless the user themselves is asking
}

// An Operator sees every user's data, and looks after the database.
type Operator struct{ Client }

// Operator returns the client that sees everything.
func (s *Service) Operator() Operator { return Operator{s.client("", engine.NewThreads(s.store))} }

// User returns a client that reaches only this user's threads, runs and memory.
func (s *Service) User(name string) Client {
	if name == "" {
		panic("service: a user without a name") // it must not pass for the operator
	}
	return s.client(name, engine.NewThreads(s.store).As(name))
}

func (s *Service) client(user string, threads engine.Threads) Client {
	t := Threads{Threads: threads, service: s, user: user}
	return Client{Threads: t, Runs: Runs{t}, service: s, user: user}
}

// A refusal reads as its message alone, yet matches engine.ErrRefused.
type refusal struct{ error }

func (refusal) Is(target error) bool { return target == engine.ErrRefused }

func refusef(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }
