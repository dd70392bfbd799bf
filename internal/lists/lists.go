// Package lists holds what the standard package slices lacks.
package lists

// Map returns the result of f for each element. The result is never nil.
func Map[T, U any](list []T, f func(T) U) []U {
	results := make([]U, len(list))
	for i := range list {
		results[i] = f(list[i])
	}
	return results
}
