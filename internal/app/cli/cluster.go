package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// declareCluster adds the flags that only graphrun-cluster has.
func (s *settings) declareCluster(flags *pflag.FlagSet) {
	c := &s.config.Cluster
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

func (a *app) workerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "worker PATH…",
		Short: "Execute the runs that Temporal hands out",
		Long: "Execute the runs that serve and run hand to Temporal, for the flows in these files and folders.\n" +
			"A worker takes only the runs of its own version of a flow. Models, keys and tools are the worker's.",
	}
	concurrency := cmd.Flags().Int("concurrency", 200, "the most runs of each flow at a time")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if a.config.Cluster.Address == "" {
			return usageError(cmd, errors.New("--temporal is missing"))
		}
		if err := checkConcurrency(*concurrency); err != nil {
			return err
		}
		worker, err := a.operator().NewWorker(cmd.Context(), paths)
		if err != nil {
			return err
		}
		for _, flow := range worker.Flows {
			a.stdout.printf("Working on %s (%s)\n", flow.Graph.Name, flow.Graph.Hash)
		}
		if err := a.operator().Work(cmd.Context(), worker, *concurrency); err != nil {
			return exitError{exitFailed, err}
		}
		return nil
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
