package batch

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// byteOrderMark tells Excel that a file is UTF-8.
const byteOrderMark = "\uFEFF"

// An Output is a CSV file that is replaced in one step, once all of its rows are known.
type Output struct {
	name, path string // as given, and without links
	rows       bytes.Buffer
	writer     *csv.Writer
}

// NewOutput checks that the file can be written, before anything is paid for. It changes nothing.
func NewOutput(name string) (*Output, error) {
	if !strings.EqualFold(filepath.Ext(name), ".csv") {
		return nil, fmt.Errorf("--output %s must end in .csv, which Excel opens too; without --output, the results are printed as JSON lines", name)
	}
	o := &Output{name: name, path: name}
	o.rows.WriteString(byteOrderMark)
	o.writer = csv.NewWriter(&o.rows)
	if target, err := filepath.EvalSymlinks(name); err == nil {
		o.path = target
	}
	if info, err := os.Stat(o.path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("--output %s is not a regular file", name)
	}
	existing, err := os.OpenFile(o.path, os.O_WRONLY, 0) // fails on Windows while Excel has it open
	if err == nil {
		err = existing.Close()
	}
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		var probe *os.File
		if probe, err = o.createBeside(); err == nil {
			err = cmp.Or(probe.Close(), os.Remove(probe.Name()))
		}
	}
	return o, o.explain(err)
}

// Add appends a row.
func (o *Output) Add(row []string) error { return o.writer.Write(row) }

// Exists reports whether there is an earlier file.
func (o *Output) Exists() bool {
	_, err := os.Stat(o.path)
	return err == nil
}

// Save replaces the file. After a failure or a crash, it is as it was.
func (o *Output) Save() error {
	o.writer.Flush()
	file, err := o.createBeside()
	if err != nil {
		return o.explain(err)
	}
	if earlier, err := os.Stat(o.path); err == nil {
		_ = file.Chmod(earlier.Mode().Perm()) // some file systems have no modes
	}
	_, err = o.rows.WriteTo(file)
	if err = cmp.Or(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), o.path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
		return o.explain(err)
	}
	// The batch forgets its results next, so the new name must be on disk first. Windows cannot sync a folder.
	if dir, err := os.Open(filepath.Dir(o.path)); err == nil {
		_, _ = dir.Sync(), dir.Close()
	}
	return nil
}

// createBeside does not use os.CreateTemp, whose files ignore the umask.
func (o *Output) createBeside() (*os.File, error) {
	return os.OpenFile(filepath.Join(filepath.Dir(o.path), ".graphrun-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
}

func (o *Output) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("cannot write %s: the folder %s does not exist", o.name, filepath.Dir(o.name))
	default: // without the name of the temporary file
		return fmt.Errorf("cannot write %s: %w (if a spreadsheet has it open, close it)", o.name, cmp.Or(errors.Unwrap(err), err))
	}
}

// holdsResults reports whether a file begins like an Output, also after a spreadsheet has saved it.
func holdsResults(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	header := strings.Join(fixedHeadings, ",")
	start, _ := io.ReadAll(io.LimitReader(file, int64(len(byteOrderMark+header))))
	return strings.HasPrefix(strings.ReplaceAll(strings.TrimPrefix(string(start), byteOrderMark), ";", ","), header)
}
