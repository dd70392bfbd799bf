// Package nodes holds the catalogue of node types, and the contract by which a
// Go program adds its own.
//
// A node type is one [Spec]. Its options are parsed and checked for it, and its
// Build function gets them from a [Builder] and returns the work. A program
// passes its specs to the compiler beside those of [Catalogue], as the example
// shows.
//
// A built-in type is a file here with its spec, named in [Catalogue]. Then
// go generate ./schemas adds it to the JSON Schema and the manual.
package nodes

// Catalogue returns the built-in node types.
func Catalogue() []Spec {
	return []Spec{
		llmSpec(),
		agentSpec(),
		retrieveSpec(),
		readSpec(),
		classifySpec(),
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
