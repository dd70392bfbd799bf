package exprs

// meaning explains a name of the language or a function that graphrun adds, for an editor.
func meaning(name string) string {
	switch name {
	case "state":
		return "The state at the start of the step or, in an edge's condition, at its end."
	case "vars":
		return "The flow's constants."
	case "input":
		return "The user's latest message or answer in this run."
	case "run":
		return "The thread, the user, and what this run has done so far."
	case "run.visits":
		return "How many times each node has finished in this run."
	case "run.errors":
		return "What on_error has caught in this run."
	case "run.usage":
		return "This run's calls, tokens and cost so far."
	case "item", "index":
		return "Of the element of for_each. Positions count from 0."
	case "args":
		return "The arguments of the call."
	case "env":
		return "The environment variables."
	case "tokens":
		return "The estimated tokens of messages, or of any other value as text."
	case "has_tool_calls":
		return "Whether the last message is the assistant's and calls a tool."
	case "contains_any":
		return "Whether any of the words occurs in the text, ignoring case and character width."
	case "clauses":
		return "The parts of a text between punctuation marks and line breaks."
	case "is_question":
		return "Whether any clause of the text asks something, in English or Chinese."
	case "dates":
		return "The dates in a text that is nothing but a list or a range of them."
	default:
		return ""
	}
}
