package nodes

// Catalogue returns the built-in node types.
func Catalogue() []Spec {
	return []Spec{
		llmSpec(),
		retrieveSpec(),
		extractSpec(),
		memorySpec(),
		summarizeSpec(),
		trimSpec(),
		setSpec(),
		replySpec(),
		askSpec(),
		toolsSpec(),
		callSpec(),
		flowSpec(),
	}
}
