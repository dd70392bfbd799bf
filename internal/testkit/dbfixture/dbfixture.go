// Package dbfixture reads and writes the compressed databases that stand for a stored format.
package dbfixture

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/internal/testkit/pgtest"
)

// Write refuses to replace a fixture: if a build cannot read one, that build is wrong.
func Write(t *testing.T, data []byte, path string) {
	t.Helper()
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	must(t, err)
	packed := gzip.NewWriter(file)
	_, err = packed.Write(data)
	must(t, errors.Join(err, packed.Close(), file.Close()))
}

// Read returns a fixture's contents.
func Read(t *testing.T, path string) []byte {
	t.Helper()
	packed, err := os.ReadFile(path)
	must(t, err)
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	must(t, err)
	data, err := io.ReadAll(reader)
	must(t, err)
	return data
}

// Copy returns the path of a new file with a fixture's contents.
func Copy(t *testing.T, path string) string {
	t.Helper()
	copied := filepath.Join(t.TempDir(), "db")
	must(t, os.WriteFile(copied, Read(t, path), 0o600))
	return copied
}

// Restore returns the URL of a new schema with what pg_dump --inserts gave for the schema named dumped.
func Restore(t *testing.T, path, dumped string) string {
	t.Helper()
	url := pgtest.URL(t)
	_, schema, _ := strings.Cut(url, "schema=")
	pgtest.Exec(t, strings.ReplaceAll(string(Read(t, path)), dumped, schema))
	return url
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
