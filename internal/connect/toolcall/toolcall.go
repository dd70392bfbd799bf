// Package toolcall holds the marks that graphrun puts in the arguments and the
// results of tool calls. They are part of the stored format.
package toolcall

// MalformedArgs is the only key in the Args of a tool call whose arguments
// were not a JSON object. It holds the text that the model wrote.
const MalformedArgs = "$malformed"

// Unoffered is a key in the Args of a call to a tool that the model was not
// offered. Another node may offer that tool, but this call must not run it.
const Unoffered = "$unoffered"

const flowMark = "$flow"

// FlowStart returns what is journalled for a tool that runs a flow. Its work
// cannot happen inside Task.Do, but this way it is approved, shown and mocked
// like any other call.
func FlowStart() any { return map[string]any{flowMark: true} }

// StartsFlow reports whether a tool call's response only lets a flow begin.
func StartsFlow(response any) bool {
	entries, _ := response.(map[string]any)
	return entries[flowMark] == true
}
