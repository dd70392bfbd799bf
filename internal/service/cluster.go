package service

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/graphrun/graphrun/internal/lang/discover"
	"github.com/graphrun/graphrun/internal/service/remote"
)

// JoinCluster connects to the scheduler, if the settings name one. From then on runs go to its workers.
func (s *Service) JoinCluster(ctx context.Context) (err error) {
	settings := s.config.Cluster
	if settings.Address == "" || s.scheduler != nil {
		return nil
	}
	if _, shared := s.store.(remote.Mailbox); !shared {
		return errors.New("--temporal needs a postgres:// URL as --db, since workers share the database")
	}
	settings.Log = s.config.Notify
	if s.scheduler, err = s.config.Dial(ctx, settings); err == nil {
		s.closeLater(s.scheduler)
	}
	return err
}

// NewWorker joins the cluster, and returns a worker for the flows in paths. It
// leaves out a flow that lacks something here, which another worker may have.
func (o Operator) NewWorker(ctx context.Context, paths []string) (*remote.Worker, error) {
	s := o.service
	files, err := discover.Find(paths)
	if err != nil {
		return nil, err
	}
	worker, seen := &remote.Worker{Store: s.store, Log: s.config.Notify}, map[remote.FlowID]bool{}
	for _, path := range files.Flows {
		compiled, err := s.Compile(path, nil)
		if err != nil {
			return nil, err
		}
		flow := remote.Flow{Graph: compiled.Graph, Runner: s.localRunner(compiled.Graph)}
		if err := compiled.Ready(); err != nil {
			s.config.Notify(fmt.Sprintf("leaving out %s: %v", flow.Graph.Name, err))
		} else if !seen[flow.ID()] {
			worker.Flows, seen[flow.ID()] = append(worker.Flows, flow), true
		}
	}
	if len(worker.Flows) == 0 {
		return nil, fmt.Errorf("found no flow that can run in %s", strings.Join(paths, ", "))
	}
	if err := o.Ping(ctx); err != nil {
		return nil, err
	}
	worker.Mailbox, _ = s.store.(remote.Mailbox)
	return worker, s.JoinCluster(ctx)
}

// Work executes the cluster's runs until ctx ends, at most concurrency at a time for each flow.
func (o Operator) Work(ctx context.Context, worker *remote.Worker, concurrency int) error {
	go every(ctx, cleanInterval, func() {
		if err := worker.DropAbandoned(ctx); err != nil && ctx.Err() == nil {
			worker.Log("sweeping old requests: " + err.Error())
		}
	})
	return o.service.scheduler.Work(ctx, worker, concurrency)
}
