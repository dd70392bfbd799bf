package server

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	patrolInterval = time.Second
	watchInterval  = 300 * time.Millisecond
	sweepInterval  = time.Hour
)

func (s *server) startChores(ctx context.Context, chores *sync.WaitGroup) {
	// What an earlier process accepted goes before anything new.
	s.attempt(ctx, "adopting runs", s.queue.Patrol)
	chores.Go(func() { s.repeat(ctx, patrolInterval, "adopting runs", s.queue.Patrol) })
	chores.Go(func() {
		s.attempt(ctx, "sweeping", s.sweep)
		s.repeat(ctx, sweepInterval, "sweeping", s.sweep)
	})
	if s.Watch {
		chores.Go(func() { s.Flows.Watch(ctx, watchInterval) })
	}
}

func (s *server) repeat(ctx context.Context, interval time.Duration, name string, chore func(context.Context) error) {
	for {
		select {
		case <-time.After(interval):
			s.attempt(ctx, name, chore)
		case <-ctx.Done():
			return
		}
	}
}

func (s *server) attempt(ctx context.Context, name string, chore func(context.Context) error) {
	if err := chore(ctx); err != nil && ctx.Err() == nil {
		s.Log.Error(name+" failed", "error", err)
	}
}

func (s *server) sweep(ctx context.Context) error {
	memories, memoryErr := s.memory().Prune(ctx, nil, time.Time{})
	answers, cacheErr := s.Store.SweepCache(ctx, time.Now())
	if memories+answers > 0 {
		s.Log.Info("swept what had expired", "memories", memories, "cached_answers", answers)
	}
	return errors.Join(memoryErr, cacheErr, s.queue.Sweep(ctx))
}
