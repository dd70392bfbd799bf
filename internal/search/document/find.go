package document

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
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/text/textfile"
)

// A File is a document on disk or in memory.
type File struct {
	Path    string // to open
	Source  string // to cite: a slash path relative to the folder of the search, or absolute if its pattern was
	Size    int64
	ModTime time.Time

	Encoding textfile.Encoding // from its Pattern
	Meta     map[string]any    // from its Pattern; it wins over what the file says
	entries  []Pattern         // that give it meta
	links    int               // 0 for a file's own name, and more the less direct Source is

	Data []byte // the content of a file that is not on disk; Path then only tells its format
}

// A Pattern is one entry of a knowledge base's files.
type Pattern struct {
	Path     string            // a file, a folder or a glob
	Encoding textfile.Encoding // of its text files
	Meta     map[string]any    // of its passages
}

// String is part of an index's name, so a changed pattern gets a new index.
func (p Pattern) String() string {
	name := p.Path
	if p.Encoding != textfile.UTF8 {
		name += " in " + string(p.Encoding)
	}
	if len(p.Meta) > 0 {
		name += " with " + value.JSON(p.Meta)
	}
	return name
}

// depth counts the names before the first wildcard.
func (p Pattern) depth() int {
	written := path.Clean(filepath.ToSlash(p.Path))
	if at := strings.IndexAny(written, "*?[{"); at >= 0 {
		written = path.Dir(written[:at] + "x")
	}
	if written == "." {
		return 0
	}
	return 1 + strings.Count(written, "/")
}

// addMeta keeps an entry for a whole folder from relabelling a subfolder that has its own.
func (f *File) addMeta(entry Pattern) {
	f.entries, f.Meta = append(f.entries, entry), nil
	slices.SortStableFunc(f.entries, func(a, b Pattern) int { return a.depth() - b.depth() })
	for _, e := range f.entries {
		f.Meta = overlaid(f.Meta, e.Meta)
	}
}

// A Listing is what patterns match.
type Listing struct {
	Files   []File         // sorted by Source
	Skipped map[string]int // how many other files there are of each extension, which is in lower case or ""
}

// Find is List for a caller that may have an OCR, and wants only the files.
func Find(dir string, patterns []Pattern) ([]File, error) {
	found, err := List(dir, patterns, true)
	return found.Files, err
}

// List finds the files that the patterns name, without opening any. Paths are relative to dir. A file that is named
// outright is listed whatever its format, so that Chunks can say why it cannot be read. JSON and YAML must be named,
// at least by their extension, and so must pictures unless there is an OCR. A file takes the encoding of the last
// pattern that declares one. For each key of meta the deepest pattern wins, and then the last. Beside an error, List
// returns the files that it did find.
func List(dir string, patterns []Pattern, hasOCR bool) (Listing, error) {
	found, skipped := map[string]File{}, map[string]string{}
	var faults []error
	root, _ := locate(dir, ".") // if it fails, so do the patterns
	for _, pattern := range patterns {
		w := walker{found: found, skipped: map[string]string{}, hasOCR: hasOCR, pattern: pattern, root: root.real, visited: map[visit]bool{}}
		w.start(dir, filepath.ToSlash(pattern.Path))
		if !w.matched && len(w.faults) == 0 {
			w.faults = []error{w.noMatch(pattern, dir)}
		}
		faults = append(faults, w.faults...)
		maps.Copy(skipped, w.skipped)
	}
	maps.DeleteFunc(skipped, func(path, _ string) bool { return found[path].Path != "" })
	bySource := func(a, b File) int { return strings.Compare(a.Source, b.Source) }
	return Listing{slices.SortedFunc(maps.Values(found), bySource), countExtensions(skipped)}, errors.Join(faults...)
}

func (w *walker) noMatch(pattern Pattern, dir string) error {
	if len(w.skipped) > 0 {
		return fmt.Errorf("%q matches no document in %s; %s", pattern.Path, dir, DescribeSkipped(countExtensions(w.skipped)))
	}
	return fmt.Errorf("%q matches no document in %s", pattern.Path, dir)
}

// A walker follows one pattern.
type walker struct {
	found    map[string]File   // by real path, so that a file with several names is listed once
	skipped  map[string]string // the extension of each file that is passed over, by its real path
	hasOCR   bool
	pattern  Pattern
	root     string // the real path of the folder that sources are relative to
	visited  map[visit]bool
	links    []func() // followed last, so that a file is known by its own name rather than a link's
	followed bool     // the links
	matched  bool
	faults   []error
}

// A visit is a real folder and the part of the pattern that is left for it.
type visit struct{ real, rest string }

// A location is a file or folder by its path to open, its source to cite, and its path without links.
type location struct{ path, source, real string }

func (l location) child(name string) location {
	return location{filepath.Join(l.path, name), filepath.Join(l.source, name), filepath.Join(l.real, name)}
}

