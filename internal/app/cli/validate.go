package cli

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/internal/app/flowtest"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/discover"
	"github.com/graphrun/graphrun/internal/lang/inspect"
)

// findingsFormat adds the flags that choose how findings are printed.
func (a *app) findingsFormat(cmd *cobra.Command) *string {
	format := cmd.Flags().String("format", "text", "text, json, sarif or github")
	cmd.Flags().BoolVar(&a.json, "json", false, "the same as --format json")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if a.json {
			*format = "json"
		}
		return oneOf("format", *format, "text", "json", "sarif", "github")
	}
	return format
}

// reportFindings prints findings, with a summary for people, and fails the command if asked to.
func (a *app) reportFindings(findings diag.List, format, summary string, fail bool) error {
	if err := diag.Write(a.stdout, findings, format, a.stdout.colour); err != nil {
		return err
	}
	if format == "text" {
		a.stderr.printf("%s\n", a.stderr.safe(summary))
	}
	if fail {
		return exit(exitFailed)
	}
	return nil
}

func (a *app) validateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "validate PATH…",
		Short: "Check flows, their tests and their evaluations without running them",
		Long:  "Check flows, libraries, tests and evaluations, in files and folders. It needs no key and no network.",
	}
	format, strict := a.findingsFormat(cmd), cmd.Flags().Bool("strict", false, "fail on warnings too")
	cmd.RunE = func(_ *cobra.Command, paths []string) error { return a.validate(paths, *format, *strict) }
	return cmd
}

func (a *app) validate(paths []string, format string, strict bool) error {
	files, err := findWithTests(paths)
	if err != nil {
		return err
	}
	all := slices.Concat(files.Flows, files.Libraries, files.Tests, files.Evals)
	if len(all) == 0 {
		return fmt.Errorf("found no flow to check in %s", strings.Join(paths, ", "))
	}
	byFile, checked := make([]diag.List, len(all)), make([]inspect.Flow, len(files.Flows)+len(files.Libraries))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, path := range all {
		group.Go(func() (err error) {
			if discover.IsTest(path) {
				_, byFile[i], err = flowtest.Load(path)
				return err
			}
			if discover.IsEval(path) {
				_, byFile[i], err = flowtest.LoadEval(path)
				return err
			}
			source, err := dsl.Load(path)
			if err == nil {
				options := checkOptions()
				inspect.Capture(&options, &checked[i])
				byFile[i] = dsl.Check(source, options)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	dropStandaloneFindings(checked[:len(files.Flows)], byFile)
	dropRepeatedFindings(byFile)
	findings := slices.Concat(byFile...).Sorted()
	summary := count(len(all), "file") + " checked: " + tally(findings)
	return a.reportFindings(findings, format, summary, findings.HasErrors() || strict && len(findings) > 0)
}

// checkOptions hide the environment: a verdict must not depend on whose machine it is.
func checkOptions() dsl.Options { return dsl.Options{Getenv: func(string) string { return "" }} }

// dropStandaloneFindings drops, for a flow that another of these runs, the findings that
// hold only if it runs alone: its caller supplies models and values, reads its
// results, and gives it a fresh state each time.
func dropStandaloneFindings(flows []inspect.Flow, byFile []diag.List) {
	aloneOnly := func(d diag.Diagnostic) bool {
		return slices.Contains([]string{"unknown-model", "read-before-write", "unread-result", "untrimmed-messages"}, d.Code)
	}
	isRun := map[string]bool{}
	for _, flow := range flows {
		for _, subflow := range flow.Files()[1:] {
			isRun[filepath.Clean(subflow)] = true
		}
	}
	for i, flow := range flows {
		if isRun[flow.Files()[0]] {
			byFile[i] = slices.DeleteFunc(byFile[i], aloneOnly)
		}
	}
}

// dropRepeatedFindings leaves one report of a mistake in a file that several flows share, though each may word it differently.
func dropRepeatedFindings(byFile []diag.List) {
	type mistake struct {
		diag.Pos
		code string
	}
	reporter := map[mistake]int{}
	for i := range byFile {
		byFile[i] = slices.DeleteFunc(byFile[i], func(d diag.Diagnostic) bool {
			m := mistake{d.Pos, d.Code}
			m.File, _ = filepath.Abs(d.File)
			if _, reported := reporter[m]; !reported {
				reporter[m] = i
			}
			return reporter[m] != i
		})
	}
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
