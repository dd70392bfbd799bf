package batch

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/text/media"
	"github.com/graphrun/graphrun/internal/text/spell"
)

// Each returns a batch with a line for each file that pattern names: a file, a folder or a glob. The file
// fills the field as, or the flow's only file field. output is where the results go, or "".
func Each(pattern, as, output string, graph *engine.Graph) (*Source, error) {
	field, err := fieldForFiles(as, graph)
	if err != nil {
		return nil, err
	}
	s := &Source{Name: pattern, dir: "."}
	paths, err := s.findFiles(pattern)
	if err == nil {
		paths, err = withoutOutput(paths, output)
	}
	if err != nil {
		return nil, err
	}
	if len(paths) == 0 {
		return nil, errors.New(strings.Join(append([]string{fmt.Sprintf("--each %q matches no file", pattern)}, s.Notes...), "; "))
	}
	s.path += "\x00" + field.Name
	s.count = func() int { return len(paths) }
	s.lines = func(yield func(line) bool) {
		for i, path := range paths {
			file := lineFile{field: field.Name, path: path, asText: !field.Type.File}
			if !yield(line{number: i + 1, source: path, writes: map[string]any{}, files: []lineFile{file}}) {
				return
			}
		}
	}
	return s, nil
}

func fieldForFiles(as string, graph *engine.Graph) (engine.Field, error) {
	if as != "" {
		field, ok := graph.Field(as)
		switch t := field.Type; {
		case !ok:
			return field, fmt.Errorf("--as: state has no field %q%s", as, spell.HintOrList(as, fieldNames(graph), "its fields are"))
		case !t.File && (t.Kind != value.String || t.Date || len(t.Enum) > 0):
			return field, fmt.Errorf("--as: state.%s cannot take a file; its type must be file, or string for the file's text", as)
		}
		return field, nil
	}
	switch fields := slices.DeleteFunc(slices.Clone(graph.Fields), func(f engine.Field) bool { return !f.Type.File }); len(fields) {
	case 0:
		return engine.Field{}, errors.New("the flow has no field of the type file; declare one, or name a string field for each file's text with --as FIELD")
	case 1:
		return fields[0], nil
	default:
		names := lists.Map(fields, func(f engine.Field) string { return f.Name })
		return engine.Field{}, fmt.Errorf("--as must say which field takes the file: %s", strings.Join(names, " or "))
	}
}

// findFiles returns the paths in order, and sets the source's own.
func (s *Source) findFiles(pattern string) (paths []string, err error) {
	info, err := os.Stat(pattern) // "scans [old]" is a name before it is a glob
	base, glob, isFolder := pattern, "**", err == nil
	switch {
	case err != nil:
		base, glob = doublestar.SplitPattern(path.Clean(filepath.ToSlash(pattern)))
		if !doublestar.ValidatePattern(glob) {
			return nil, fmt.Errorf("--each %q is neither a file, a folder nor a valid pattern", pattern)
		}
	case !info.IsDir():
		s.path, err = realPath(pattern)
		return []string{filepath.Clean(pattern)}, err
	}
	if s.path, err = realPath(base); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	s.path += "/" + glob

	options := []doublestar.GlobOption{doublestar.WithCaseInsensitive(), doublestar.WithFilesOnly(), doublestar.WithNoHidden(), doublestar.WithFailOnIOErrors()}
	if strings.Contains(glob, "**") {
		options = append(options, doublestar.WithNoFollow()) // a link may lead in a circle
	}
	names, err := doublestar.Glob(os.DirFS(base), glob, options...)
	if err != nil {
		return nil, fmt.Errorf("--each %q: %w", pattern, err)
	}
	slices.Sort(names)
	passedOver := map[string]int{}
	for _, name := range slices.Compact(names) {
		switch {
		case isSystemFile(name):
		case isFolder && !isDocument(name):
			passedOver[cmp.Or(strings.ToLower(path.Ext(name)), "without an extension")]++
		default:
			paths = append(paths, filepath.Join(base, name))
		}
	}
	if len(passedOver) > 0 {
		counts := lists.Map(slices.Sorted(maps.Keys(passedOver)), func(kind string) string { return fmt.Sprintf("%d %s", passedOver[kind], kind) })
		s.Notes = append(s.Notes, fmt.Sprintf("passed over in %s: %s; a pattern such as '%s' takes files of any kind",
			pattern, strings.Join(counts, ", "), filepath.Join(base, "*")))
	}
	return paths, nil
}

// isSystemFile reports Office's lock files, and what Windows and macOS leave in folders.
func isSystemFile(name string) bool {
	base := strings.ToLower(path.Base(name))
	return strings.HasPrefix(base, "~$") || base == "thumbs.db" || base == "desktop.ini" || slices.Contains(strings.Split(name, "/"), "__MACOSX")
}

// isDocument leaves out JSON and YAML, which may be credentials.
func isDocument(name string) bool {
	return !slices.Contains([]string{"", "application/json", "application/yaml"}, media.ByName(name))
}

// withoutOutput leaves out the results of an earlier attempt, and refuses to write over an input.
func withoutOutput(paths []string, output string) ([]string, error) {
	at := -1
	if outputInfo, err := os.Stat(output); err == nil {
		at = slices.IndexFunc(paths, func(path string) bool {
			info, err := os.Stat(path)
			return err == nil && os.SameFile(info, outputInfo)
		})
	}
	switch {
	case at < 0:
		return paths, nil
	case !holdsResults(output):
		return nil, fmt.Errorf("--output %s is one of the files that --each names; give the output another name", output)
	default:
		return slices.Delete(paths, at, at+1), nil
	}
}
