package mcp

import (
	"encoding/json"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lists"
)

// A report is a result's structured content. outputType describes it.
type report struct {
	Reply     *string       `json:"reply,omitzero"` // left out of the text that follows the reply
	Thread    string        `json:"thread"`
	Status    engine.Status `json:"status"`
	Questions []question    `json:"questions,omitempty"`
	State     object        `json:"state,omitempty"`
	Error     string        `json:"error,omitzero"`
	Note      string        `json:"note,omitzero"`
}

type question struct {
	ID          string          `json:"id"`
	Question    string          `json:"question"`
	NeedsPerson bool            `json:"needs_person"`
	Schema      json.RawMessage `json:"schema,omitzero"`
	HowToAnswer string          `json:"how_to_answer"`
}

// result reports any failure as the tool's, so that the model reads it.
func (c *call) result(err error) *sdk.CallToolResult {
	result := &sdk.CallToolResult{IsError: err != nil}
	if c.head == nil { // there is no thread to go on with
		result.Content = []sdk.Content{&sdk.TextContent{Text: c.textOfError(err)}}
		return result
	}
	r := report{Thread: c.Thread, Status: c.head.Status, Questions: lists.Map(c.head.Questions, c.questionOf), Note: strings.Join(append(c.Notes, c.statusNote()...), " ")}
	if err != nil {
		r.Error = c.textOfError(err)
	}
	reply := joinParagraphs(slices.Concat(c.Said, lists.Map(r.Questions, func(q question) string { return q.Question }))...)
	if c.lastSaid == "" && r.Status == engine.Done && err == nil {
		r.State = c.state()
	}
	// Many clients show the model only the text, so that has everything too.
	if reply != "" {
		result.Content = append(result.Content, &sdk.TextContent{Text: reply})
	}
	result.Content = append(result.Content, &sdk.TextContent{Text: value.JSON(r)})
	r.Reply = &reply
	result.StructuredContent = r
	return result
}

func (c *call) statusNote() []string {
	switch {
	case c.mayRetry(c.head):
		return []string{"Finished work is saved. To try again from there, call with this thread and no message."}
	case c.head.Status == engine.Paused, c.head.Status == engine.Waiting && len(c.head.Questions) == 0:
		return []string{"The thread waits for the operator. For the result, call again later with this thread and no message."}
	case c.head.Status == engine.Running:
		return []string{"For the result, call again later with this thread and no message."}
	case len(c.head.Unanswered) > 0:
		return []string{"The run ended while its model was still calling tools, so the reply may be incomplete."}
	default:
		return nil
	}
}

// state leaves out a value that does not fit the schema, as one that an earlier version of the flow stored may not.
func (c *call) state() object {
	state := object{}
	for _, f := range c.stateType(c.flow.Graph).Fields {
		stored, isStored := c.head.State[f.Name]
		plain, _ := value.ParseJSON(value.JSON(stored)) // records become objects
		if v, err := f.Type.Coerce(plain); isStored && err == nil {
			state[f.Name] = v
		}
	}
	return state
}

func (c *call) questionOf(q engine.Question) question {
	shown := question{ID: q.ID, Question: q.Text, NeedsPerson: q.NeedsPerson()}
	if shown.NeedsPerson {
		shown.HowToAnswer = "Only a person can decide this, and no message answers it. Tell them: " + c.howToDecide(q) +
			" Afterwards, call with this thread and no message."
		if c.canElicit() {
			shown.HowToAnswer += " If they have not decided by then, that shows them the form again."
		}
		return shown
	}
	t, answer := answerField(c.flow.Graph, q.Node).Type, "the answer"
	switch {
	case t.IsFiles():
		answer = "the file, as " + fileForm + ","
	case t.Kind != value.String || t.Date || len(t.Enum) > 0:
		shown.Schema = t.Schema()
	}
	if len(c.head.Questions) > 1 || c.isEndUser() { // the operator may have another, which they do not see
		answer = q.ID + "= and then " + answer
	}
	shown.HowToAnswer = "Call with this thread, and " + answer + " as message."
	return shown
}

func (c *call) howToDecide(q engine.Question) string {
	if how := c.server.config.HowToDecide; how != nil {
		return how(c.flow, c.Thread, q.ID)
	}
	if c.isEndUser() {
		return "answer it in the app in which they have signed in, or in an MCP client that shows forms."
	}
	return "open this thread in the studio, which is the front page of this server, and answer it there."
}

func joinParagraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return text == "" }), "\n\n")
}
