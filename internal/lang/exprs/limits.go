package exprs

// The limits on an expression, all far above real use.
const (
	maxSource  = 64 << 10 // bytes of one expression
	maxNodes   = 10_000   // parts of its tree; expr's parser has the same limit
	maxShape   = 1000     // parts of an inferred type, past which it is any
	maxMessage = 200      // runes of an error that may quote data

	maxRange = 1_000_000 // elements of a..b
	maxText  = 64 << 20  // bytes of a text that is built
	maxDepth = 200       // nesting of a value

	// maxWork bounds both the time and the memory of one evaluation. A unit is
	// one operation in a loop, one element, or bytesPerUnit of text.
	maxWork      = 10_000_000
	bytesPerUnit = 16
)
