package value

const MaxDepth = maxDepth
