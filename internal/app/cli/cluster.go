package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/graphrun/graphrun/internal/lang/discover"
	"github.com/graphrun/graphrun/internal/service/remote"
)

// A cluster is what graphrun-cluster adds to graphrun.
type cluster struct {
	dial remote.Dial // nil in graphrun
	remote.Settings

	// Set by join:
	scheduler remote.Scheduler
	mailbox   remote.Mailbox
}

func (c *cluster) declare(flags *pflag.FlagSet) {
	flags.StringVar(&c.Address, "temporal", "", "hand runs to the workers of the Temporal server at this `HOST:PORT`")
	flags.StringVar(&c.Namespace, "temporal-namespace", "default", "the Temporal `namespace`")
	flags.StringVar(&c.TaskQueue, "temporal-task-queue", "graphrun", "the task `queue`; use one for each database")
	flags.StringVar(&c.APIKey, "temporal-api-key", "", "Temporal's API `key`; implies TLS")
	flags.BoolVar(&c.TLS, "temporal-tls", false, "connect to Temporal with TLS")
	flags.StringVar(&c.CAFile, "temporal-tls-ca", "", "a PEM `file` of the authorities to trust; implies TLS")
	flags.StringVar(&c.CertFile, "temporal-tls-cert", "", "a PEM `file` with a client certificate; implies TLS")
	flags.StringVar(&c.KeyFile, "temporal-tls-key", "", "a PEM `file` with that certificate's key")
	flags.VisitAll(func(flag *pflag.Flag) {
		if strings.HasPrefix(flag.Name, "temporal") {
			fromEnvironment(flags, flag.Name)
		}
	})
}

// joinCluster connects to Temporal, if --temporal names a server.
func (a *app) joinCluster(ctx context.Context) (err error) {
	c := &a.cluster
	if c.Address == "" || c.scheduler != nil {
		return nil
	}
	var shared bool
	if c.mailbox, shared = a.openStore().(remote.Mailbox); !shared {
		return errors.New("--temporal needs a postgres:// URL as --db, since workers share the database")
	}
	if c.Log == nil {
		c.Log = a.notify
	}
	if c.scheduler, err = c.dial(ctx, c.Settings); err == nil {
		a.closers = append(a.closers, c.scheduler)
	}
	return err
}

func (a *app) workerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "worker PATH…",
		Short: "Execute the runs that Temporal hands out",
		Long: "Execute the runs that serve and run hand to Temporal, for the flows in these files and folders.\n" +
			"A worker takes only the runs of its own version of a flow. Models, keys and tools are the worker's.",
		Args: argsAsInUse,
	}
	concurrency := cmd.Flags().Int("concurrency", 200, "the most runs of each flow at a time")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if a.cluster.Address == "" {
			return usageError(cmd, errors.New("--temporal is missing"))
		}
		if err := checkConcurrency(*concurrency); err != nil {
			return err
		}
		return a.work(cmd.Context(), paths, *concurrency)
	}
	return cmd
}

// absentWorkerCommand tells whoever asks graphrun for a worker where to find one.
func absentWorkerCommand() *cobra.Command {
	return withoutSettings(&cobra.Command{
		Use: "worker", Hidden: true, DisableFlagParsing: true,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("worker is a command of graphrun-cluster, the program that has Temporal")
		},
	})
}

func (a *app) work(ctx context.Context, paths []string, concurrency int) error {
	flows, err := a.workerFlows(paths)
	if err == nil {
		err = a.checkStore(ctx)
	}
	if err == nil {
		err = a.joinCluster(ctx)
	}
	if err != nil {
		return err
	}
	for _, flow := range flows {
		a.stdout.printf("Working on %s (%s)\n", flow.Graph.Name, flow.Graph.Hash)
	}
	worker := &remote.Worker{Store: a.openStore(), Mailbox: a.cluster.mailbox, Flows: flows, Log: a.notify}
	go worker.Sweep(ctx)
	if err := a.cluster.scheduler.Work(ctx, worker, concurrency); err != nil {
		return exitError{exitFailed, err}
	}
	return nil
}

// workerFlows leaves out a flow that lacks something here, which another worker may have.
func (a *app) workerFlows(paths []string) (flows []remote.Flow, err error) {
	files, err := discover.Find(paths)
	if err != nil {
		return nil, err
	}
	seen := map[remote.FlowID]bool{}
	for _, path := range files.Flows {
		compiled, err := a.compile(path, nil)
		if err != nil {
			return nil, err
		}
		flow := remote.Flow{Graph: compiled.Graph, Executor: a.localRunner(compiled)}
		if err := compiled.Ready(); err != nil {
			a.notify(fmt.Sprintf("leaving out %s: %v", flow.Graph.Name, err))
		} else if !seen[flow.ID()] {
			flows, seen[flow.ID()] = append(flows, flow), true
		}
	}
	if len(flows) == 0 {
		return nil, fmt.Errorf("found no flow that can run in %s", strings.Join(paths, ", "))
	}
	return flows, nil
}
