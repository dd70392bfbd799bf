package server

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/graphrun/graphrun/internal/text/spell"
)

// A limitedBody must arrive in good time, and within a size.
type limitedBody struct {
	io.ReadCloser
	tooLarge error // if Content-Length already shows it
	control  *http.ResponseController
}

func (s *server) limited(w http.ResponseWriter, r *http.Request) io.ReadCloser {
	if r.Body == http.NoBody {
		return r.Body
	}
	body := limitedBody{ReadCloser: http.MaxBytesReader(w, r.Body, s.MaxBody), control: http.NewResponseController(w)}
	if r.ContentLength > s.MaxBody {
		body.tooLarge = &http.MaxBytesError{Limit: s.MaxBody}
	}
	_ = body.control.SetReadDeadline(time.Now().Add(patience))
	return body
}

func (b limitedBody) Read(p []byte) (int, error) {
	if b.tooLarge != nil {
		return 0, b.tooLarge
	}
	n, err := b.ReadCloser.Read(p)
	if err == io.EOF {
		_ = b.control.SetReadDeadline(time.Time{}) // else it would end a long response
	}
	return n, err
}

// fields says where each key of a JSON object goes: to a pointer, to more
// fields, or with nil nowhere. Any other key must be empty, since it asks for
// what the server does not do, unless otherKeys is among the fields.
type fields map[string]any

const otherKeys = "*"

func readBody(r *http.Request, into fields) error {
	data, err := io.ReadAll(r.Body)
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return problemf(http.StatusRequestEntityTooLarge, "the body is larger than %d bytes, the server's --max-body", tooLarge.Limit)
	}
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\uFEFF")))
	switch {
	case err != nil:
		return problemf(http.StatusBadRequest, "the body did not arrive whole: %v", err)
	case !utf8.Valid(data):
		return problemf(http.StatusBadRequest, "the body is not valid UTF-8")
	case len(data) == 0:
		return nil
	default:
		return into.read("", data)
	}
}

func (f fields) read(prefix string, data []byte) error {
	var given map[string]json.RawMessage
	if err := json.Unmarshal(data, &given); err != nil {
		return misread(strings.TrimSuffix(prefix, "."), err)
	}
	_, lenient := f[otherKeys]
	for _, key := range slices.Sorted(maps.Keys(given)) {
		var err error
		target, known := f[key]
		switch inner, nested := target.(fields); {
		case nested:
			err = inner.read(prefix+key+".", given[key])
		case target != nil:
			err = misread(prefix+key, json.Unmarshal(given[key], target))
		case !known && !lenient && !isEmpty(given[key]):
			err = invalidf("%s%s is not supported%s", prefix, key, spell.Hint(key, slices.Sorted(maps.Keys(f))))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func isEmpty(raw json.RawMessage) bool {
	return slices.Contains([]string{"", "null", "false", "0", `""`, "[]", "{}"}, string(raw))
}

func misread(field string, err error) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return problemf(http.StatusBadRequest, "the body is not JSON: %v, at byte %d", err, syntax.Offset)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("expected %s, got a JSON %s", jsonType(mismatch.Type.Kind()), mismatch.Value)
	}
	switch {
	case err == nil:
		return nil
	case field == "":
		return invalidf("the body: %v", err)
	default:
		return invalidf("%s: %v", field, err)
	}
}

func jsonType(kind reflect.Kind) string {
	switch kind {
	case reflect.String:
		return "text"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list"
	case reflect.Map, reflect.Struct:
		return "an object"
	case reflect.Uint32:
		return "a whole number from 0 to 4294967295"
	default:
		return "a number"
	}
}

// words is a list of texts, or one.
type words []string

func (w *words) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	return json.Unmarshal(data, (*[]string)(w))
}

// A checkpointRef is a checkpoint's id, or an object or config that holds it.
type checkpointRef string

func (c *checkpointRef) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return json.Unmarshal(data, (*string)(c))
	}
	return fields{"checkpoint_id": c, "configurable": c, otherKeys: nil}.read("", data)
}

// oneOf checks a field that is empty or one of a few words.
func oneOf[T ~string](field string, given T, allowed ...T) error {
	if given == "" || slices.Contains(allowed, given) {
		return nil
	}
	return invalidf("%s %q is not supported; use one of %s", field, given, strings.Join(each(allowed, func(word T) string { return string(word) }), ", "))
}

func queryFlag(r *http.Request, name string) bool {
	set, _ := strconv.ParseBool(r.URL.Query().Get(name))
	return set
}

// queryWords reads a parameter that is repeated, or a JSON list.
func queryWords(r *http.Request, name string) (list []string) {
	for _, given := range r.URL.Query()[name] {
		var several []string
		if json.Unmarshal([]byte(given), &several) != nil && given != "" {
			several = []string{given}
		}
		list = append(list, several...)
	}
	return list
}
