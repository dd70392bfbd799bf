package web

// OrNull makes an empty text JSON's null.
func OrNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

// OrEmpty makes JSON show an array, never null.
func OrEmpty[T any](list []T) []T { return append([]T{}, list...) }

// Map converts each element.
func Map[T, U any](list []T, convert func(T) U) []U {
	converted := make([]U, len(list))
	for i, element := range list {
		converted[i] = convert(element)
	}
	return converted
}
