package server

import (
	"net/http"
	"slices"
	"strings"
	"time"
)

// An endpoint returns what is sent as JSON, nil for 204, or a reply.
type endpoint func(r *http.Request) (any, error)

// A reply writes a response that is more than JSON.
type reply func(w http.ResponseWriter)

// publicRoutes need no key.
func (s *server) publicRoutes() map[string]endpoint {
	return map[string]endpoint{
		"GET /ok":           s.health,
		"GET /ready":        s.readiness,
		"GET /openapi.json": s.openAPI,
	}
}

func (s *server) routes() map[string]endpoint {
	return map[string]endpoint{
		"GET /info":    s.info,
		"GET /metrics": s.showMetrics,
		"GET /flows":   s.listFlows,
		"GET /users":   s.listUsers,

		"POST /assistants/search":               s.searchAssistants,
		"POST /assistants/count":                s.countAssistants,
		"GET /assistants/{assistant}":           s.aboutFlow(assistantOf),
		"GET /assistants/{assistant}/graph":     s.aboutFlow(graphOf),
		"GET /assistants/{assistant}/schemas":   s.aboutFlow(schemasOf),
		"GET /assistants/{assistant}/graph.svg": s.drawFlow,

		"POST /threads":                            s.createThread,
		"POST /threads/search":                     s.searchThreads,
		"POST /threads/count":                      s.countThreads,
		"GET /threads/{thread}":                    s.getThread,
		"PATCH /threads/{thread}":                  s.annotateThread,
		"DELETE /threads/{thread}":                 s.deleteThread,
		"POST /threads/{thread}/copy":              s.copyThread,
		"GET /threads/{thread}/state":              s.getState,
		"GET /threads/{thread}/state/{checkpoint}": s.getState,
		"POST /threads/{thread}/state/checkpoint":  s.getStateAt,
		"POST /threads/{thread}/state":             s.updateState,
		"POST /threads/{thread}/history":           s.history,
		"GET /threads/{thread}/timeline":           s.timeline,
		"GET /threads/{thread}/graph.svg":          s.drawThread,

		"POST /runs":                               s.createRun,
		"POST /runs/wait":                          s.waitRun,
		"POST /runs/stream":                        s.streamRun,
		"POST /threads/{thread}/runs":              s.createRun,
		"POST /threads/{thread}/runs/wait":         s.waitRun,
		"POST /threads/{thread}/runs/stream":       s.streamRun,
		"GET /threads/{thread}/runs":               s.listRuns,
		"GET /threads/{thread}/runs/{run}":         s.getRun,
		"DELETE /threads/{thread}/runs/{run}":      s.deleteRun,
		"GET /threads/{thread}/runs/{run}/join":    s.joinRun,
		"GET /threads/{thread}/runs/{run}/stream":  s.joinStream,
		"POST /threads/{thread}/runs/{run}/cancel": s.cancelRun,

		"PUT /store/items":         s.putItem,
		"PATCH /store/items":       s.editItem,
		"GET /store/items":         s.getItem,
		"DELETE /store/items":      s.deleteItem,
		"POST /store/items/search": s.searchItems,
		"POST /store/namespaces":   s.listNamespaces,

		"GET /v1/models":             s.listModels,
		"GET /v1/models/{assistant}": s.aboutFlow(modelOf),
		"POST /v1/chat/completions":  s.completeChat,
	}
}

func (s *server) handler() http.Handler {
	mux := http.NewServeMux()
	for pattern, e := range s.publicRoutes() {
		mux.Handle(pattern, s.answer(e))
	}
	for pattern, e := range s.routes() {
		mux.Handle(pattern, s.answer(s.keyed(e)))
	}
	page := s.answer(showPage)
	mux.Handle("GET /{$}", page)
	mux.Handle("GET /studio/", page)
	mux.Handle("/", s.answer(func(r *http.Request) (any, error) { return nil, unsupported(mux, r) }))
	return s.guard(mux)
}

func unsupported(mux *http.ServeMux, r *http.Request) error {
	others := slices.DeleteFunc([]string{"GET", "POST", "PUT", "PATCH", "DELETE"}, func(method string) bool {
		_, pattern := mux.Handler(&http.Request{Method: method, URL: r.URL})
		return pattern == "/"
	})
	if len(others) > 0 {
		return problemf(http.StatusMethodNotAllowed, "%s %s is not supported; that path takes %s", r.Method, r.URL.Path, strings.Join(others, ", "))
	}
	return problemf(http.StatusNotFound, "%s %s is not supported; /openapi.json lists what is", r.Method, r.URL.Path)
}

// answer makes a handler of an endpoint, and logs and counts its requests.
func (s *server) answer(e endpoint) http.Handler {
	return http.HandlerFunc(func(raw http.ResponseWriter, r *http.Request) {
		w, began := &response{ResponseWriter: raw}, time.Now()
		defer func() {
			if cause := recover(); cause != nil {
				s.fail(w, r, problemf(http.StatusInternalServerError, "internal error: %v", cause))
			}
			s.requestEnded(r, w.status, time.Since(began))
		}()
		r.Body = s.limited(raw, r)
		result, err := e(r)
		switch write, isReply := result.(reply); {
		case err != nil:
			s.fail(w, r, err)
		case isReply:
			write(w)
		case result == nil:
			w.WriteHeader(http.StatusNoContent)
		default:
			writeJSON(w, http.StatusOK, result)
		}
	})
}
