package cli

import (
	"encoding/csv"
	"fmt"
	"os"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/app/report"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/service/batch"
)

func (a *app) printJSONResult(source string, result *engine.Result) error {
	a.stdout.printJSONLine(struct {
		report.Result
		Source string `json:"source"`
	}{report.OfResult(result), source})
	return a.stdout.err
}

// writeTable sends a batch's results to --output.
func (a *app) writeTable(config *batch.Config, graph *engine.Graph, f *batchFlags) error {
	table, err := batch.NewTable(graph, f.fields)
	if err != nil {
		return err
	}
	if config.WithState = true; f.output == "-" {
		a.printTableRows(config, table)
		return nil
	}
	if a.isSameFile(f.batch, f.output) {
		return fmt.Errorf("--output %s is the batch's input; give the output another name", f.output)
	}
	output, err := batch.NewOutput(f.output)
	if err != nil {
		return err
	}
	const mostShown = 10
	failures := 0
	config.Print = func(source string, result *engine.Result) error {
		if result.Status == engine.Failed && failures < mostShown {
			failures++
			a.notify(source + ": " + strings.TrimPrefix(result.Failure.Error(), source+": "))
		}
		return output.Add(table.Row(source, result))
	}
	config.Save = func(s batch.Summary) error {
		if s.Failed+s.Pending == s.Lines && output.Exists() {
			a.notify("there are no results, so " + f.output + " is left as it was")
			return nil
		}
		if err := output.Save(); err != nil {
			return err
		}
		a.notify("wrote " + count(s.Lines, "row") + " to " + f.output)
		return nil
	}
	return output.Add(table.Header())
}

// printTableRows holds the header back until the first row, so that a batch that is refused prints nothing.
func (a *app) printTableRows(config *batch.Config, table *batch.Table) {
	rows := [][]string{table.Header()}
	config.Print = func(source string, result *engine.Result) error {
		err := csv.NewWriter(a.stdout).WriteAll(append(rows, lists.Map(table.Row(source, result), a.stdout.safe)))
		rows = nil
		return err
	}
	config.Save = func(batch.Summary) error {
		if rows == nil {
			return nil
		}
		return csv.NewWriter(a.stdout).WriteAll(rows)
	}
}

func (a *app) isSameFile(input, output string) bool {
	inputInfo, err := os.Stat(input)
	if input == "-" {
		inputInfo, err = a.stdin.Stat()
	}
	outputInfo, outputErr := os.Stat(output)
	return err == nil && outputErr == nil && os.SameFile(inputInfo, outputInfo)
}
