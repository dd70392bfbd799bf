package workspace

import (
	"maps"
	"os"
	"slices"

	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/inspect"
)

// Pos returns the place of an offset of a file.
func (w *Workspace) Pos(path string, offset int) diag.Pos { return w.Text(path).pos(path, offset) }

func (u *unit) references() inspect.References {
	if u.resolved == nil {
		u.resolved = u.index.References()
	}
	return u.resolved
}

// referencesAt returns those that are written at a place. A name in a shared file has one for each flow.
func (u *unit) referencesAt(at diag.Pos) inspect.References {
	return slices.DeleteFunc(slices.Clone(u.references()), func(r inspect.Reference) bool { return r.Option != "" || !r.Use.Covers(at) })
}

// NameAt returns the name that is written at a place.
func (w *Workspace) NameAt(at diag.Pos) (inspect.Reference, bool) {
	for u := range w.unitsOf(at.File) {
		if found := u.referencesAt(at); len(found) > 0 {
			return found[len(found)-1], true
		}
	}
	return inspect.Reference{}, false
}

// Definitions returns where the name at a place is declared, or the start of the file that it names.
func (w *Workspace) Definitions(at diag.Pos) (places []diag.Pos) {
	for u := range w.unitsOf(at.File) {
		for _, r := range u.referencesAt(at) {
			info, err := os.Stat(r.Declaration.File)
			if (w.IsOpen(r.Declaration.File) || err == nil && !info.IsDir()) && !slices.Contains(places, r.Declaration) {
				places = append(places, r.Declaration)
			}
		}
		if u.path == at.File && places != nil {
			break
		}
	}
	return places
}

// Highlights returns where the name at a place is written in the same file.
func (w *Workspace) Highlights(at diag.Pos) (places []diag.Pos) {
	for u := range w.unitsOf(at.File) {
		names := u.referencesAt(at)
		if len(names) == 0 {
			continue
		}
		for _, r := range u.references() {
			if r.Declaration == names[0].Declaration && r.Use.File == at.File && r.Option == "" {
				places = append(places, r.Use)
			}
		}
		break
	}
	return places
}

// References returns the uses of the name at a place, in all the folders. A default counts at the node that relies on it.
func (w *Workspace) References(at diag.Pos, withDeclaration bool) (places []diag.Pos) {
	if name, ok := w.NameAt(at); ok {
		all, _ := w.readable("").tiedTo(name)
		for _, r := range all {
			if withDeclaration || r.Use != r.Declaration {
				places = append(places, r.Use)
			}
		}
	}
	slices.SortFunc(places, diag.Compare)
	return slices.Compact(places)
}

// tiedTo returns the references to a name, and the units that read their files. If a shared
// prompt or tool reads state.x, that ties together the fields x of all the flows that use it.
func (w *Workspace) tiedTo(name inspect.Reference) (tied inspect.References, units []*unit) {
	w.scan(w.foldersAround(name.Use.File))
	places, files := map[diag.Pos]bool{name.Declaration: true}, map[string]bool{name.Declaration.File: true}
	for known := 0; known < len(places); {
		known, tied, units = len(places), nil, nil
		for _, path := range slices.Sorted(maps.Keys(w.units)) {
			u := w.units[path]
			if !slices.ContainsFunc(slices.Collect(maps.Keys(u.read)), func(file string) bool { return files[file] }) {
				continue
			}
			units = append(units, u)
			for _, r := range u.references() {
				if r.Kind == name.Kind && r.Name == name.Name && (places[r.Declaration] || places[r.Use]) {
					tied = append(tied, r)
					places[r.Declaration], places[r.Use], files[r.Declaration.File], files[r.Use.File] = true, true, true, true
				}
			}
		}
	}
	return tied, units
}
