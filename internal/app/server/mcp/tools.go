package mcp

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lists"
)

// The arguments of every tool.
const (
	messageArg = "message"
	threadArg  = "thread"
)

const fileForm = "data:TYPE;base64,DATA"

var (
	textType = value.Type{Kind: value.String}
	flagType = value.Type{Kind: value.Bool}
)

// toolName returns a flow's name if the protocol allows it. Any other gets a
// digest, so that it stays apart from the rest whichever flows are served.
func toolName(flow string) string {
	const maxName, maxStem = 128, 56 // with the digest, a stem fits the 64 that model providers allow
	forbidden := func(r rune) bool {
		return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.", r)
	}
	if flow != "" && len(flow) <= maxName && !strings.ContainsFunc(flow, forbidden) {
		return flow
	}
	digest := sha256.Sum256([]byte(flow))
	return fmt.Sprintf("%.*s_%x", maxStem, cmp.Or(strings.Join(strings.FieldsFunc(flow, forbidden), "_"), "flow"), digest[:3])
}

// argumentOf returns the name of the argument that sets a field.
func argumentOf(graph *engine.Graph, field string) string {
	if field != messageArg && field != threadArg {
		return field
	}
	for taken := true; taken; _, taken = graph.Field(field) {
		field = "state_" + field
	}
	return field
}

func (c caller) toolOf(graph *engine.Graph) *sdk.Tool {
	return &sdk.Tool{
		Name: toolName(graph.Name), Title: graph.Name, Description: cmp.Or(strings.TrimSpace(graph.Description), "Runs the flow "+graph.Name+"."),
		InputSchema: c.inputType(graph).Schema(), OutputSchema: c.outputType(graph).Schema(),
	}
}

func (c caller) inputType(graph *engine.Graph) value.Type {
	arguments := []value.Field{
		{Name: messageArg, Type: textType, Description: "What to say to the flow, or the answer to its question."},
		{Name: threadArg, Type: textType, Description: "The thread of an earlier result, to go on with it. Leave it out to start anew. " +
			"With no message, nothing new starts: the call reports how the thread stands, and takes up a run that waits or has failed."},
	}
	for _, f := range c.inputs(graph) {
		if f.Type.HoldsFiles() {
			f.Description = strings.TrimSpace(f.Description + " (A file is its content as " + fileForm + ", never a path or a link.)")
		}
		f.Name, f.Type = argumentOf(graph, f.Name), replaceTypes(f.Type, asSent)
		arguments = append(arguments, f.Field)
	}
	return value.Type{Kind: value.Object, Fields: arguments}
}

// outputType describes a report.
func (c caller) outputType(graph *engine.Graph) value.Type {
	question := value.Type{Kind: value.Object, Fields: []value.Field{
		{Name: "id", Type: textType, Required: true},
		{Name: "question", Type: textType, Required: true},
		{Name: "needs_person", Type: flagType, Required: true, Description: "It is an approval or the like, which no message can answer."},
		{Name: "schema", Type: value.MapOf(value.Type{}), Description: "What the answer must be, if not any text."},
		{Name: "how_to_answer", Type: textType, Required: true},
	}}
	return value.Type{Kind: value.Object, Fields: []value.Field{
		{Name: "reply", Type: textType, Description: "What the flow said."},
		{Name: "thread", Type: textType, Required: true},
		{Name: "status", Type: textType, Required: true, Description: "done, waiting, paused, running, failed, cancelled or unfinished"},
		{Name: "questions", Type: value.ListOf(question), Description: "Those that the thread waits on."},
		{Name: "state", Type: c.stateType(graph), Description: "The result of a flow that ended without saying anything."},
		{Name: "error", Type: textType},
		{Name: "note", Type: textType},
	}}
}

func (c caller) stateType(graph *engine.Graph) value.Type {
	return value.Type{Kind: value.Object, Fields: lists.Map(c.outputs(graph), func(f engine.Field) value.Field {
		f.Type, f.Required = replaceTypes(f.Type, asShown), false
		return f.Field
	})}
}

// replaceTypes applies replace to a type, and to those within it.
func replaceTypes(t value.Type, replace func(value.Type) value.Type) value.Type {
	t = replace(t)
	if t.Elem != nil {
		t.Elem = new(replaceTypes(*t.Elem, replace))
	}
	t.Fields = slices.Clone(t.Fields)
	for i := range t.Fields {
		t.Fields[i].Type = replaceTypes(t.Fields[i].Type, replace)
	}
	return t
}

// asSent makes a file the text of a data: URL.
func asSent(t value.Type) value.Type {
	if t.File {
		return value.Type{Kind: value.String, Nullable: t.Nullable}
	}
	return t
}

// asShown loosens the types whose schemas are narrower than their values, since clients
// check results. A date may still be empty, and records have more keys than can be written.
func asShown(t value.Type) value.Type {
	if t.Date = false; t.Kind == value.Messages || t.Kind == value.Documents || t.Kind == value.Memories {
		t.Kind, t.Elem = value.List, &value.Type{}
	}
	return t
}
