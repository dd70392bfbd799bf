package flowtest

import (
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/grammar"
	"github.com/graphrun/graphrun/nodes"
)

// The keys of a test file. These tables drive both checking and the JSON Schema.

// refused is the status of a turn that the engine would not take at all.
const refused = "refused"

var (
	anyType    = value.Type{}
	stringType = value.Type{Kind: value.String}
	textsType  = value.ListOf(stringType)
	statusType = value.Type{Kind: value.String, Enum: []any{
		string(engine.Done), string(engine.Waiting), string(engine.Paused), string(engine.Failed), refused,
	}}
)

// Schema returns the JSON Schema of a test file.
func Schema() []byte {
	return grammar.OptionsSchema("graphrun flow tests", fileOptions())
}

func key(name string, t value.Type, description string) nodes.Option {
	return nodes.Option{Name: name, Kind: nodes.Constant, Type: t, Description: description}
}

func fileOptions() []nodes.Option {
	return []nodes.Option{{
		Name: "tests", Kind: nodes.Group, Many: true, Required: true, Options: testOptions(),
		Description: "The tests of the flow beside this file. Each starts with an empty store.",
	}}
}

func testOptions() []nodes.Option {
	return slices.Concat([]nodes.Option{
		{Name: "name", Kind: nodes.Constant, Type: stringType, Required: true, Description: "What the test shows."},
		{Name: "turns", Kind: nodes.Group, Many: true, Required: true, Options: turnOptions(), Description: "What happens, in order."},
	}, settingOptions())
}

// settingOptions may stand on a test, for all its turns, or on one turn.
func settingOptions() []nodes.Option {
	return []nodes.Option{
		key("user", stringType, "Who speaks."),
		key("thread", stringType, "The thread. By default each user has one."),
		key("now", stringType, "Sets the clock: a date, a date and time, or a step forward such as +2d."),
		key("vars", value.MapOf(anyType), "Values in place of the flow's vars."),
		key("mock", value.MapOf(anyType), "What models and tools answer, by NODE, PARENT/CHILD or tool:NAME. A list is used call by call, or by index under for_each."),
	}
}

func turnOptions() []nodes.Option {
	return slices.Concat([]nodes.Option{
		key("message", stringType, "What the user says. On a waiting thread it is the answer."),
		key("attach", textsType, "Files to send with the message, relative to the test file."),
		key("set", value.MapOf(anyType), "Fields to replace first. A file is given by its path."),
		key("input", value.MapOf(anyType), "Writes that go through the reducers."),
		key("answers", value.MapOf(anyType), "Answers to open questions, by the node that asks. A list answers a node's questions in order."),
		key("pause_before", textsType, "Nodes before which the run pauses."),
		{Name: "expect", Kind: nodes.Group, Options: expectOptions(), Description: "What must be true after the turn."},
	}, settingOptions())
}

func expectOptions() []nodes.Option {
	text := func(name, description string) nodes.Option {
		return nodes.Option{Name: name, Kind: nodes.Group, Type: stringType, Options: matchOptions(), Description: description}
	}
	questions := text("questions", "The open questions in order, each as its exact text or as conditions.")
	questions.Many = true
	return []nodes.Option{
		key("status", statusType, "How the turn ends. Unless this or error says so, a failed or refused turn fails the test."),
		key("path", textsType, "The nodes that ran, step by step and in file order within a step."),
		text("reply", "All that was said to the user: its exact text, or conditions."),
		text("error", "Why the turn failed or was refused: part of the message, or conditions."),
		questions,
		key("state", value.MapOf(anyType), "The values of some fields."),
		key("assert", textsType, "Expressions that must be true. They see state, reply, memory, prompts.NODE, calls, requests, path and vars."),
	}
}

func matchOptions() []nodes.Option {
	return []nodes.Option{
		key("equals", stringType, "The whole text, apart from space around it."),
		key("contains", textsType, "Texts that must all be in it."),
		key("not_contains", textsType, "Texts of which none may be in it."),
		key("matches", textsType, "Regular expressions that must all be found in it."),
	}
}
