// Package exprs compiles and evaluates the expressions and templates of a flow.
//
// An expression passes through three stages. expr's parser reads it. The checker
// here infers its type in the flow language's terms, which expr's own checker
// loses after first, sort and the like. Then its operations are lowered to calls
// that are exact and bounded in cost, and expr compiles and runs the result.
package exprs

import "github.com/graphrun/graphrun/engine/value"

// A Scope is the set of names that an expression may use. It is immutable, so
// scopes share what they have in common and are safe for concurrent use.
type Scope struct {
	parent  *Scope
	name    string
	typ     *typ     // nil if the name may not be used
	why     string   // the error for using it
	notNull []string // paths known not to be null
	noHints bool
}

// NewScope returns a scope with no names.
func NewScope() *Scope { return &Scope{} }

// With declares a name. An object's fields are indexed on first use, so declare
// a large one once and derive other scopes from the result.
func (s *Scope) With(name string, t value.Type) *Scope {
	return &Scope{parent: s, name: name, typ: declared(t)}
}

// WithElement declares name as one element of the list that of yields. If of is
// nil, because it did not compile, the name may hold anything.
func (s *Scope) WithElement(name string, of *Expr) *Scope {
	element := anyType
	if of != nil {
		element = of.typ.element()
	}
	return &Scope{parent: s, name: name, typ: element}
}

// Without makes every use of name an error whose message is why.
func (s *Scope) Without(name, why string) *Scope {
	return &Scope{parent: s, name: name, why: why}
}

// Assuming returns a scope in which the paths, as from Guards, are not null.
func (s *Scope) Assuming(paths []string) *Scope {
	if len(paths) == 0 {
		return s
	}
	return &Scope{parent: s, notNull: paths}
}

// WithoutHints returns a scope that suggests no near spellings of fields, which costs
// too much if thousands of names are wrong.
func (s *Scope) WithoutHints() *Scope { return &Scope{parent: s, noHints: true} }

func (s *Scope) find(name string) *Scope {
	for s != nil && s.name != name {
		s = s.parent
	}
	return s
}

// names returns the usable names, innermost first.
func (s *Scope) names() []string {
	var names []string
	for entry := s; entry != nil; entry = entry.parent {
		if entry.typ != nil && s.find(entry.name) == entry {
			names = append(names, entry.name)
		}
	}
	return names
}

func (s *Scope) assumed() []string {
	var paths []string
	for ; s != nil; s = s.parent {
		paths = append(paths, s.notNull...)
	}
	return paths
}
