// Package discover finds the flows, libraries, flow tests and evaluations among files and folders.
package discover

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/internal/lang/grammar"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/text/textfile"
	"github.com/graphrun/graphrun/nodes"
)

// Files are what was found, each list in the order of the paths given.
type Files struct {
	Flows     []string
	Libraries []string
	Tests     []string
	Evals     []string
}

// Find takes each file as it is named, and searches each folder. There it
// passes over hidden folders, and YAML that is plainly not a flow.
func Find(paths []string) (Files, error) {
	var found Files
	seen := map[string]bool{}
	add := func(path string) {
		if path = filepath.Clean(path); seen[path] {
			return
		}
		switch seen[path] = true; {
		case IsTest(path):
			found.Tests = append(found.Tests, path)
		case IsEval(path):
			found.Evals = append(found.Evals, path)
		case isRegular(path) && looksLikeLibrary(nil, path): // a pipe gives its text once
			found.Libraries = append(found.Libraries, path)
		default:
			found.Flows = append(found.Flows, path)
		}
	}
	for _, root := range paths {
		info, err := os.Stat(root)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return found, fmt.Errorf("%s: no such file or folder", root)
		case err != nil:
			return found, err
		case !info.IsDir():
			add(root)
		default:
			if err := walk(root, add); err != nil {
				return found, err
			}
		}
	}
	return found, nil
}

func walk(root string, add func(path string)) (err error) {
	for path, failure := range YAMLUnder(root) {
		if err = cmp.Or(err, failure); err == nil && KindOf(nil, path) != Other {
			add(path)
		}
	}
	return err
}

// YAMLUnder yields the YAML files at any depth that are not hidden, and the folders that cannot be read.
func YAMLUnder(root string) iter.Seq2[string, error] {
	root += string(filepath.Separator) // so that a link to a folder is entered
	return func(yield func(string, error) bool) {
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			hidden := err == nil && path != root && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules")
			switch {
			case hidden && entry.IsDir():
				return filepath.SkipDir
			case (err != nil || !hidden && !entry.IsDir() && IsYAML(path)) && !yield(path, err):
				return filepath.SkipAll
			}
			return nil
		})
	}
}

// IsYAML reports whether a file is named as YAML is.
func IsYAML(path string) bool {
	return slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(path)))
}

// IsTest reports whether path is named like a flow's test: NAME.test.yaml.
func IsTest(path string) bool { return strings.HasSuffix(stem(path), ".test") }

// IsEval reports whether path is a flow's evaluation, NAME.eval.yaml, and not itself a flow of that name.
func IsEval(path string) bool {
	return strings.HasSuffix(stem(path), ".eval") && !looksLikeFlow(nil, path)
}

// FlowOf returns the flow that a test or an evaluation stands beside.
func FlowOf(test string) string {
	name := stem(stem(test))
	for _, extension := range []string{filepath.Ext(test), ".yaml", ".yml"} {
		if exists(name + extension) {
			return name + extension
		}
	}
	return name + filepath.Ext(test)
}

// Beside returns the files that stand beside a flow: its test and its evaluation.
func Beside(flow string) (files []string) {
	for _, extension := range []string{".yaml", ".yml"} {
		if test := stem(flow) + ".test" + extension; exists(test) {
			files = append(files, test)
		}
		if eval := stem(flow) + ".eval" + extension; looksLikeEval(nil, eval) {
			files = append(files, eval)
		}
	}
	return files
}

// looksLikeEval asks for its keys too, since other tools name their files alike.
func looksLikeEval(fsys fs.FS, path string) bool {
	if !strings.HasSuffix(stem(path), ".eval") || looksLikeFlow(fsys, path) {
		return false
	}
	keys := topKeys(fsys, path)
	return keys["cases"] && keys["scores"] || (keys["cases"] || keys["scores"]) && exists(FlowOf(path))
}

func stem(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) }

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// looksLikeFlow asks for two of a flow's own keys, so that a flow with one of
// them misspelt is still checked, and a cluster's list of nodes is not.
func looksLikeFlow(fsys fs.FS, path string) bool {
	keys := topKeys(fsys, path)
	return keys["nodes"] && keys["edges"] || (keys["nodes"] || keys["edges"]) && (keys["version"] || keys["state"])
}

// looksLikeLibrary asks for version 1, only a library's keys and the form of one, since other tools' files have some of them.
func looksLikeLibrary(fsys fs.FS, path string) bool {
	if !hasOnly(topKeys(fsys, path), grammar.Library) {
		return false
	}
	root := rootOf(fsys, path)
	shares := func(key string) bool {
		n := root.Get(key)
		return n != nil && (n.Kind == syntax.Map || n.Kind == syntax.Invalid)
	}
	return root.Get("version").Value() == 1 && (root.Get("use") != nil || slices.ContainsFunc(grammar.Shared, shares))
}

func hasOnly(keys map[string]bool, options []nodes.Option) bool {
	for key := range keys {
		if !strings.HasPrefix(key, "x-") && !slices.ContainsFunc(options, func(o nodes.Option) bool { return o.Name == key }) {
			return false
		}
	}
	return true
}

func rootOf(fsys fs.FS, path string) *syntax.Node {
	data, _ := textfile.ReadFS(fsys, path, syntax.MaxFileSize)
	file, _ := syntax.Parse(path, data)
	return file.Root
}

// topKeys reads the text, not the YAML, because a broken flow is still a flow.
func topKeys(fsys fs.FS, path string) map[string]bool {
	data, _ := textfile.ReadFS(fsys, path, syntax.MaxFileSize)
	text, err := textfile.Decode(data)
	if err != nil {
		text = string(data)
	}
	keys := map[string]bool{}
	if strings.HasPrefix(strings.TrimSpace(text), "{") {
		if file, _ := syntax.Parse(path, data); file.Root != nil {
			for _, pair := range file.Root.Pairs {
				keys[pair.Key.Text] = true
			}
		}
		return keys
	}
	margin := -1
	for line := range strings.Lines(text) {
		rest := strings.TrimLeft(line, " ")
		end := strings.IndexAny(rest, ":：")
		if end < 0 || rest[0] == '#' {
			continue
		}
		if indent := len(line) - len(rest); margin < 0 || indent <= margin {
			margin = indent
			keys[strings.Trim(rest[:end], `"' `)] = true
		}
	}
	return keys
}
