package workspace

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/discover"
)

// Findings returns those of the open files, and of the files that they name, as validate gives them for the folders.
func (w *Workspace) Findings() diag.List {
	var units []*unit
	for path := range w.open {
		if discover.IsYAML(path) && w.unit(path).kind != discover.Other {
			units = append(units, w.units[path])
			units = append(units, w.closedTestsOf(path)...)
			continue
		}
		for _, user := range w.users(path) { // only they can check a prompt, or cases
			if !w.IsOpen(user) {
				units = append(units, w.unit(user).about(path))
			}
		}
	}
	slices.SortFunc(units, func(a, b *unit) int { return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.path, b.path)) })
	findings := merge(units, w.isRun)
	for i := range findings {
		for _, folder := range append(slices.Clip(w.folders), filepath.Dir(findings[i].File)) {
			if filepath.Dir(folder) != folder {
				findings[i].Message = strings.ReplaceAll(findings[i].Message, folder+string(filepath.Separator), "")
			}
		}
	}
	return findings
}

// closedTestsOf checks the test and the evaluation beside a flow only when that is saved, since each compiles it again.
func (w *Workspace) closedTestsOf(flow string) (units []*unit) {
	if w.units[flow].kind != discover.Flow {
		return nil
	}
	for _, path := range discover.Beside(flow) {
		if u := w.units[path]; u == nil || u.isStale {
			w.unit(path)
		}
		if !w.IsOpen(path) {
			units = append(units, w.units[path].about(path))
		}
	}
	return units
}

// about returns the unit with only its findings in one file.
func (u *unit) about(path string) *unit {
	part := *u
	part.findings = slices.DeleteFunc(slices.Clone(u.findings), func(d diag.Diagnostic) bool { return d.File != path })
	return &part
}
