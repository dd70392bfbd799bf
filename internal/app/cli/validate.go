package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/graphrun/graphrun/internal/app/workspace"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/discover"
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
	fix := cmd.Flags().Bool("fix", false, "first mend the mistakes whose fix is certain, in the files")
	cmd.RunE = func(_ *cobra.Command, paths []string) error { return a.validate(paths, *format, *strict, *fix) }
	return cmd
}

func (a *app) validate(paths []string, format string, strict, fix bool) error {
	files, err := findWithTests(paths)
	if err != nil {
		return err
	}
	total := len(files.Flows) + len(files.Libraries) + len(files.Tests) + len(files.Evals)
	if total == 0 {
		return fmt.Errorf("found no flow to check in %s", strings.Join(paths, ", "))
	}
	check := workspace.Validate
	if fix {
		check = a.fix
	}
	findings, err := check(files)
	if err != nil {
		return err
	}
	summary := count(total, "file") + " checked: " + tally(findings)
	if !fix && slices.ContainsFunc(findings, func(d diag.Diagnostic) bool { return d.Fix.Certain }) {
		summary += "; --fix may mend some"
	}
	return a.reportFindings(findings, format, summary, findings.HasErrors() || strict && len(findings) > 0)
}

// fix returns the findings that are left.
func (a *app) fix(files discover.Files) (diag.List, error) {
	fixed, err := workspace.Fix(files)
	if err != nil {
		return nil, err
	}
	for _, path := range slices.Sorted(maps.Keys(fixed.Contents)) {
		if err := replaceFile(path, fixed.Contents[path]); err != nil {
			return nil, err
		}
	}
	for _, d := range fixed.Mended {
		a.stderr.printf("%s\n", a.stderr.safe(fmt.Sprintf("%s: fixed: %s", d.Pos, d.Message)))
	}
	return fixed.Left, nil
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
