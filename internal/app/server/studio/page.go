// Package studio is the web page that graphrun serve offers at its root, and the
// routes that only it needs. The page is a client of the HTTP API like any
// other, and holds no data itself.
package studio

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"path"
	"strings"
	"time"
)

//go:embed static
var files embed.FS

const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// Serve answers with the page at /, and with its files under /studio/.
func Serve(w http.ResponseWriter, r *http.Request) {
	name := strings.TrimPrefix(r.URL.Path, "/studio")
	if r.URL.Path == "/" {
		name = "/index.html"
	}
	if name == "/" { // a likely guess at the page's address
		w.Header().Set("Location", "../")
		w.WriteHeader(http.StatusFound)
		return
	}
	content, err := files.ReadFile("static" + name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	header := w.Header()
	header.Set("Content-Type", contentTypes[path.Ext(name)])
	header.Set("Content-Security-Policy", policy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cache-Control", "no-cache")
	header.Set("ETag", fmt.Sprintf(`"%.8x"`, sha256.Sum256(content)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}

// contentTypes is used in place of package mime, which believes the Windows registry:
// some installers set .js to text/plain there, and browsers then refuse modules.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".svg":  "image/svg+xml",
}
