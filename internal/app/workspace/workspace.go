// Package workspace checks flows, libraries, tests and evaluations together, for validate and for an editor.
// For an editor it also completes, explains and renames, all from what the compiler has resolved.
package workspace

import (
	"cmp"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/discover"
	"github.com/graphrun/graphrun/internal/lang/inspect"
)

// A Workspace is the folders that an editor has open, with its unsaved texts in place of their files.
// Paths are absolute and clean. It is not safe for concurrent use.
type Workspace struct {
	folders []string
	open    overlay
	units   map[string]*unit // as last checked, also for YAML files of other kinds
	scanned bool             // units has each YAML file of the folders
	listed  map[string]bool  // and each that is directly in one of these
}

// New reads nothing yet.
func New() *Workspace { return &Workspace{open: overlay{}, units: map[string]*unit{}} }

// Folders returns those in which the users of a file are sought, besides those near it.
func (w *Workspace) Folders() []string { return w.folders }

// SetFolders replaces them.
func (w *Workspace) SetFolders(folders []string) {
	w.folders, w.units, w.scanned = folders, map[string]*unit{}, false
}

// Within returns a file's path by way of the workspace's folders, if a link leads to one of them.
func (w *Workspace) Within(path string) string {
	if path == "" || slices.ContainsFunc(w.folders, func(folder string) bool { return isUnder(path, folder) }) {
		return path
	}
	parent, _ := filepath.EvalSymlinks(filepath.Dir(path)) // if it is missing, it is in none
	for _, folder := range w.folders {
		if target, err := filepath.EvalSymlinks(folder); err == nil && (parent == target || isUnder(parent, target)) {
			return filepath.Join(folder, strings.TrimPrefix(parent, target), filepath.Base(path))
		}
	}
	return path
}

func isUnder(path, folder string) bool {
	return strings.HasPrefix(path, folder+string(filepath.Separator))
}

// Open puts a text in place of a file, until Close.
func (w *Workspace) Open(path string, t *Text) { w.open = w.open.with(path, t) }

// Close goes back to the file on disk.
func (w *Workspace) Close(path string) {
	w.open = maps.Clone(w.open)
	delete(w.open, path)
	w.Changed(path)
}

// Changed says that a file on disk was written, made or deleted.
func (w *Workspace) Changed(path string) {
	for other, u := range w.units {
		// Documents and attachments are not among the files that a unit is known to read.
		if _, reads := u.read[path]; reads || w.IsOpen(other) {
			u.isStale = true
		}
	}
	if discover.IsYAML(path) && w.scanned { // it may name other files now
		w.unit(path)
	}
}

// IsOpen reports whether the editor holds a file's text.
func (w *Workspace) IsOpen(path string) bool { return w.open[path] != nil }

// Text is empty for a file that cannot be read.
func (w *Workspace) Text(path string) *Text { return w.open.text(path) }

// unit checks a file again only if it, or one that it names, has changed.
func (w *Workspace) unit(path string) *unit {
	u := w.units[path]
	if u != nil && u.isCurrent(w.open) {
		return u
	}
	kind := discover.SureKindOf(w.open, path)
	if kind == discover.Other && u != nil && w.IsOpen(path) && discover.SaysVersion1(w.open, path) {
		kind = u.kind // a mistake in a key must not end the checking
	}
	w.units[path] = checked(w.open, path, kind)
	return w.units[path]
}

func (u *unit) isCurrent(files overlay) bool {
	for path, v := range u.read {
		if files.version(path) != v {
			return false
		}
	}
	return !u.isStale
}

func checked(files overlay, path string, kind discover.Kind) *unit {
	u := &unit{path: path, kind: kind, index: &inspect.Index{}, read: map[string]version{path: files.version(path)}}
	if kind != discover.Other {
		if err := u.check(watchedFS{files, u.read}); err != nil {
			u.findings.Errorf(diag.Pos{File: path, Line: 1, Column: 1}, "unknown-file", "%v", err)
		}
	}
	return u
}

