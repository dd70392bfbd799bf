package knowledge

import (
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/graphrun/graphrun/internal/search/document"
	"github.com/graphrun/graphrun/internal/storage/wire"
)

// A listing is what can be known of the files without opening them.
type listing struct {
	files    []document.File
	stamps   []string // of each file; "" if it is too new to be trusted
	sum      string   // of all names and stamps; "" if any stamp is
	skipped  map[string]int
	problems []string // folders that could not be listed
}

func listFiles(c Config) (listing, error) {
	now := time.Now()
	found, err := document.List(c.Dir, c.Files, c.OCR != nil)
	files := found.Files
	if len(files) == 0 && err == nil {
		err = errors.New("it names no files")
	}
	if err != nil && (len(files) == 0 || !onlyDenied(err)) {
		return listing{}, err
	}
	s := listing{files: files, skipped: found.Skipped, stamps: make([]string, len(files))}
	if err != nil {
		s.problems = strings.Split(err.Error(), "\n")
	}
	for i, file := range files {
		s.stamps[i] = stampOf(file, now)
	}
	if !slices.Contains(s.stamps, "") {
		s.sum = hashFiles("", len(files), func(i int) (string, string) { return files[i].Source, s.stamps[i] })
	}
	return s, nil
}

// onlyDenied reports whether all errors are of permission, which leave the other files worth indexing.
func onlyDenied(err error) bool {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		return !slices.ContainsFunc(joined.Unwrap(), func(err error) bool { return !onlyDenied(err) })
	}
	return errors.Is(err, fs.ErrPermission)
}

// stampOf returns a file's size and times, which any later edit will change. File
// times are coarse, so a file written just now could be written again with the
// same time. Such a file has no stamp yet, and is compared by content.
func stampOf(file document.File, now time.Time) string {
	changed := changeTime(file)
	tick := 50 * time.Millisecond
	if changed.Nanosecond() == 0 {
		tick = 3 * time.Second // FAT counts in steps of two
	}
	if now.Sub(changed).Abs() < tick {
		return ""
	}
	stamp := make(wire.Writer, 0, 48)
	stamp.Int(int(file.Size))
	stamp.Time(file.ModTime)
	stamp.Time(changed)
	return string(stamp)
}

// hashFiles hashes a prefix, and the source and version (a stamp or a digest) of each file.
func hashFiles(prefix string, files int, file func(int) (source, version string)) string {
	all := wire.Writer(prefix)
	for i := range files {
		source, version := file(i)
		all.Text(source)
		all.Text(version)
	}
	sum := sha256.Sum256(all)
	return string(sum[:])
}

// digestOf returns the hash of a file's content, or "" if it cannot be read.
func digestOf(file document.File) string {
	in, err := os.Open(file.Path)
	if err != nil {
		return ""
	}
	defer func() { _ = in.Close() }()
	hash := sha256.New()
	if _, err := io.Copy(hash, io.LimitReader(in, file.Size)); err != nil {
		return ""
	}
	return string(hash.Sum(nil))
}
