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
