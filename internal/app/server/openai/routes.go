// Package openai serves flows as the models of OpenAI's chat completions API.
package openai

import (
	"net/http"

	"github.com/graphrun/graphrun/internal/app/server/web"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/service/catalog"
)

type object = map[string]any

// Routes returns the endpoints by their patterns.
func Routes() map[string]web.Endpoint {
	return map[string]web.Endpoint{
		"GET /v1/models":             listModels,
		"GET /v1/models/{assistant}": web.AboutFlow(modelOf),
		"POST /v1/chat/completions":  completeChat,
	}
}

func modelOf(flow *catalog.Flow) object {
	return object{"id": flow.Graph.Name, "object": "model", "created": flow.LoadedAt.Unix(), "owned_by": "graphrun"}
}

func listModels(r *web.Request) (any, error) {
	return object{"object": "list", "data": lists.Map(r.Flows().Served(), modelOf)}, nil
}

func openAIError(kind, text string) object {
	return object{"error": object{"message": text, "type": kind, "param": nil, "code": nil}}
}

// WriteError answers with an error in the form that OpenAI clients read.
func WriteError(w http.ResponseWriter, status int, text string) {
	kind := "invalid_request_error"
	switch {
	case status == http.StatusUnprocessableEntity:
		status = http.StatusBadRequest
	case status == http.StatusTooManyRequests:
		kind = "rate_limit_error"
	case status >= http.StatusInternalServerError:
		kind = "server_error"
	}
	// Clients repeat these on their own, which would add the message twice.
	if status == http.StatusConflict || status == http.StatusInternalServerError {
		w.Header().Set("X-Should-Retry", "false")
	}
	web.WriteJSON(w, status, openAIError(kind, text))
}
