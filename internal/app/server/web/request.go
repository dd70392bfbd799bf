// Package web holds what the server's protocols share: reading a request,
// paging, errors with a status, and writing JSON or server-sent events.
package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/service"
	"github.com/graphrun/graphrun/internal/service/catalog"
	"github.com/graphrun/graphrun/internal/service/queue"
	"github.com/graphrun/graphrun/internal/text/spell"
	"github.com/graphrun/graphrun/internal/text/textfile"
)

// A Request is an HTTP request, and the service as its sender may use it.
type Request struct {
	*http.Request
	service.Client
	Writer     http.ResponseWriter
	Limits     BodyLimits
	Log        *slog.Logger
	WriteError func(w http.ResponseWriter, status int, text string) // in the form of the request's protocol

	isLarge bool // its body is over MaxBody, which only files may cause
}

// An Endpoint returns what is sent as JSON. If it returns nil, it has written
// the response itself, or else the answer is 204.
type Endpoint func(r *Request) (any, error)

// AboutFlow returns an endpoint that describes the flow named by the path's {assistant}.
func AboutFlow(describe func(*catalog.Flow) object) Endpoint {
	return func(r *Request) (any, error) {
		flow, err := r.Flows().Find(r.PathValue("assistant"))
		if err != nil {
			return nil, err
		}
		return describe(flow), nil
	}
}

// CancelIfGone cancels a run whose client has left, if wanted. Call it as the response ends.
func (r *Request) CancelIfGone(wanted bool, run queue.Record) {
	if wanted && r.Context().Err() != nil {
		_ = r.Runs.Cancel(context.WithoutCancel(r.Context()), run.Thread, run.ID) // it may just have ended
	}
}

// Fields says where each key of a JSON object goes: to a pointer, to more
// fields, or with nil nowhere. Any other key must be empty, since it asks for
// what the server does not do, unless OtherKeys is among the fields.
type Fields map[string]any

// OtherKeys is a key of Fields that lets an object have keys that are not listed.
const OtherKeys = "*"

// ReadBody reads a JSON object, which may be absent.
func (r *Request) ReadBody(into Fields) error { return r.readBody(into, false) }

// ReadBodyWithFiles is ReadBody for a body that may hold files. Call CheckSize once those are taken out.
func (r *Request) ReadBodyWithFiles(into Fields) error { return r.readBody(into, true) }

func (r *Request) readBody(into Fields, withFiles bool) error {
	data, err := io.ReadAll(r.Body)
	r.isLarge = int64(len(data)) > r.Limits.MaxBody
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	if tooLarge || r.isLarge && (!withFiles || int64(len(data)-fileBytes(data)) > r.Limits.MaxBody) {
		return r.Limits.tooLarge()
	}
	if err := r.Limits.CheckCount(data); err != nil {
		return err
	}
	switch text, textErr := textfile.Verbatim(data); {
	case err != nil:
		return Errorf(http.StatusBadRequest, "the body did not arrive whole: %v", err)
	case textErr != nil:
		return Errorf(http.StatusBadRequest, "the body is not valid UTF-8: %v", textErr)
	case strings.TrimSpace(text) == "":
		return nil
	default:
		return into.Read("", []byte(strings.TrimSpace(text)))
	}
}

// Read reads a JSON object. Errors name its keys after prefix.
func (f Fields) Read(prefix string, data []byte) error {
	var given map[string]json.RawMessage
	if err := json.Unmarshal(data, &given); err != nil {
		return decodeError(strings.TrimSuffix(prefix, "."), err)
	}
	_, lenient := f[OtherKeys]
	for _, key := range slices.Sorted(maps.Keys(given)) {
		var err error
		target, known := f[key]
		switch inner, nested := target.(Fields); {
		case nested:
			err = inner.Read(prefix+key+".", given[key])
		case target != nil:
			err = decodeError(prefix+key, json.Unmarshal(given[key], target))
		case !known && !lenient && !IsEmpty(given[key]):
			err = Invalidf("%s%s is not supported%s", prefix, key, spell.Hint(key, slices.Sorted(maps.Keys(f))))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// IsEmpty reports whether a JSON value is absent, null or zero.
func IsEmpty(raw json.RawMessage) bool {
	return slices.Contains([]string{"", "null", "false", "0", `""`, "[]", "{}"}, string(raw))
}

func decodeError(field string, err error) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return Errorf(http.StatusBadRequest, "the body is not JSON: %v, at byte %d", err, syntax.Offset)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("expected %s, got a JSON %s", cmp.Or(jsonTypes[mismatch.Type.Kind()], "a number"), mismatch.Value)
	}
	if err == nil {
		return nil
	}
	return Invalidf("%s: %v", cmp.Or(field, "the body"), err)
}

// jsonTypes names what is expected for the Go types that are not numbers of any size.
var jsonTypes = map[reflect.Kind]string{
	reflect.String: "text", reflect.Bool: "true or false", reflect.Slice: "a list", reflect.Map: "an object", reflect.Struct: "an object",
	reflect.Uint32: "a whole number from 0 to 4294967295",
}

// OneOf checks a field that is empty or one of a few words.
func OneOf[T ~string](field string, given T, allowed ...T) error {
	if given == "" || slices.Contains(allowed, given) {
		return nil
	}
	return Invalidf("%s %q is not supported; use one of %s", field, given, strings.Join(lists.Map(allowed, func(word T) string { return string(word) }), ", "))
}

// QueryFlag reads a parameter that is true or false.
func (r *Request) QueryFlag(name string) bool {
	set, _ := strconv.ParseBool(r.URL.Query().Get(name))
	return set
}

// QueryWords reads a parameter that is repeated, or a JSON list.
func (r *Request) QueryWords(name string) (list []string) {
	for _, given := range r.URL.Query()[name] {
		var several []string
		if json.Unmarshal([]byte(given), &several) != nil && given != "" {
			several = []string{given}
		}
		list = append(list, several...)
	}
	return list
}
