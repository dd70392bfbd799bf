package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/internal/app/flowtest"
	"github.com/graphrun/graphrun/internal/app/scorecard"
	"github.com/graphrun/graphrun/internal/lists"
)

// An evalOutput is a file that a flag asks for.
type evalOutput struct {
	flag, path string
	encode     func([]*scorecard.Evaluation) ([]byte, error)
}

func (f *evalFlags) outputs() []evalOutput {
	return slices.DeleteFunc([]evalOutput{
		{"save", f.save, func(cards []*scorecard.Evaluation) ([]byte, error) {
			data, err := json.MarshalIndent(cards, "", "  ")
			return append(data, '\n'), err
		}},
		{"junit", f.junit, flowtest.EvalJUnit},
		{"markdown", f.markdown, func(cards []*scorecard.Evaluation) ([]byte, error) { return scorecard.Markdown(cards), nil }},
		{"html", f.html, scorecard.HTML},
	}, func(o evalOutput) bool { return o.path == "" })
}

// checkOutputs catches a flag whose file was left out, and which would write over the input that follows it.
func (f *evalFlags) checkOutputs() error {
	for _, o := range f.outputs() {
		if slices.Contains([]string{".yaml", ".yml", ".csv", ".tsv", ".jsonl"}, strings.ToLower(filepath.Ext(o.path))) || strings.HasPrefix(o.path, "-") {
			return fmt.Errorf("--%s takes the name of a file to write, and %s is not the name of a report", o.flag, o.path)
		}
		if info, err := os.Stat(o.path); err == nil && info.IsDir() {
			return fmt.Errorf("--%s names a file, and %s is a folder", o.flag, o.path)
		}
	}
	return nil
}

func writeEvals(cards []*scorecard.Evaluation, f *evalFlags) (failures error) {
	for _, o := range f.outputs() {
		data, err := o.encode(cards)
		if err == nil {
			err = writeReport(o.path, data)
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("--%s: %w", o.flag, err))
		}
	}
	return failures
}

// writeReport replaces a file at once, so that a full disk does not destroy a baseline.
func writeReport(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() { // such as /dev/stdout
		return os.WriteFile(path, data, 0o666)
	}
	draft := path + ".new"
	if err := os.WriteFile(draft, data, 0o666); err != nil {
		return errors.Join(err, os.RemoveAll(draft))
	}
	return os.Rename(draft, path)
}

func (a *app) printEvals(cards []*scorecard.Evaluation) {
	const mostListed = 8
	out := a.stdout
	if a.json {
		out.printJSON(cards)
		return
	}
	for i, card := range cards {
		if i > 0 {
			out.printf("\n")
		}
		out.printf("%s: %s\n", out.paint(bold, out.safe(card.File)), card.Headline())
		header, rows := card.Table()
		out.printTable(lists.Map(header, strings.ToUpper), rows)
		for _, list := range card.Lists(mostListed) {
			out.printf("\n%s\n", out.paint(bold, out.safe(list.Title)))
			for _, item := range list.Items {
				out.printf("  %s\n", out.safe(item.Name+": "+item.Text))
			}
			if list.More > 0 {
				out.printf("  and %d more\n", list.More)
			}
		}
		out.printf("\n%s\n", out.safe(strings.Join(card.Notes(), "\n")))
	}
}
