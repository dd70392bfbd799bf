package catalog

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/discover"
)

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
	flow, err := c.build(file.Path, all)
	if err == nil {
		file.Flow, file.Diagnostics, file.sources = flow, flow.Warnings, flow.Files
	} else {
		file.Diagnostics = asDiagnostics(file.Path, err)
		file.sources = append([]string{file.Path}, file.sources...)
		for _, d := range file.Diagnostics {
			file.sources = append(file.sources, d.File)
		}
		c.config.Log.Error("a flow has mistakes", "file", file.Path, "diagnostics", file.Diagnostics.Error())
	}
	others := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(file.sources))), func(path string) bool { return path == file.Path })
	file.sources, file.stamp = append([]string{file.Path}, others...), own+stampOf(others)
	return file
}

func (c *Catalog) build(path string, all []File) (*Flow, error) {
	source, err := dsl.Load(path)
	if err != nil {
		return nil, err
	}
	compiled, err := dsl.Compile(source, c.config.Options)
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
