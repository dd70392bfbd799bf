// Package catalog holds the flows that a server offers, and follows edits to their files.
package catalog

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/discover"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/service/runner"
	"github.com/graphrun/graphrun/internal/text/spell"
)

// Config says where flows are and how they are made ready to run.
type Config struct {
	Paths   []string // files and folders
	Options dsl.Options
	Runner  func(*engine.Graph) runner.Runner
	Ready   func(*dsl.Flow) error // what its runs would lack
	Log     *slog.Logger
}

// A Flow is one version of a flow.
type Flow struct {
	*dsl.Flow
	Source   []byte
	Runner   runner.Runner
	Unready  error // what a run would lack
	LoadedAt time.Time

	holders atomic.Int64 // the catalog, and those who run it
	log     *slog.Logger
}

// Release ends a hold. The last one closes what the flow has opened.
func (f *Flow) Release() {
	if f.holders.Add(-1) > 0 {
		return
	}
	if err := f.Close(); err != nil {
		f.log.Warn("closing a flow failed", "flow", f.Graph.Name, "error", err)
	}
}

// A File is a flow's file as it was last read.
type File struct {
	Path        string
	Flow        *Flow // the last good version, or nil
	Diagnostics dsl.Diagnostics

	sources []string // the files that it was made from
	stamp   string   // their sizes and times, to notice an edit
}

// A Catalog is safe for concurrent use.
type Catalog struct {
	config   Config
	reported string // the latest error of Reload, which is logged once
	mu       sync.RWMutex
	files    []File // replaced, never changed
}

// Load compiles the flows. What is wrong with one is in its File.
func Load(config Config) (*Catalog, error) {
	c := &Catalog{config: config}
	return c, c.reload()
}

// Files returns every file, in the order of the paths.
func (c *Catalog) Files() []File {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.files
}

// Served returns the last good version of each flow that has one.
func (c *Catalog) Served() []*Flow { return flowsOf(c.Files()) }

func flowsOf(files []File) (flows []*Flow) {
	for _, file := range files {
		if file.Flow != nil {
			flows = append(flows, file.Flow)
		}
	}
	return flows
}

// Find returns the named flow, or store.ErrNotFound.
func (c *Catalog) Find(name string) (*Flow, error) { return find(c.Files(), name) }

// Hold returns the named flow, which stays open until it is released.
func (c *Catalog) Hold(name string) (*Flow, error) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	flow, err := find(c.files, name)
	if err == nil {
		flow.holders.Add(1)
	}
	return flow, err
}

func indexOf(files []File, name string) int {
	return slices.IndexFunc(files, func(f File) bool { return f.Flow != nil && f.Flow.Graph.Name == name })
}

func find(files []File, name string) (*Flow, error) {
	if at := indexOf(files, name); at >= 0 {
		return files[at].Flow, nil
	}
	names := lists.Map(flowsOf(files), func(flow *Flow) string { return flow.Graph.Name })
	return nil, fmt.Errorf("the flow %q was %w%s", name, store.ErrNotFound, spell.HintOrList(name, names, "the flows are"))
}

// Usable reports the mistakes in the files, or else that no flow is ready to run.
func (c *Catalog) Usable() error {
	var mistakes dsl.Diagnostics
	var unready []error
	files := c.Files()
	for _, file := range files {
		if file.Flow == nil {
			mistakes = append(mistakes, file.Diagnostics...)
		} else if file.Flow.Unready != nil {
			unready = append(unready, file.Flow.Unready)
		}
	}
	switch {
	case len(files) == 0:
		return errors.New("found no flow to serve in " + strings.Join(c.config.Paths, ", "))
	case len(mistakes) > 0:
		return mistakes
	case len(unready) == len(files):
		return unready[0]
	default:
		return nil
	}
}

// Close releases every flow. No Reload may be under way.
func (c *Catalog) Close() error {
	c.replace(nil)
	return nil
}

func (c *Catalog) replace(files []File) {
	c.mu.Lock()
	old := c.files
	c.files = files
	c.mu.Unlock()
	for _, file := range old {
		if file.Flow != nil && !slices.ContainsFunc(files, func(f File) bool { return f.Flow == file.Flow }) {
			file.Flow.Release()
		}
	}
}

