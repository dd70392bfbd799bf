//go:build unix

package crash

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/internal/app/report"
	"github.com/graphrun/graphrun/internal/testkit/filetest"
)

// picture returns a PNG that no other name has.
func picture(name string) []byte { return append(filetest.Picture(20_000), name...) }

// A scanner is a tool's server that answers with a picture. It notes the idempotency keys of each path.
type scanner struct {
	*httptest.Server
	keyLog
}

func startScanner(t *testing.T) *scanner {
	s := &scanner{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.note(r.URL.Path, r)
		_, _ = w.Write(picture(r.URL.Path)) // the caller may have been killed
	}))
	t.Cleanup(s.Close)
	return s
}

// savePicture returns the path of a picture to attach.
func (s *deployment) savePicture(name string) string {
	path := filepath.Join(s.TempDir(), "photo.png")
	s.must(os.WriteFile(path, picture(name), 0o600))
	return path
}

// filesOf returns the ids of the files in a thread's messages, and wants each to have its bytes.
func (s *deployment) filesOf(thread report.Result) (ids []string) {
	messages, _ := thread.State["messages"].([]any)
	for _, m := range messages {
		files, _ := m.(map[string]any)["files"].([]any)
		for _, file := range files {
			id := file.(map[string]any)["id"].(string)
			if sum := sha256.Sum256(s.exits(0, "threads", "file", thread.Thread, id).stdout.Bytes()); fmt.Sprintf("%x", sum) != id {
				s.Errorf("the file %s has the bytes of %x", id, sum)
			}
			ids = append(ids, id)
		}
	}
	return ids
}

// wantNothingLeftOf deletes a database's only thread. No file may stay, not even one that a killed process had stored.
func (s *deployment) wantNothingLeftOf(thread string) {
	s.exits(0, "threads", "delete", thread)
	if dump := s.exits(0, "db", "export").stdout.String(); strings.Count(dump, "\n") > 2 { // its first and last lines
		s.Errorf("after its thread was deleted, the database has:\n%.2000s", dump)
	}
}
