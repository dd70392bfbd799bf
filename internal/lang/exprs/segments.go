package exprs

// Segments yields each literal text of a template, with the expression that
// follows it. After the last text that is nil.
func (e *Expr) Segments(yield func(text string, next *Expr) bool) {
	if e.single != nil {
		yield("", e)
	}
	for _, part := range e.parts {
		var next *Expr
		if p := part.program; p != nil {
			next = &Expr{single: p, typ: p.types[p.tree], length: e.length}
		}
		if !yield(part.text, next) {
			return
		}
	}
}