// Reload compiles the files that have changed. Only one goroutine may call it.
func (c *Catalog) Reload() {
	if err := c.reload(); err == nil {
		c.reported = ""
	} else if err.Error() != c.reported {
		c.reported = err.Error()
		c.config.Log.Warn("the flows cannot be listed, and stay as they were", "error", err)
	}
}

func (c *Catalog) reload() error {
	found, err := discover.Find(c.config.Paths)
	if err != nil {
		return err
	}
	old := c.Files()
	files := make([]File, len(found.Flows))
	for i, path := range found.Flows {
		files[i] = File{Path: path}
		if at := slices.IndexFunc(old, func(f File) bool { return f.Path == path }); at >= 0 {
			files[i] = old[at]
		}
	}
	// A half-saved file may not look like a flow; only a deleted one is withdrawn.
	for _, file := range old {
		if _, err := os.Stat(file.Path); err == nil && !slices.Contains(found.Flows, file.Path) {
			files = append(files, file)
		}
	}
	changed := len(files) != len(old) || slices.ContainsFunc(files, File.stale)
	for i, file := range files {
		// An edit to another file may have fixed this one's mistake.
		if file.stale() || (changed && file.Diagnostics.HasErrors()) {
			files[i] = c.compile(file, files)
		}
	}
	c.replace(files)
	return nil
}

func (f File) stale() bool { return f.stamp == "" || f.stamp != stampOf(f.sources) }

func stampOf(paths []string) string {
	var stamp strings.Builder
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			fmt.Fprint(&stamp, info.Size(), info.ModTime().UnixNano())
		}
		stamp.WriteByte(';')
	}
	return stamp.String()
}

// compile returns the file's new state, which keeps the old flow if the new one has mistakes.
func (c *Catalog) compile(file File, all []File) File {
	own := stampOf([]string{file.Path}) // before reading, so that a save meanwhile is seen
	var checked inspect.Flow
	flow, err := c.build(file.Path, all, &checked)
	if err == nil {
		file.Flow, file.Diagnostics, file.sources = flow, flow.Warnings, flow.Files
	} else {
		file.Diagnostics = asDiagnostics(file.Path, err)
		file.sources = append([]string{file.Path}, file.sources...)
		if checked != nil {
			file.sources = append(file.sources, checked.Files()...)
		}
		c.config.Log.Error("a flow has mistakes", "file", file.Path, "diagnostics", file.Diagnostics.Error())
	}
	others := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(file.sources))), func(path string) bool { return path == file.Path })
	file.sources, file.stamp = append([]string{file.Path}, others...), own+stampOf(others)
	return file
}

// build also gives what the compiler learnt of a flow that has mistakes.
func (c *Catalog) build(path string, all []File, checked *inspect.Flow) (*Flow, error) {
	source, err := dsl.Load(path)
	if err != nil {
		return nil, err
	}
	options := c.config.Options
	inspect.Capture(&options, checked)
	compiled, err := dsl.Compile(source, options)
	if err != nil {
		return nil, err
	}
	if at := indexOf(all, compiled.Graph.Name); at >= 0 && all[at].Path != path {
		return nil, errors.Join(fmt.Errorf("the name %q is taken by %s; give one of them another name", compiled.Graph.Name, all[at].Path), compiled.Close())
	}
	flow := &Flow{
		Flow: compiled, Source: source.Data, Runner: c.config.Runner(compiled.Graph), Unready: c.config.Ready(compiled),
		LoadedAt: time.Now().UTC(), log: c.config.Log,
	}
	flow.holders.Store(1)
	if flow.Unready != nil {
		c.config.Log.Warn("a flow cannot run", "flow", flow.Graph.Name, "error", flow.Unready)
	} else {
		c.config.Log.Info("loaded a flow", "flow", flow.Graph.Name, "file", flow.Files[0])
	}
	return flow, nil
}

func asDiagnostics(path string, err error) dsl.Diagnostics {
	if findings, ok := errors.AsType[dsl.Diagnostics](err); ok {
		return findings
	}
	return dsl.Diagnostics{{Pos: diag.Pos{File: path}, Severity: diag.Error, Code: "not-served", Message: err.Error()}}
}
