package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/internal/app/flowtest"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/discover"
)

type testFlags struct {
	only, junit      string
	minCoverage      float64
	coverage, record bool
}

// testReport is what test --json prints.
type testReport struct {
	Passed   int               `json:"passed"`
	Failed   int               `json:"failed"`
	Tests    []flowtest.Result `json:"tests"`
	Coverage *coverageReport   `json:"coverage,omitempty"`
}

type coverageReport struct {
	Percent float64                 `json:"percent"`
	Flows   []flowtest.FlowCoverage `json:"flows"`
}

func (a *app) testCommand() *cobra.Command {
	var f testFlags
	cmd := &cobra.Command{
		Use:   "test PATH…",
		Short: "Run the tests beside flows, with no model and no network",
		Long: "Run NAME.test.yaml against NAME.yaml. A path is a test file, a flow or a folder.\n" +
			"Models and tools answer from mocks and recordings, and no database is touched.",
		RunE: func(cmd *cobra.Command, paths []string) error {
			f.coverage = f.coverage || cmd.Flags().Changed("min-coverage")
			return a.test(cmd.Context(), paths, f)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.only, "run", "", "run only the tests whose names match this `regexp`")
	flags.BoolVar(&f.coverage, "coverage", false, "name the nodes and edges that no test reached")
	flags.Float64Var(&f.minCoverage, "min-coverage", 0, "fail if less than this `percent` of nodes and edges is reached")
	flags.StringVar(&f.junit, "junit", "", "also write the results to this JUnit XML `file`")
	flags.BoolVar(&f.record, "record", false, "really make the calls that have no mock, and save them beside the test")
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) testOptions(f testFlags) (options flowtest.Options, err error) {
	if !(f.minCoverage >= 0 && f.minCoverage <= 100) {
		return options, errors.New("--min-coverage is a percentage, from 0 to 100")
	}
	if options.Only, err = regexp.Compile(f.only); err != nil {
		return options, fmt.Errorf("--run: %w", err)
	}
	if f.coverage {
		options.Coverage = &flowtest.Coverage{}
	}
	options.Record, options.Compile = f.record, dsl.Options{Getenv: a.getenv, Notify: a.notify}
	if f.record {
		options.Compile.Model, options.Compile.BaseURL = a.config.Model, a.config.BaseURL
	}
	return options, nil
}

func (a *app) test(ctx context.Context, paths []string, f testFlags) error {
	options, err := a.testOptions(f)
	if err != nil {
		return err
	}
	files, err := loadTests(paths, options.Coverage)
	if err != nil {
		return err
	}
	var report testReport
	for _, file := range files {
		err := file.Run(ctx, options, func(result flowtest.Result) {
			if report.add(result); !a.json {
				a.printTest(result)
			}
		})
		if err != nil {
			return err
		}
	}
	if report.Tests == nil {
		return fmt.Errorf("no test's name matches --run %s", shellWord(f.only))
	}
	if f.coverage {
		flows := options.Coverage.Flows()
		report.Coverage = &coverageReport{flowtest.Percent(flows...), flows}
	}
	return a.finishTests(report, f)
}

func (r *testReport) add(result flowtest.Result) {
	if r.Tests = append(r.Tests, result); result.Passed {
		r.Passed++
	} else {
		r.Failed++
	}
}

// findWithTests adds the test and the evaluation beside each flow that is named outright.
func findWithTests(paths []string) (discover.Files, error) {
	all := slices.Clone(paths)
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			all = append(all, discover.Beside(path)...)
		}
	}
	return discover.Find(all)
}

// loadTests checks every file before any test runs.
func loadTests(paths []string, coverage *flowtest.Coverage) (files []*flowtest.File, err error) {
	found, err := findWithTests(paths)
	if err != nil {
		return nil, err
	}
	if len(found.Tests) == 0 {
		return nil, fmt.Errorf("found no test in %s; the tests of NAME.yaml are in NAME.test.yaml, beside it", strings.Join(paths, ", "))
	}
	var all diag.List
	for _, path := range found.Tests {
		file, findings, err := flowtest.Load(path)
		if err != nil {
			return nil, err
		}
		files, all = append(files, file), append(all, findings...)
	}
	if all.HasErrors() {
		return nil, all.Sorted()
	}
	for _, path := range found.Flows {
		if coverage != nil && err == nil {
			err = coverage.Include(path)
		}
	}
	return files, err
}

func (a *app) printTest(result flowtest.Result) {
	out := a.stdout
	verdict := out.paint(dim, "ok  ")
	if !result.Passed {
		verdict = out.paint(red, "FAIL")
	}
	out.printf("%s %s:%d: %s\n", verdict, result.File, result.Line, out.safe(oneLine(result.Name)))
	for _, failure := range result.Failures {
		out.printf("     %s\n", out.safe(strings.ReplaceAll(failure.String(), "\n", "\n       ")))
	}
}

func (a *app) finishTests(report testReport, f testFlags) error {
	if a.json {
		a.stdout.printJSON(report)
	} else {
		a.printCoverage(report.Coverage)
		a.stdout.printf("%s: %d passed, %d failed\n", count(len(report.Tests), "test"), report.Passed, report.Failed)
	}
	if f.junit != "" {
		if err := writeJUnit(f.junit, report.Tests); err != nil {
			return fmt.Errorf("--junit: %w", err)
		}
	}
	switch {
	case report.Coverage != nil && report.Coverage.Percent < f.minCoverage:
		return exitError{exitFailed, fmt.Errorf("coverage is %v%%, below --min-coverage %v", report.Coverage.Percent, f.minCoverage)}
	case report.Failed > 0:
		return exit(exitFailed)
	default:
		return nil
	}
}

func (a *app) printCoverage(report *coverageReport) {
	if report == nil {
		return
	}
	a.stdout.printf("\n")
	for _, f := range report.Flows {
		a.stdout.printf("%s: %v%% covered, %d/%d nodes, %d/%d edges\n",
			f.File, flowtest.Percent(f), f.Nodes.Covered, f.Nodes.Total, f.Edges.Covered, f.Edges.Total)
		for _, miss := range f.Missed {
			a.stdout.printf("     %s:%d: missed %s %s\n", f.File, miss.Line, miss.Kind, a.stdout.safe(miss.Name))
		}
	}
	a.stdout.printf("coverage: %v%%\n", report.Percent)
}

func writeJUnit(path string, results []flowtest.Result) error {
	data, err := flowtest.JUnit(results)
	if err != nil {
		return err
	}
	return replaceFile(path, data)
}
