package cli

import (
	"cmp"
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

// checkOutputs refuses, before anything is paid for, a file that cannot be written or must not be.
func (a *app) checkOutputs(f *evalFlags, evals []*flowtest.Evaluation) error {
	taken := slices.Concat(lists.Map(evals, (*flowtest.Evaluation).Inputs)...)
	for _, o := range f.outputs() {
		isSame := func(other string) bool {
			return filepath.Clean(other) == filepath.Clean(o.path) || a.isSameFile(other, o.path)
		}
		info, err := os.Stat(o.path)
		switch {
		case slices.Contains([]string{".yaml", ".yml", ".csv"}, strings.ToLower(filepath.Ext(o.path))), strings.HasPrefix(o.path, "-"): // its own name was left out
			return fmt.Errorf("--%s takes the name of a file to write, and %s is not the name of a report", o.flag, o.path)
		case err == nil && info.IsDir():
			return fmt.Errorf("--%s names a file, and %s is a folder", o.flag, o.path)
		case err == nil && !info.Mode().IsRegular(): // such as /dev/stdout
			continue
		case slices.ContainsFunc(taken, isSame), o.flag != "save" && isSame(f.baseline):
			return fmt.Errorf("--%s would write over %s, which this command also reads or writes", o.flag, o.path)
		}
		draft, err := draftOf(o.path)
		if err != nil {
			return fmt.Errorf("--%s: %w", o.flag, err)
		}
		taken = append(taken, o.path)
		if err := errors.Join(draft.Close(), os.Remove(draft.Name())); err != nil {
			return err
		}
	}
	return nil
}

func (a *app) writeEvals(cards, baseline []*scorecard.Evaluation, f *evalFlags) (failures error) {
	for _, o := range f.outputs() {
		written := cards
		if o.flag == "save" && a.isSameFile(f.baseline, o.path) {
			written = scorecard.Merge(cards, baseline)
		}
		data, err := o.encode(written)
		if err == nil {
			err = replaceFile(o.path, data)
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("--%s: %w", o.flag, err))
		}
	}
	return failures
}

func draftOf(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	return os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-")
}

// replaceFile replaces it at once, so that a full disk does not destroy what it held.
func replaceFile(path string, data []byte) error {
	old, err := os.Lstat(path)
	if err != nil || !old.Mode().IsRegular() {
		return cmp.Or(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, data, 0o666))
	}
	draft, err := draftOf(path)
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(data)
	if err = cmp.Or(err, draft.Chmod(old.Mode()), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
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
