package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
)

// Read returns the decoded text of a file of at most limit bytes, with "\n"
// line ends. Errors name the path, and wrap an *Error or fs.ErrNotExist where
// one of those is the cause.
func Read(path string, limit int64) (string, error) {
	return read(path, limit, Decode)
}

// ReadVerbatim is like Read, but decodes as Verbatim does.
func ReadVerbatim(path string, limit int64) (string, error) {
	return read(path, limit, Verbatim)
}

func read(path string, limit int64, decode func([]byte) (string, error)) (string, error) {
	data, err := ReadBytes(path, limit)
	if err != nil {
		return "", err
	}
	text, err := decode(data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return text, nil
}

// ReadBytes is like Read, but leaves decoding to the caller.
func ReadBytes(path string, limit int64) ([]byte, error) { return ReadFS(nil, path, limit) }

// ReadFS is ReadBytes within fsys. A nil fsys is the operating system's.
func ReadFS(fsys fs.FS, path string, limit int64) ([]byte, error) {
	data, err := readAtMost(fsys, path, limit)
	if err == nil {
		return data, nil
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = fs.ErrNotExist
	} else if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return nil, fmt.Errorf("%s: %w", path, err)
}

func open(fsys fs.FS, path string) (fs.File, error) {
	if fsys == nil {
		return os.Open(path)
	}
	return fsys.Open(filepath.ToSlash(path))
}

func readAtMost(fsys fs.FS, path string, limit int64) ([]byte, error) {
	file, err := open(fsys, path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // nothing was written
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, errors.New("this is a folder, not a file")
	case info.Size() > limit:
		return nil, tooLarge(limit)
	}
	// A pipe has no size, and a file may grow, so the read is bounded too.
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	n, err := data.ReadFrom(io.LimitReader(file, min(limit, math.MaxInt64-1)+1))
	if n > limit {
		return nil, tooLarge(limit)
	}
	return data.Bytes(), err
}

func tooLarge(limit int64) error {
	return fmt.Errorf("the file is larger than the limit of %s", size(limit))
}

func size(n int64) string {
	const kib, mib = 1 << 10, 1 << 20
	switch {
	case n >= mib && n%mib == 0:
		return fmt.Sprintf("%d MiB", n/mib)
	case n >= kib && n%kib == 0:
		return fmt.Sprintf("%d KiB", n/kib)
	default:
		return fmt.Sprintf("%d bytes", n)
	}
}
