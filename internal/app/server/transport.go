package server

import (
	"cmp"
	"io"
	"net/http"
	"time"
)

// clientTimeout is how long a client may take to send a request, or to take one write.
const clientTimeout = 30 * time.Second

// A response remembers its status, and gives up on a client that does not read.
type response struct {
	http.ResponseWriter
	status int
}

func (w *response) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *response) WriteHeader(status int) {
	w.status = cmp.Or(w.status, status)
	w.ResponseWriter.WriteHeader(status)
}

func (w *response) Write(p []byte) (int, error) {
	w.status = cmp.Or(w.status, http.StatusOK)
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(clientTimeout))
	return w.ResponseWriter.Write(p)
}

// A limitedBody must arrive in good time, and within a size.
type limitedBody struct {
	io.ReadCloser
	tooLarge error // if Content-Length already shows it
	control  *http.ResponseController
}

func (s *server) limited(w http.ResponseWriter, r *http.Request) io.ReadCloser {
	if r.Body == http.NoBody {
		return r.Body
	}
	body := limitedBody{ReadCloser: http.MaxBytesReader(w, r.Body, s.MaxBody), control: http.NewResponseController(w)}
	if r.ContentLength > s.MaxBody {
		body.tooLarge = &http.MaxBytesError{Limit: s.MaxBody}
	}
	_ = body.control.SetReadDeadline(time.Now().Add(clientTimeout))
	return body
}

func (b limitedBody) Read(p []byte) (int, error) {
	if b.tooLarge != nil {
		return 0, b.tooLarge
	}
	n, err := b.ReadCloser.Read(p)
	if err == io.EOF {
		_ = b.control.SetReadDeadline(time.Time{}) // else it would end a long response
	}
	return n, err
}
