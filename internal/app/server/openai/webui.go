package openai

import (
	"net/http"
	"strings"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/app/server/web"
	"github.com/graphrun/graphrun/internal/service"
	"github.com/graphrun/graphrun/internal/service/queue"
)

// Open WebUI names the user in the first of these. It sends the second only if its connection is set to.
const (
	webUIUser = "X-OpenWebUI-User-Id"
	webUITask = "X-OpenWebUI-Task"
)

// answerWebUITask answers Open WebUI's requests for a chat's title, tags and the like. They quote the
// conversation, so a flow that took one for a message would learn from it, and might act on it again.
func answerWebUITask(r *web.Request, b *chatBody) (answer string, isTask bool) {
	if len(b.messages) == 0 {
		return "", false
	}
	last, _ := value.ToMessage(b.messages[len(b.messages)-1])
	task, history, quotes := strings.Cut(last.Content, "<chat_history>")
	if r.Header.Get(webUITask) == "" && (!quotes || !strings.HasPrefix(strings.TrimSpace(task), "### Task:")) {
		return "", false
	}
	// Open WebUI has a default for whatever is left out.
	wanted := object{}
	for key, v := range (object{"title": titleOf(history), "tags": []any{}, "follow_ups": []any{}, "queries": []any{}}) {
		if strings.Contains(task, `"`+key+`"`) && v != "" {
			wanted[key] = v
		}
	}
	return value.JSON(wanted), true
}

// titleOf returns how the user began.
func titleOf(history string) string {
	const longest = 50
	_, said, _ := strings.Cut(history, "USER:")
	first, _, _ := strings.Cut(strings.TrimSpace(said), "\n")
	if title := []rune(first); len(title) > longest {
		return string(title[:longest-1]) + "…"
	}
	return first
}

// writeAnswer sends a completion that no run made.
func writeAnswer(r *web.Request, b *chatBody, answer string) {
	run := queue.Record{ID: service.NewThreadID(), Flow: b.model, CreatedAt: time.Now()}
	if !b.stream {
		web.WriteJSON(r.Writer, http.StatusOK, wholeCompletion(run, &engine.Result{Reply: answer}))
		return
	}
	stream := web.OpenStream(r.Writer)
	stream.Send("", "", completionOf(run, "chat.completion.chunk", object{"index": 0, "delta": object{"role": value.RoleAssistant, "content": answer}, "finish_reason": "stop"}))
	stream.Write("data: [DONE]\n\n")
}
