package workspace

import (
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/internal/app/flowtest"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/discover"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/text/textfile"
)

// A unit is a file that is checked, together with those that it names.
type unit struct {
	path  string
	kind  discover.Kind
	index *inspect.Index // nil outside an editor

	read    map[string]version
	isStale bool // although no version may show it

	findings diag.List
	resolved inspect.References // from index, once they are asked for
	flow     inspect.Flow       // of a flow or a library
}

// CheckOptions hide the environment: a verdict must not depend on whose machine it is.
func CheckOptions() dsl.Options { return dsl.Options{Getenv: func(string) string { return "" }} }

// check returns an error if the file cannot be read.
func (u *unit) check(fsys fs.FS) error {
	data, err := textfile.ReadFS(fsys, u.path, syntax.MaxFileSize)
	if err != nil {
		return err
	}
	source := dsl.Source{Path: u.path, Data: data}
	if u.kind == discover.Test || u.kind == discover.Eval {
		u.findings, err = flowtest.Check(source, fsys, u.index)
		return err
	}
	options := CheckOptions()
	options.FS, options.NoWarnings = fsys, u.index != nil && u.index.Completing != ""
	inspect.Capture(&options, &u.flow)
	inspect.SetIndex(&options, u.index)
	u.findings = dsl.Check(source, options)
	return nil
}

// Validate checks files side by side, and reports each mistake once.
func Validate(files discover.Files) (diag.List, error) { return validate(nil, files) }

func validate(fsys fs.FS, files discover.Files) (diag.List, error) {
	var units []*unit
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for kind, paths := range [...][]string{discover.Flow: files.Flows, discover.Library: files.Libraries, discover.Test: files.Tests, discover.Eval: files.Evals} {
		for _, path := range paths {
			u := &unit{path: path, kind: discover.Kind(kind)} //nolint:gosec // an index of four
			units = append(units, u)
			group.Go(func() error { return u.check(fsys) })
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	isRun := subflowsOf(units)
	return merge(units, func(path string) bool { return isRun[path] }), nil
}

func subflowsOf(units []*unit) map[string]bool {
	isRun := map[string]bool{}
	for _, u := range units {
		if u.kind == discover.Flow && u.flow != nil {
			for _, path := range u.flow.Files()[1:] {
				isRun[filepath.Clean(path)] = true
			}
		}
	}
	return isRun
}

// holdsOnlyAlone reports whether a finding is void in a flow that another runs: its caller supplies
// models and values, reads its results, and gives it a fresh state each time.
func holdsOnlyAlone(d diag.Diagnostic) bool {
	return slices.Contains([]string{"unknown-model", "read-before-write", "unread-result", "untrimmed-messages"}, d.Code)
}

// merge leaves one report of a mistake in a file that several units share, though each may word it differently.
func merge(units []*unit, isRun func(path string) bool) diag.List {
	type mistake struct {
		diag.Pos
		code string
	}
	reporter := map[mistake]*unit{}
	return slices.Concat(lists.Map(units, func(u *unit) diag.List {
		return slices.DeleteFunc(slices.Clone(u.findings), func(d diag.Diagnostic) bool {
			if u.kind == discover.Flow && holdsOnlyAlone(d) && isRun(u.path) {
				return true
			}
			m := mistake{d.Pos, d.Code}
			m.File = absolute(d.File)
			if reporter[m] == nil {
				reporter[m] = u
			}
			return reporter[m] != u
		})
	})...).Sorted()
}
