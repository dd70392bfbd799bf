package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/flows"
	"github.com/graphrun/graphrun/internal/app/workspace"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
)

// defaultTemplate needs no model, so a newcomer can run it at once.
const defaultTemplate = "faq"

func (a *app) initCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init [TEMPLATE] [DIR]",
		Short: "Write a shipped flow, with its test and files, to start from",
		Long:  "Write a shipped flow, with its test and files, to start from. Nothing is overwritten.\nThe default is " + defaultTemplate + ", which needs no model.",
	}
	cmd.ValidArgsFunction = completeInit
	a.jsonFlag(cmd)
	list := cmd.Flags().Bool("list", false, "list the templates")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if *list {
			a.listTemplates()
			return nil
		}
		args = append(args, []string{defaultTemplate, "."}[len(args):]...)
		return a.initFlow(args[0], args[1])
	}
	return cmd
}

func templateNames() []string {
	files, _ := fs.Glob(flows.Files, "*.yaml")
	isNoFlow := func(file string) bool { return parseTemplate(file).Get("nodes") == nil }
	return lists.Map(slices.DeleteFunc(files, isNoFlow), func(file string) string { return strings.TrimSuffix(file, ".yaml") })
}

func describeTemplate(name string) string {
	return parseTemplate(name + ".yaml").Get("description").Text
}

func parseTemplate(file string) *syntax.Node {
	data, _ := flows.Files.ReadFile(file)
	parsed, _ := syntax.Parse(file, data)
	return parsed.Root
}

func (a *app) listTemplates() {
	rows := lists.Map(templateNames(), func(name string) []string { return []string{name, describeTemplate(name)} })
	if a.json {
		a.stdout.printJSON(lists.Map(rows, func(row []string) any { return map[string]string{"template": row[0], "description": row[1]} }))
	} else {
		a.stdout.printTable([]string{"TEMPLATE", "DESCRIPTION"}, rows)
	}
}

// templateFiles returns all the files that a flow includes or runs, the tests and evaluations of those, their documents and their samples.
func templateFiles(flow string) (files []string) {
	data, _ := flows.Files.ReadFile(flow)
	var checked inspect.Flow
	options := workspace.CheckOptions()
	options.FS = flows.Files
	inspect.Capture(&options, &checked)
	dsl.Check(dsl.Source{Path: flow, Data: data}, options)
	add := func(root string) {
		_ = fs.WalkDir(flows.Files, root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && !slices.Contains(files, path) {
				files = append(files, path)
			}
			return err
		})
	}
	for _, file := range checked.Files() {
		file = filepath.ToSlash(file)
		add(file)
		if name, isYAML := strings.CutSuffix(file, ".yaml"); isYAML {
			add(name + ".test.yaml")
			add(name + ".eval.yaml")
			if cases := parseTemplate(name + ".eval.yaml").Get("cases"); cases.IsScalar() {
				add(path.Join(path.Dir(file), cases.Text))
			}
			add(samplesOf(name))
			if bases := parseTemplate(file).Get("knowledge"); bases != nil {
				for _, base := range bases.Pairs {
					for _, folder := range base.Value.Get("files").Items {
						add(path.Join(path.Dir(file), folder.Text))
					}
				}
			}
		}
	}
	return files
}

func samplesOf(template string) string { return path.Join("samples", template) }

func (a *app) initFlow(template, dir string) error {
	if err := oneOfThese("the template", template, templateNames()); err != nil {
		return fmt.Errorf("%w\na folder follows the template, as in: graphrun init %s DIR", err, defaultTemplate)
	}
	flow := filepath.Join(dir, template+".yaml")
	if _, err := os.Lstat(flow); err == nil {
		return fmt.Errorf("%s exists already, so nothing was written", flow)
	}
	written := []string{}
	for _, name := range templateFiles(template + ".yaml") {
		data, err := flows.Files.ReadFile(name)
		if err != nil {
			return err
		}
		path := filepath.Join(dir, filepath.FromSlash(name))
		switch err := writeNew(path, data); {
		case err == nil:
			written = append(written, path)
		case !errors.Is(err, fs.ErrExist):
			return err
		case !hasContent(path, data):
			a.notify(path + " exists already, and was kept")
		}
	}
	a.printOutcome(written, "%s", strings.Join(written, "\n"))
	try := "chat " + shellWord(flow)
	if _, err := fs.Stat(flows.Files, samplesOf(template)); err == nil {
		try = fmt.Sprintf("run %s --each %s --output %s.csv", shellWord(flow), shellWord(filepath.Join(dir, samplesOf(template))), template)
	}
	a.notify(fmt.Sprintf("next: graphrun test %s, then graphrun %s", shellWord(flow), try))
	return nil
}

func hasContent(path string, data []byte) bool {
	present, err := os.ReadFile(path)
	return err == nil && bytes.Equal(present, data)
}

func writeNew(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}
