package value

import (
	"errors"
	"fmt"
	"strings"
)

var (
	errTooDeep     = fmt.Errorf("the value is nested more than %d levels deep", maxDepth)
	errInvalidText = errors.New("the text is not valid UTF-8")
)

// A pathError says where inside a value the error is.
type pathError struct {
	path  string
	cause error
}

func (e *pathError) Error() string {
	return fmt.Sprintf("at %s: %v", strings.TrimPrefix(e.path, "."), e.cause)
}

func within(step string, err error) error {
	if errors.Is(err, errTooDeep) {
		return err
	}
	if inner, ok := errors.AsType[*pathError](err); ok {
		return &pathError{step + inner.path, inner.cause}
	}
	return &pathError{step, err}
}

func (t Type) mismatch(v any) error {
	return fmt.Errorf("expected %s, got %s", t, describe(v))
}

func describe(v any) string {
	const maxShown = 60
	if v == nil {
		return "null"
	}
	shown := JSON(v)
	if runes := []rune(shown); len(runes) > maxShown {
		shown = string(runes[:maxShown]) + "…"
	}
	if _, isText := v.(string); isText {
		return "the text " + shown
	}
	return shown
}
