package knowledge

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/search/rowfile"
	"github.com/graphrun/graphrun/internal/storage/filelock"
)

// A folder holds the files of an index, on disk or in memory. Only the holder
// of its lock writes.
type folder interface {
	lock(ctx context.Context, name string) (unlock func(), err error)
	open(name string) (rowfile.Source, error)
	// replace swaps a file whole. Those who have the old one open keep it.
	replace(name string, write func(io.Writer) error) error
	// extend writes data at offset and drops what followed.
	extend(name string, offset int64, data []byte) error
	remove(name string)
	// list returns the names of the files on disk, in order.
	list() []string
}

// errUnwritable marks the failures after which the index is kept in memory.
var errUnwritable = errors.New("cannot save the index")

func unwritable(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", errUnwritable, err)
}

// A diskFolder is a path. It uses os.Root, since only that lets Windows
// replace a file that is open. It never syncs: checksums find whatever
// a power cut leaves, and everything here can be made again.
type diskFolder string

func (d diskFolder) lock(ctx context.Context, name string) (func(), error) {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return nil, unwritable(err)
	}
	lock, err := filelock.Lock(ctx, filepath.Join(string(d), name), filelock.Exclusive)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), unwritable(err))
	}
	return func() { _ = lock.Close() }, nil
}

func (d diskFolder) open(name string) (rowfile.Source, error) {
	file, err := os.OpenInRoot(string(d), name)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return diskFile{file, info.Size()}, nil
}

// tempNameOf is always the same, so that killed builds leave no pile of temporary files.
func tempNameOf(name string) string { return name + ".new" }

func (d diskFolder) replace(name string, write func(io.Writer) error) error {
	root, err := os.OpenRoot(string(d))
	if err != nil {
		return unwritable(err)
	}
	defer func() { _ = root.Close() }()
	temp := tempNameOf(name)
	file, err := root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return unwritable(err)
	}
	if err = errors.Join(write(diskFile{File: file}), unwritable(file.Close())); err == nil {
		err = unwritable(root.Rename(temp, name))
	}
	if err != nil {
		d.remove(temp)
	}
	return err
}

func (d diskFolder) extend(name string, offset int64, data []byte) error {
	file, err := os.OpenFile(filepath.Join(string(d), name), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return unwritable(err)
	}
	_, err = file.WriteAt(data, offset)
	return unwritable(errors.Join(err, file.Truncate(offset+int64(len(data))), file.Close()))
}

func (d diskFolder) remove(name string) { _ = os.Remove(filepath.Join(string(d), name)) }

func (d diskFolder) list() []string {
	files, _ := os.ReadDir(string(d)) // what cannot be listed could not be built either
	return lists.Map(files, fs.DirEntry.Name)
}

type diskFile struct {
	*os.File
	size int64
}

func (f diskFile) Size() int64 { return f.size }

func (f diskFile) Write(data []byte) (int, error) {
	n, err := f.File.Write(data)
	return n, unwritable(err)
}

// A memoryFolder belongs to one Base, whose own lock is enough.
type memoryFolder struct {
	files map[string][]byte
	under folder // optional; read for the files that memory lacks
}

func memoryOver(under folder) memoryFolder { return memoryFolder{map[string][]byte{}, under} }

func (memoryFolder) lock(context.Context, string) (func(), error) { return func() {}, nil }

func (m memoryFolder) open(name string) (rowfile.Source, error) {
	if data, ok := m.files[name]; ok {
		return memoryFile{bytes.NewReader(data)}, nil
	}
	if m.under != nil {
		return m.under.open(name)
	}
	return nil, fs.ErrNotExist
}

func (m memoryFolder) replace(name string, write func(io.Writer) error) error {
	var data bytes.Buffer
	if err := write(&data); err != nil {
		return err
	}
	m.files[name] = data.Bytes()
	return nil
}

func (m memoryFolder) extend(name string, offset int64, data []byte) error {
	start := m.files[name]
	if int64(len(start)) < offset { // it was begun on disk
		source, err := m.open(name)
		if err != nil {
			return err
		}
		start = make([]byte, offset)
		_, err = source.ReadAt(start, 0)
		if err = errors.Join(err, source.Close()); err != nil {
			return err
		}
	}
	m.files[name] = append(start[:offset], data...)
	return nil
}

func (m memoryFolder) remove(name string) { m.files[name] = nil }

func (m memoryFolder) list() []string {
	if m.under == nil {
		return nil
	}
	return m.under.list()
}

type memoryFile struct{ *bytes.Reader }

func (memoryFile) Close() error { return nil }
