package syntax

import "github.com/graphrun/graphrun/engine/value"

// ParseAs reads the text of a flag as a value of type t: as JSON, or else as
// YAML, which takes True, and the [a,b] that a shell makes of ["a","b"].
func ParseAs(t value.Type, text string) (any, error) {
	v, err := t.Parse(text)
	if _, notJSON := value.ParseJSON(text); err == nil || notJSON == nil || t.Kind == value.String {
		return v, err
	}
	file, findings := Parse("", []byte(text))
	if len(findings) > 0 || file.Root.Kind == Null {
		return nil, err
	}
	v, misfit := t.Coerce(file.Root.Value())
	if misfit != nil && file.Root.IsScalar() {
		return nil, err
	}
	return v, misfit
}