func locate(dir, name string) (location, error) {
	at := location{path: filepath.Clean(name), source: filepath.Clean(name)}
	if !filepath.IsAbs(name) {
		at.path = filepath.Join(dir, name)
	}
	abs, err := filepath.Abs(at.path)
	if err == nil {
		at.real, err = filepath.EvalSymlinks(abs)
	}
	return at, err
}

func (w *walker) start(dir, pattern string) {
	if pattern == "" {
		return
	}
	at, err := locate(dir, pattern) // a name such as "notes [old].md" is a file before it is a glob
	glob := "**"
	if err != nil {
		var base string
		base, glob = doublestar.SplitPattern(pattern)
		if !doublestar.ValidatePattern(glob) {
			w.faults = append(w.faults, fmt.Errorf("%q is neither a file nor a valid pattern", pattern))
			return
		}
		at, err = locate(dir, base)
	} else if info, err := os.Stat(at.path); err == nil && !info.IsDir() {
		w.add(at, info)
		return
	}
	if err != nil {
		w.fail(at, err)
		return
	}
	w.walk(at, strings.Split(glob, "/"))
	w.followed = true
	for i := 0; i < len(w.links); i++ {
		w.links[i]()
	}
}

// walk matches the entries of a folder with the first of the pattern's parts.
func (w *walker) walk(folder location, parts []string) {
	if len(parts) == 0 || parts[0] == "" {
		parts = []string{"**"} // a folder that a glob matches is read whole
	}
	key := visit{folder.real, strings.Join(parts, "/")}
	if w.visited[key] {
		return
	}
	w.visited[key] = true
	entries, err := os.ReadDir(folder.path)
	w.fail(folder, err)
	if parts[0] == "**" && len(parts) > 1 {
		w.walk(folder, parts[1:])
	}
	for _, entry := range entries {
		if !matches(parts[0], entry.Name()) {
			continue
		}
		at := folder.child(entry.Name())
		if entry.Type()&(fs.ModeSymlink|fs.ModeIrregular) == 0 {
			w.enter(at, entry.IsDir(), parts)
			continue
		}
		w.links = append(w.links, func() {
			if info, err := os.Stat(at.path); err == nil { // a link that leads nowhere is passed over
				if at.real, err = filepath.EvalSymlinks(at.real); err == nil {
					w.enter(at, info.IsDir(), parts)
				}
			}
		})
	}
}

func (w *walker) enter(at location, isDir bool, parts []string) {
	switch {
	case isDir && parts[0] == "**":
		w.walk(at, parts)
	case isDir:
		w.walk(at, parts[1:])
	case len(parts) > 1:
	case !w.wants(parts[0], filepath.Base(at.path)):
		w.skipped[at.real] = extensionOf(at.path)
	default:
		info, err := os.Stat(at.path)
		if w.fail(at, err); err == nil && info.Mode().IsRegular() {
			w.add(at, info)
		}
	}
}

// wants reports whether a file that matches the last part of the pattern is to be read.
func (w *walker) wants(part, name string) bool {
	form, known := formatOf(name)
	if form.isData || form.isPicture && !w.hasOCR { // the part names an extension if it would not match another
		return !matches(part, strings.TrimSuffix(name, filepath.Ext(name))+"."+strings.Repeat("_", len(filepath.Ext(name))-1))
	}
	return known
}

// matches passes over Office's lock files, and over hidden names unless the pattern spells out the dot.
func matches(part, name string) bool {
	if strings.HasPrefix(name, "~$") || name == "__MACOSX" || name[0] == '.' && part[0] != '.' {
		return false
	}
	ext := filepath.Ext(name)
	return part == "**" || doublestar.MatchUnvalidated(part, name) ||
		doublestar.MatchUnvalidated(part, strings.TrimSuffix(name, ext)+strings.ToLower(ext))
}

// add lists a file under its most direct name, whatever the order of the patterns. Only the patterns that reach it
// by that name give it meta, so a link in one customer's folder cannot claim another's document.
func (w *walker) add(at location, info fs.FileInfo) {
	w.matched = true
	named := File{Path: at.path, Source: filepath.ToSlash(at.source), Size: info.Size(), ModTime: info.ModTime()}
	if w.followed {
		named.links++
	}
	if at.real != at.source && at.real != filepath.Join(w.root, at.source) {
		named.links++
	}
	file, ok := w.found[at.real]
	if !ok || named.links < file.links {
		named.Encoding = file.Encoding
		file = named
	}
	if len(w.pattern.Meta) > 0 && (named.Source == file.Source || named.links == 0) {
		file.addMeta(w.pattern)
	}
	file.Encoding = cmp.Or(w.pattern.Encoding, file.Encoding)
	w.found[at.real] = file
}

func (w *walker) fail(at location, err error) {
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		w.faults = append(w.faults, named(filepath.ToSlash(at.source), err))
	}
}
