package document

// The size of chunks and their overlap, in characters, unless a flow says otherwise.
const (
	DefaultSize    = 1000
	DefaultOverlap = 150
)
