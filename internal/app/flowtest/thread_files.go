package flowtest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lists"
)

// threadFiles finds a thread's files on the disk, since a test names them by their paths.
type threadFiles struct {
	flowDir string
	saveDir string            // "" if nothing may be written
	data    map[string][]byte // by id
	uploads engine.Uploads
}

// load reads the files that a JSON value names.
func (f *threadFiles) load(ctx context.Context, threads engine.Threads, thread string, v any) (err error) {
	eachEntry("", v, func(_ string, entry any) {
		id, _ := member(entry, "id").(string)
		if member(entry, "media_type") == nil || id == "" || f.data[id] != nil || err != nil {
			return
		}
		if f.data[id], err = threads.File(ctx, thread, id); err == nil {
			_, err = f.uploads.AddFile(value.Text(member(entry, "name")), "", f.data[id])
		} else if errors.Is(err, store.ErrNotFound) { // data that only looks like a file
			err = nil
		}
	})
	return err
}

// paths returns where files are, counted from the flow's folder.
func (f *threadFiles) paths(files []value.File) (paths []string, _ error) {
	for _, file := range files {
		path, err := f.find(file)
		if err != nil {
			return nil, err
		}
		from, _ := filepath.Abs(f.flowDir)
		path, _ = filepath.Abs(path)
		if relative, err := filepath.Rel(from, path); err == nil {
			path = filepath.ToSlash(relative)
		}
		if path[0] == '@' { // a test would drop it
			path = "./" + path
		}
		paths = append(paths, path)
	}
	return paths, nil
}

// find looks for a file of the same name and bytes near the flow, or saves one if it may.
func (f *threadFiles) find(file value.File) (string, error) {
	data, name := f.data[file.ID], filepath.Base(filepath.Clean("/"+file.Name))
	if data == nil || !filepath.IsLocal(name) {
		return "", fmt.Errorf("the thread's file %q cannot be read or named", file.Name)
	}
	holds := func(dir string) bool {
		path := filepath.Join(dir, name)
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() != int64(len(data)) {
			return false
		}
		found, _ := os.ReadFile(path)
		return bytes.Equal(found, data)
	}
	if f.saveDir == "" {
		children, _ := fs.Glob(os.DirFS(f.flowDir), "*")
		grandchildren, _ := fs.Glob(os.DirFS(f.flowDir), "*/*")
		dirs := lists.Map(slices.Concat([]string{"."}, children, grandchildren), func(dir string) string { return filepath.Join(f.flowDir, dir) })
		if i := slices.IndexFunc(dirs, holds); i >= 0 {
			return filepath.Join(dirs[i], name), nil
		}
		return "", fmt.Errorf("it needs the file %s, which is not in the flow's folder; add --files DIR to save the thread's files there", name)
	}
	dir := f.saveDir
	if _, err := os.Lstat(filepath.Join(dir, name)); err == nil && !holds(dir) {
		dir = filepath.Join(dir, file.ID[:8]) // another file has that name
	}
	if holds(dir) {
		return filepath.Join(dir, name), nil
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	return filepath.Join(dir, name), os.WriteFile(filepath.Join(dir, name), data, 0o666)
}
