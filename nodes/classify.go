package nodes

// classifierBuilder is the part of a [Builder] that reads examples.
type classifierBuilder interface{}
