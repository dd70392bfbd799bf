package server

import (
	"io"
	"net/http"
)

// showPage answers / and all beneath /studio/. It needs no key.
func showPage(*http.Request) (any, error) {
	return reply(func(w http.ResponseWriter) {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		_, _ = io.WriteString(w, "graphrun is serving; /openapi.json describes its routes.\n")
	}), nil
}
