// Package report holds the JSON forms of results, which scripts depend on.
package report

import (
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/lists"
)

// A Result is what run, resume and threads show print.
type Result struct {
	Thread     string         `json:"thread"`
	User       string         `json:"user"`
	Run        string         `json:"run"`
	Status     engine.Status  `json:"status"`
	Checkpoint string         `json:"checkpoint"`
	Reply      string         `json:"reply"`
	Path       []string       `json:"path"`
	State      map[string]any `json:"state,omitzero"`
	Questions  []Question     `json:"questions"`
	Usage      Usage          `json:"usage"`
	Error      *string        `json:"error"`
	Unanswered []string       `json:"unanswered_calls,omitempty"`
}

// A Question is one that a run waits on.
type Question struct {
	ID       string `json:"id"`
	Node     string `json:"node"`
	Question string `json:"question"`
}

// Usage counts model calls and their tokens.
type Usage struct {
	Calls        int `json:"calls"`
	InputTokens  int `json:"input_tokens"`
	OutputTokens int `json:"output_tokens"`
	TotalTokens  int `json:"total_tokens"`
}

// A Thread is one line of threads list.
type Thread struct {
	Thread     string        `json:"thread"`
	Flow       string        `json:"flow"`
	User       string        `json:"user"`
	Status     engine.Status `json:"status"`
	Checkpoint string        `json:"checkpoint"`
	Usage      Usage         `json:"usage"`
	CreatedAt  time.Time     `json:"created_at"`
	UpdatedAt  time.Time     `json:"updated_at"`
}

// OfResult returns the JSON form of r.
func OfResult(r *engine.Result) Result {
	out := Result{
		Thread: r.Thread, User: r.User, Run: r.Run, Status: r.Status, Checkpoint: r.Checkpoint, Reply: r.Reply,
		Path: append([]string{}, r.Path...), State: r.State, Questions: lists.Map(r.Questions, OfQuestion), Usage: OfUsage(r.Usage),
		Unanswered: r.Unanswered,
	}
	if r.Failure != nil {
		out.Error = new(r.Failure.Error())
	}
	return out
}

// OfQuestion returns the JSON form of q.
func OfQuestion(q engine.Question) Question { return Question{q.ID, q.Node, q.Text} }

// OfUsage returns the JSON form of u.
func OfUsage(u engine.Usage) Usage {
	return Usage{u.Calls, u.InputTokens, u.OutputTokens, u.InputTokens + u.OutputTokens}
}

// OfThread returns the JSON form of t.
func OfThread(t engine.Thread) Thread {
	return Thread{t.ID, t.Flow, t.User, t.Status, t.Head, OfUsage(t.Usage), t.CreatedAt, t.UpdatedAt}
}

func optional[T comparable](v, none T) *T {
	if v == none {
		return nil
	}
	return &v
}
