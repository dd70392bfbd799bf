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

// Builtin returns the built-in node type with that name, or else the zero Spec.
func Builtin(name string) Spec {
	for _, spec := range Catalogue() {
		if spec.Type == name {
			return spec
		}
	}
	return Spec{}
}
