package cli

import (
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/internal/diag"
	"github.com/graphrun/graphrun/internal/discover"
	"github.com/graphrun/graphrun/internal/flowtest"
)

// findingsFlags choose how findings are printed.
type findingsFlags struct {
	format string
	json   bool
}

func (f *findingsFlags) declare(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.format, "format", "text", "text, json, sarif or github")
	cmd.Flags().BoolVar(&f.json, "json", false, "the same as --format json")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if f.json {
			f.format = "json"
		}
		return oneOf("format", f.format, "text", "json", "sarif", "github")
	}
}

func (a *app) validateCommand() *cobra.Command {
	var f findingsFlags
	var strict bool
	cmd := &cobra.Command{
		Use:   "validate PATH…",
		Short: "Check flows and their tests without running them",
		Long:  "Check flows and their tests, in files and folders. It needs no key and no network.",
		Args:  argsAsInUse,
		RunE:  func(_ *cobra.Command, paths []string) error { return a.validate(paths, f.format, strict) },
	}
	f.declare(cmd)
	cmd.Flags().BoolVar(&strict, "strict", false, "fail on warnings too")
	return cmd
}

func (a *app) validate(paths []string, format string, strict bool) error {
	files, err := findWithTests(paths)
	if err != nil {
		return err
	}
	all := slices.Concat(files.Flows, files.Tests)
	if len(all) == 0 {
		return fmt.Errorf("found no flow to check in %s", strings.Join(paths, ", "))
	}
	byFile := make([]diag.List, len(all))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, path := range all {
		group.Go(func() (err error) {
			if discover.IsTest(path) {
				_, byFile[i], err = flowtest.Load(path)
				return err
			}
			source, err := dsl.Load(path)
			if err == nil {
				// The verdict must not depend on whose machine it is.
				byFile[i] = dsl.Check(source, dsl.Options{Getenv: func(string) string { return "" }})
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	findings := diag.List(slices.Concat(byFile...)).Sorted()
	if err := diag.Write(a.stdout, findings, format, a.stdout.colour); err != nil {
		return err
	}
	if format == "text" {
		a.stderr.printf("%s checked: %s\n", count(len(all), "file"), tally(findings))
	}
	if findings.HasErrors() || (strict && len(findings) > 0) {
		return exit(exitFailed)
	}
	return nil
}

func tally(findings diag.List) string {
	bySeverity := map[diag.Severity]int{}
	for _, finding := range findings {
		bySeverity[finding.Severity]++
	}
	if len(findings) == 0 {
		return "no problems"
	}
	return count(bySeverity[diag.Error], "error") + ", " + count(bySeverity[diag.Warning], "warning")
}