// scan checks each YAML file of the folders, and those near the open files.
func (w *Workspace) scan(folders []string) {
	w.scanned, w.listed = true, map[string]bool{}
	for path := range w.units { // it may have changed, or be gone
		w.unit(path)
	}
	for _, folder := range folders {
		for path, err := range discover.YAMLUnder(folder) {
			if err == nil {
				w.unit(filepath.Clean(path))
			}
		}
	}
	for path := range w.open {
		if w.listNear(path); discover.IsYAML(path) {
			w.unit(path)
		}
	}
}

// foldersAround returns the workspace's, or if the editor named none the one in which it was started.
// That may be large, so it is searched only when every use of a name is asked for.
func (w *Workspace) foldersAround(path string) []string {
	current, err := os.Getwd()
	home, _ := os.UserHomeDir() // without one, nothing equals it
	if len(w.folders) > 0 || err != nil || current == home || !isUnder(path, current) {
		return w.folders
	}
	return []string{current}
}

// listNear checks the YAML files beside a file, and in the two folders above. An editor may name
// no folder at all, and a prompt, library or subflow is usually in a folder beneath its flow's.
func (w *Workspace) listNear(path string) {
	for range 3 {
		if path = filepath.Dir(path); w.listed[path] {
			continue
		}
		w.listed[path] = true
		entries, _ := os.ReadDir(path) // the text may never have been saved
		for _, entry := range entries {
			if discover.IsYAML(entry.Name()) {
				w.unit(filepath.Join(path, entry.Name()))
			}
		}
	}
}

// users returns the paths of the other units that read a file when they were last checked, the open ones first.
func (w *Workspace) users(path string) (users []string) {
	if !w.scanned {
		w.scan(w.folders)
	}
	w.listNear(path)
	for other, u := range w.units {
		if _, reads := u.read[path]; reads && other != path {
			users = append(users, other)
		}
	}
	rank := func(path string) int { return map[bool]int{false: 1}[w.IsOpen(path)] }
	slices.SortFunc(users, func(a, b string) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a, b)) })
	return users
}

func (w *Workspace) isRun(path string) bool {
	return slices.ContainsFunc(w.users(path), func(user string) bool { return w.units[user].kind == discover.Flow })
}

// Knows reports whether a file is graphrun's to check.
func (w *Workspace) Knows(path string) bool {
	return discover.IsYAML(path) && w.unit(path).kind != discover.Other || len(w.users(path)) > 0
}

// readable returns the workspace without the unfinished lines that would hide all the rest of their files, but for one file's.
func (w *Workspace) readable(except string) *Workspace {
	open := w.open
	for path, t := range w.open {
		if path != except && discover.IsYAML(path) && (w.unit(path).kind != discover.Other || discover.SaysVersion1(open, path)) && t.readable() != t {
			open = open.with(path, t.readable())
		}
	}
	if maps.Equal(open, w.open) {
		return w
	}
	if !w.scanned { // or each copy would do it
		w.scan(w.folders)
	}
	mended := &Workspace{folders: w.folders, open: open, units: maps.Clone(w.units), scanned: true, listed: maps.Clone(w.listed)}
	for path := range open {
		if open[path] != w.open[path] {
			mended.unit(path) // it names other files again
		}
	}
	return mended
}

// unitsOf yields the units that know a file, best first. A library knows less of itself than the flows that use it.
func (w *Workspace) unitsOf(path string) iter.Seq[*unit] {
	w = w.readable("")
	return func(yield func(*unit) bool) {
		isLibrary := discover.IsYAML(path) && w.unit(path).kind == discover.Library
		if discover.IsYAML(path) && !isLibrary && !yield(w.unit(path)) {
			return
		}
		for _, user := range w.users(path) {
			if !yield(w.unit(user)) {
				return
			}
		}
		if isLibrary {
			yield(w.unit(path))
		}
	}
}
