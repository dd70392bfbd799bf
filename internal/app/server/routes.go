package server

import (
	"cmp"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/graphrun/graphrun/internal/app/server/langgraph"
	"github.com/graphrun/graphrun/internal/app/server/openai"
	"github.com/graphrun/graphrun/internal/app/server/studio"
	"github.com/graphrun/graphrun/internal/app/server/web"
)

// publicRoutes need no key.
func (s *server) publicRoutes() map[string]web.Endpoint {
	return map[string]web.Endpoint{
		"GET /ok":           s.health,
		"GET /ready":        s.readiness,
		"GET /openapi.json": s.openAPI,
	}
}

// userRoutes are for end users too. The service limits what those see and do through them.
func (s *server) userRoutes() map[string]web.Endpoint {
	routes := map[string]web.Endpoint{"GET /info": s.info}
	maps.Copy(routes, langgraph.Routes())
	maps.Copy(routes, openai.Routes())
	maps.Copy(routes, s.mcp.Routes())
	return routes
}

func (s *server) operatorRoutes() map[string]web.Endpoint {
	routes := map[string]web.Endpoint{"GET /metrics": s.showMetrics}
	maps.Copy(routes, langgraph.OperatorRoutes())
	maps.Copy(routes, studio.Routes())
	return routes
}

func (s *server) handler() http.Handler {
	mux := http.NewServeMux()
	for pattern, e := range s.publicRoutes() {
		mux.Handle(pattern, s.answer(e))
	}
	for pattern, e := range s.userRoutes() {
		mux.Handle(pattern, s.answer(s.signIn(e, true)))
	}
	for pattern, e := range s.operatorRoutes() {
		mux.Handle(pattern, s.answer(s.signIn(e, false)))
	}
	page := s.answer(func(r *web.Request) (any, error) {
		studio.Serve(r.Writer, r.Request)
		return nil, nil
	})
	mux.Handle("GET /{$}", page)
	mux.Handle("GET /studio/", page)
	mux.Handle("/", s.answer(func(r *web.Request) (any, error) { return nil, unsupported(mux, r.Request) }))
	return s.guard(mux)
}

func unsupported(mux *http.ServeMux, r *http.Request) error {
	others := slices.DeleteFunc([]string{"GET", "POST", "PUT", "PATCH", "DELETE"}, func(method string) bool {
		_, pattern := mux.Handler(&http.Request{Method: method, URL: r.URL})
		return pattern == "/"
	})
	if len(others) > 0 {
		return web.Errorf(http.StatusMethodNotAllowed, "%s %s is not supported; that path takes %s", r.Method, r.URL.Path, strings.Join(others, ", "))
	}
	return web.Errorf(http.StatusNotFound, "%s %s is not supported; /openapi.json lists what is", r.Method, r.URL.Path)
}

// answer makes a handler of an endpoint, and logs and counts its requests.
func (s *server) answer(e web.Endpoint) http.Handler {
	return http.HandlerFunc(func(raw http.ResponseWriter, request *http.Request) {
		w, began := &response{ResponseWriter: raw}, time.Now()
		r := &web.Request{Request: request, Writer: w, Limits: s.BodyLimits, Log: s.Log, WriteError: web.WriteError}
		if strings.HasPrefix(r.URL.Path, "/v1/") {
			r.WriteError = openai.WriteError
		}
		defer func() {
			if cause := recover(); cause != nil {
				r.Fail(web.Errorf(http.StatusInternalServerError, "internal error: %v", cause))
			}
			s.requestEnded(request, w.status, time.Since(began))
		}()
		r.Body = s.limited(raw, request)
		switch result, err := e(r); {
		case err != nil:
			r.Fail(err)
		case result != nil:
			web.WriteJSON(w, http.StatusOK, result)
		case w.status == 0:
			w.WriteHeader(http.StatusNoContent)
		}
	})
}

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
	limit := max(s.MaxBody, s.MaxBody+s.MaxUpload) // the sum may overflow
	body := limitedBody{ReadCloser: http.MaxBytesReader(w, r.Body, limit), control: http.NewResponseController(w)}
	if r.ContentLength > limit {
		body.tooLarge = &http.MaxBytesError{Limit: limit}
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
