package model

// KeyVariables returns the variables in which the providers' keys are looked for.
func KeyVariables() []string {
	var names []string
	for _, p := range presets() {
		names = append(names, p.keyVars...)
	}
	return names
}
