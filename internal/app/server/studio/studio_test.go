package studio_test

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/internal/app/server/studio"
)

func get(address, etag string) *httptest.ResponseRecorder {
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, address, nil)
	r.Header.Set("If-None-Match", etag)
	studio.Serve(w, r)
	return w
}

func TestThePageReachesEveryFileAndNothingElse(t *testing.T) {
	reference := regexp.MustCompile(`(?m)(?:href=|src=|^import .* from )"([^"]+)"`)
	types := map[string]string{"": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
	reached := map[string]bool{}
	var visit func(address string)
	visit = func(address string) {
		if reached[address] {
			return
		}
		reached[address] = true
		w := get(address, "")
		if got := w.Header().Get("Content-Type"); w.Code != http.StatusOK || !strings.HasPrefix(got, types[path.Ext(address)]) {
			t.Errorf("%s: status %d, type %s", address, w.Code, got)
		}
		if policy := w.Header().Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none';") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s: the policy is %q", address, policy)
		}
		for _, match := range reference.FindAllStringSubmatch(w.Body.String(), -1) {
			visit(path.Join(path.Dir(address), match[1]))
		}
	}
	visit("/")

	err := fs.WalkDir(os.DirFS("static"), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && name != "index.html" && !reached["/studio/"+name] {
			t.Errorf("%s is embedded, but nothing loads it", name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestAnUnchangedFileIsNotSentAgain(t *testing.T) {
	etag := get("/studio/js/main.js", "").Header().Get("ETag")
	if same, other := get("/studio/js/main.js", etag), get("/studio/js/api.js", etag); same.Code != http.StatusNotModified || other.Code != http.StatusOK {
		t.Errorf("with the tag of main.js, it got %d and another file %d", same.Code, other.Code)
	}
}

func TestOnlyFilesAreServed(t *testing.T) {
	for _, address := range []string{"/studio/js", "/studio/none.js", "/studio/../studio.go"} {
		if w := get(address, ""); w.Code != http.StatusNotFound {
			t.Errorf("%s: status %d", address, w.Code)
		}
	}
	if to := get("/studio/", "").Header().Get("Location"); to != "../" {
		t.Errorf("/studio/ leads to %q, not to the page", to)
	}
}
