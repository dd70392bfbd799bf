package langgraph

import (
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/app/server/messages"
	"github.com/graphrun/graphrun/internal/app/server/web"
	"github.com/graphrun/graphrun/internal/connect/toolcall"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/service/queue"
)

const interruptKey = "__interrupt__"

// interruptOf gives an approval the form that LangChain's approval cards read.
func interruptOf(q engine.Question) object {
	interrupt := object{"id": q.ID, "node": q.Node, "value": q.Text}
	if q.Uncertain {
		interrupt["uncertain"] = true
	}
	if q.By != "" {
		interrupt["by"] = q.By
	}
	if q.Tool != "" {
		decisions := []string{"approve", "edit", "reject"}
		if q.By == engine.ByUser { // an end user may not edit a call
			decisions = []string{"approve", "reject"}
		}
		interrupt["value"] = object{
			"action_requests": []object{{"name": q.Tool, "args": q.Args, "description": q.Text}},
			"review_configs":  []object{{"action_name": q.Tool, "allowed_decisions": decisions}},
		}
	}
	return interrupt
}

// tasksOf returns the nodes that come next, each with its questions or its failure.
func tasksOf(r *engine.Result) []object {
	return lists.Map(r.Next, func(node string) object {
		own := slices.DeleteFunc(slices.Clone(r.Questions), func(q engine.Question) bool {
			return q.Node != node && !strings.HasPrefix(q.Node, node+"/")
		})
		task := object{
			"id": r.Checkpoint + ":" + node, "name": node, "interrupts": lists.Map(own, interruptOf),
			"error": nil, "checkpoint": nil, "state": nil, "result": nil,
		}
		if r.Failure != nil && (r.Failure.Node == node || r.Failure.Node == "") {
			task["error"] = r.Failure.Error()
		}
		return task
	})
}

// answersOf reads command.resume. Each answer is tied to one of the open
// questions now, so that a repeated request cannot answer a later one. At an
// earlier checkpoint the questions are not known until they are asked anew.
func answersOf(request *queue.Request, resume any, open []engine.Question, earlier bool) (map[string]string, error) {
	byID, isObject := resume.(object)
	if !isObject || len(byID) == 0 || slices.ContainsFunc(slices.Collect(maps.Keys(byID)), notQuestionID) {
		if earlier {
			open = []engine.Question{{}}
		}
		return answersInOrder(request, resume, open)
	}
	answers := map[string]string{}
	for id, given := range byID {
		at := slices.IndexFunc(open, func(q engine.Question) bool { return q.ID == id })
		if at < 0 {
			return nil, web.Errorf(http.StatusConflict, "command.resume: question %s is not open", id)
		}
		answer, err := answersInOrder(request, given, open[at:at+1])
		if err != nil {
			return nil, err
		}
		answers[id] = answer[id]
	}
	return answers, nil
}

// checkSeen refuses input from a client that shows other questions than are
// open, since its message would answer one that nobody has read.
func checkSeen(r *web.Request, thread engine.Thread, seen []string) error {
	if seen == nil {
		return nil
	}
	head := &engine.Result{}
	if thread.Status == engine.Waiting {
		var err error
		if head, err = r.Threads.Show(r.Context(), thread.ID, ""); err != nil {
			return err
		}
	}
	open := lists.Map(head.Questions, func(q engine.Question) string { return q.ID })
	if !slices.Equal(slices.Sorted(slices.Values(open)), slices.Sorted(slices.Values(seen))) {
		return web.Errorf(http.StatusConflict, "the thread has moved on, and its open questions are not those that were shown; nothing was sent")
	}
	return nil
}

func notQuestionID(key string) bool {
	raw, err := hex.DecodeString(key)
	return err != nil || len(raw) != 16
}

// answersInOrder adds any files among the answers to the request.
func answersInOrder(request *queue.Request, given any, open []engine.Question) (map[string]string, error) {
	given, files, err := messages.ReadAnswer(given, &request.Uploads)
	if err != nil {
		return nil, web.Invalidf("command.resume: %v", err)
	}
	request.Attach = append(request.Attach, files...)
	texts, err := answerTexts(given, open)
	switch {
	case err != nil:
		return nil, err
	case len(open) == 0:
		return nil, web.Errorf(http.StatusConflict, "command.resume: the thread is not waiting for an answer from you")
	case len(texts) != len(open):
		return nil, web.Invalidf("command.resume: got %d answers for %d questions; key each by its question's id: %s",
			len(texts), len(open), strings.Join(lists.Map(open, func(q engine.Question) string { return q.ID }), ", "))
	}
	answers := map[string]string{}
	for i, q := range open {
		answers[q.ID] = texts[i]
	}
	return answers, nil
}

func answerTexts(given any, open []engine.Question) ([]string, error) {
	entries, _ := given.(object)
	decisions, isReview := entries["decisions"].([]any)
	if !isReview {
		if _, isList := given.([]any); (isList || entries != nil) && len(open) == 1 && open[0].Tool != "" { // as text it would refuse the call
			return nil, web.Invalidf(`command.resume: answer an approval with text, or with {"decisions": [{"type": "approve"}]}; the other types are edit and reject`)
		}
		return []string{value.Text(given)}, nil
	}
	texts := make([]string, len(decisions))
	for i, element := range decisions {
		switch decision, _ := element.(object); decision["type"] {
		case "approve":
			texts[i] = "yes"
		case "reject":
			texts[i] = "no"
			if reason := value.Text(decision["message"]); reason != "" {
				texts[i] += ": " + reason
			}
		case "edit":
			var err error
			if texts[i], err = editText(decision, open[min(i, len(open)):]); err != nil {
				return nil, web.Invalidf("command.resume.decisions[%d]: %v", i, err)
			}
		default:
			return nil, web.Invalidf("command.resume.decisions[%d].type is approve, edit or reject, not %s", i, value.JSON(decision["type"]))
		}
	}
	return texts, nil
}

// editText turns a decision into the answer to the first of the questions, if that is known.
func editText(decision object, open []engine.Question) (string, error) {
	action, _ := decision["edited_action"].(object)
	args, given := action["args"].(object)
	switch name := value.Text(action["name"]); {
	case !given:
		return "", errors.New("an edit needs edited_action: {name, args}")
	case len(open) == 0 || open[0].ID == "":
	case open[0].Tool == "":
		return "", errors.New("the question is not an approval, so there is no call to edit")
	case name != "" && name != open[0].Tool:
		return "", fmt.Errorf("an edit can change the arguments of %s, but cannot call %s in its place", open[0].Tool, name)
	}
	args = maps.Clone(args)
	args[toolcall.WholeArgs] = true
	return "edit: " + value.JSON(args), nil
}
