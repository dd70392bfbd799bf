package studio

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/app/report"
	"github.com/graphrun/graphrun/internal/app/server/web"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/search/memory"
)

// A listedThread has the engine's status. The protocol's cannot tell a cancelled run from one that is done.
type listedThread struct {
	report.Thread
	Gist string `json:"gist"`
}

func listThreads(r *web.Request) (any, error) {
	query := r.URL.Query()
	status, user := engine.Status(query.Get("status")), strings.ToLower(query.Get("user"))
	p, err := r.QueryPage(50)
	if err = cmp.Or(err, web.OneOf("status", status, engine.Done, engine.Running, engine.Waiting, engine.Paused, engine.Failed, engine.Cancelled, engine.Unfinished)); err != nil {
		return nil, err
	}
	busy, err := r.Runs.Busy(r.Context(), "")
	if err != nil {
		return nil, err
	}
	filters := []engine.Filter{{Flow: query.Get("flow"), Status: status}}
	if status == engine.Running && len(busy) > 0 { // a queued run has yet to change its thread
		filters = append(filters, engine.Filter{Flow: query.Get("flow"), IDs: slices.Collect(maps.Keys(busy))})
	}
	var found []engine.Thread
	for t, err := range r.Threads.ListAny(r.Context(), filters...) {
		if err != nil && t.ID == "" {
			return nil, err
		}
		if len(found) >= p.End() {
			break
		}
		if busy[t.ID] && t.Status != engine.Unfinished { // a dead server's run stays queued until another can take it
			t.Status = engine.Running
		}
		if err != nil {
			r.Log.Warn("a search passed over a thread", "thread", t.ID, "error", err)
		} else if (status == "" || t.Status == status) && strings.Contains(strings.ToLower(t.User), user) {
			found = append(found, t)
		}
	}
	return lists.Map(web.Cut(found, p), func(t engine.Thread) listedThread {
		return listedThread{report.OfThread(t), memory.Clip(gistOf(r, t.ID), 200)}
	}), nil
}

// gistOf returns a thread's first message, or else its latest input, or else the texts in its
// state. It is empty for a thread that cannot be read, which must not hide the others.
func gistOf(r *web.Request, thread string) string {
	head, err := r.Threads.Show(r.Context(), thread, "")
	if err != nil || head.Checkpoint == "" {
		return ""
	}
	var texts []string
	for _, name := range slices.Sorted(maps.Keys(head.State)) {
		messages, _ := head.State[name].([]value.Message)
		if at := slices.IndexFunc(messages, func(m value.Message) bool { return m.Role == value.RoleUser }); at >= 0 {
			return messages[at].Content
		}
		if text, _ := head.State[name].(string); text != "" {
			texts = append(texts, text)
		}
	}
	line, _ := lineBackToInput(r, thread, head.Checkpoint, 32)
	if at := slices.IndexFunc(line, isInput); at >= 0 && line[at].Input() != "" {
		return line[at].Input()
	}
	return strings.Join(texts, " · ")
}
