package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/text/spell"
	"github.com/graphrun/graphrun/internal/text/textfile"
)

// maxInput bounds a message, and a value read from a file.
const maxInput = 64 << 20

// editFlags are the flags that change the state from outside.
type editFlags struct {
	set   []string
	input string
}

func (f *editFlags) declare(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.set, "set", nil, "replace a field, as `FIELD=VALUE`; @FILE reads a file, and @@ is a literal @")
	cmd.Flags().StringVar(&f.input, "input", "", "a JSON or YAML `file` of writes that go through the reducers; - is standard input")
}

func (a *app) readEdits(f editFlags, graph *engine.Graph) (edits engine.Edits, err error) {
	texts, err := pairs("set", f.set)
	if err != nil {
		return edits, err
	}
	edits.Set = make(map[string]any, len(texts))
	for name, text := range texts {
		if edits.Set[name], err = parseField(&edits, graph, name, text); err != nil {
			return edits, fmt.Errorf("--set %s: %w", name, err)
		}
	}
	if f.input != "" {
		edits.Writes, err = a.readWrites(f.input, graph)
	}
	return edits, err
}

func parseField(edits *engine.Edits, graph *engine.Graph, name, text string) (_ any, err error) {
	field, ok := graph.Field(name)
	if !ok {
		return nil, noSuchField(graph, name)
	}
	if _, notJSON := value.ParseJSON(text); field.Type.IsFiles() && notJSON != nil {
		return parseFiles(edits, field.Type, text)
	}
	if text, err = valueOrFile(text); err != nil {
		return nil, err
	}
	return syntax.ParseAs(field.Type, text)
}

// valueOrFile reads the file that @PATH names. @@ stands for a literal @.
func valueOrFile(text string) (string, error) {
	path, fromFile := strings.CutPrefix(text, "@")
	if !fromFile || strings.HasPrefix(path, "@") {
		return path, nil
	}
	return textfile.ReadVerbatim(path, maxInput)
}

func readVars(args []string) (map[string]string, error) {
	vars, err := pairs("var", args)
	for name, text := range vars {
		if vars[name], err = valueOrFile(text); err != nil {
			return nil, fmt.Errorf("--var %s: %w; for a value that begins with @, write @@", name, err)
		}
	}
	return vars, err
}

func noSuchField(graph *engine.Graph, name string) error {
	names := lists.Map(graph.Fields, func(f engine.Field) string { return f.Name })
	return fmt.Errorf("state has no field %q%s", name, spell.Hint(name, names))
}

func (a *app) readWrites(path string, graph *engine.Graph) (map[string]any, error) {
	data, err := a.readSource(path, syntax.MaxFileSize)
	if err != nil && strings.HasPrefix(path, "{") {
		return nil, errors.New("--input names a file; pipe JSON to --input -, or give a field with --set FIELD=VALUE")
	}
	if err != nil {
		return nil, err
	}
	file, findings := syntax.Parse(sourceName(path), data)
	if root := file.Root; root != nil && root.Kind != syntax.Map && root.Kind != syntax.Invalid {
		findings.Errorf(root.Pos, "type-mismatch", "the input must be a mapping from fields to values, not %s%s", root.Kind, root.MapHint())
	}
	writes := map[string]any{}
	if !findings.HasErrors() {
		for _, pair := range file.Root.Pairs {
			name := pair.Key.Text
			writes[name] = pair.Value.Value()
			if field, ok := graph.Field(name); !ok {
				findings.Errorf(pair.Key.Pos, "unknown-field", "%v", noSuchField(graph, name))
			} else if err := field.CheckWrite(writes[name]); err != nil {
				findings.Errorf(pair.Value.Pos, "type-mismatch", "state.%s: %v", name, err)
			}
		}
	}
	if findings.HasErrors() {
		return nil, file.Finish(findings)
	}
	return writes, nil
}

func sourceName(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

// readSource reads a file, or standard input for -.
func (a *app) readSource(path string, limit int64) ([]byte, error) {
	if path != "-" {
		return textfile.ReadBytes(path, limit)
	}
	data, err := io.ReadAll(io.LimitReader(a.stdin, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("standard input is larger than %d MiB", limit>>20)
	}
	return data, err
}

func (a *app) readMessage(text string) (string, error) {
	if text == "-" {
		data, err := a.readSource(text, maxInput)
		if err != nil {
			return "", err
		}
		if text, err = textfile.Verbatim(data); err != nil {
			return "", fmt.Errorf("standard input: %w", err)
		}
		if line, ended := strings.CutSuffix(text, "\n"); ended {
			text = strings.TrimSuffix(line, "\r")
		}
	}
	if strings.TrimSpace(text) == "" {
		return "", errors.New("the message is empty")
	}
	return text, nil
}

// openSource opens a file, or standard input for -.
func (a *app) openSource(path string) (io.Reader, error) {
	if path == "-" {
		return a.stdin, nil
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s is a folder, not a file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	a.closers = append(a.closers, file)
	return file, nil
}
