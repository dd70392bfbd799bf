// Package toolcall holds the markers that graphrun puts in the arguments and the
// results of tool calls. They are part of the stored format.
package toolcall

// MalformedArgs is the only key in the Args of a tool call whose arguments
// were not a JSON object. It holds the text that the model wrote.
const MalformedArgs = "$malformed"

// Unoffered is a key in the Args of a call to a tool that the model was not
// offered. Another node may offer that tool, but this call must not run it.
const Unoffered = "$unoffered"

// WholeArgs is a key in an edit of a call which says that the edit lists all the
// arguments, so that an optional one that it lacks is dropped.
const WholeArgs = "$whole"

const flowMarker = "$flow"

// FlowStart returns the placeholder result that is journalled for a tool that runs
// a flow. The flow cannot run inside Task.Do, but journalling its start lets it be
// approved, shown and mocked like any other call.
func FlowStart() any { return map[string]any{flowMarker: true} }

// StartsFlow reports whether a tool call's response is FlowStart's placeholder.
func StartsFlow(response any) bool {
	entries, _ := response.(map[string]any)
	return entries[flowMarker] == true
}

// ListingPrefix and a server's entry name the request for that server's tools, whose Target those tools share.
const ListingPrefix = "tools of "
