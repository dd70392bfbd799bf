package engine

// setKey makes the map on first use, since most stay empty.
func setKey[K comparable, V any](m *map[K]V, key K, v V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = v
}
