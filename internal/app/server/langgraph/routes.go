// Package langgraph serves the LangGraph protocol: assistants, threads, runs and the store.
package langgraph

import "github.com/graphrun/graphrun/internal/app/server/web"

type object = map[string]any

// OperatorRoutes returns the endpoints that are not for end users. A graph shows a
// flow's conditions, and a copy of a thread could repeat its effects.
func OperatorRoutes() map[string]web.Endpoint {
	return map[string]web.Endpoint{
		"GET /assistants/{assistant}/graph": web.AboutFlow(graphOf),
		"POST /threads/{thread}/copy":       copyThread,
	}
}

// Routes returns the other endpoints by their patterns.
func Routes() map[string]web.Endpoint {
	return map[string]web.Endpoint{
		"POST /assistants/search":             searchAssistants,
		"POST /assistants/count":              countAssistants,
		"GET /assistants/{assistant}":         web.AboutFlow(assistantOf),
		"GET /assistants/{assistant}/schemas": getSchemas,

		"POST /threads":                            createThread,
		"POST /threads/search":                     searchThreads,
		"POST /threads/count":                      countThreads,
		"GET /threads/{thread}":                    getThread,
		"PATCH /threads/{thread}":                  annotateThread,
		"DELETE /threads/{thread}":                 deleteThread,
		"GET /threads/{thread}/files/{file}":       getFile,
		"GET /threads/{thread}/state":              getState,
		"GET /threads/{thread}/state/{checkpoint}": getState,
		"POST /threads/{thread}/state/checkpoint":  getStateAt,
		"POST /threads/{thread}/state":             updateState,
		"POST /threads/{thread}/history":           history,

		"POST /runs":                               createRun,
		"POST /runs/wait":                          waitRun,
		"POST /runs/stream":                        streamRun,
		"POST /threads/{thread}/runs":              createRun,
		"POST /threads/{thread}/runs/wait":         waitRun,
		"POST /threads/{thread}/runs/stream":       streamRun,
		"GET /threads/{thread}/runs":               listRuns,
		"GET /threads/{thread}/runs/{run}":         getRun,
		"DELETE /threads/{thread}/runs/{run}":      deleteRun,
		"GET /threads/{thread}/runs/{run}/join":    joinRun,
		"GET /threads/{thread}/runs/{run}/stream":  joinStream,
		"POST /threads/{thread}/runs/{run}/cancel": cancelRun,

		"PUT /store/items":         putItem,
		"PATCH /store/items":       editItem,
		"GET /store/items":         getItem,
		"DELETE /store/items":      deleteItem,
		"POST /store/items/search": searchItems,
		"POST /store/namespaces":   listNamespaces,
	}
}
