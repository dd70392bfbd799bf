package tracing

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/graphrun/graphrun/engine/value"
)

// A message is part of an OTLP request. Each field has its number for protobuf
// and its name for JSON, so one description gives both encodings.
type message []field

type field struct {
	number uint64
	name   string
	value  any // a string, id, enum, int, float64, time.Time, message or []message
}

type (
	id   []byte
	enum uint64
)

// The values of OTLP's enums.
const (
	kindInternal enum = 1
	kindClient   enum = 3
	statusError  enum = 2
)

type attributes []message

// set adds a string, an int, a float64 or a []string. It leaves out nil and "".
func (a *attributes) set(key string, v any) {
	if v != nil && v != "" {
		*a = append(*a, message{{1, "key", key}, {2, "value", anyValue(v)}})
	}
}

func anyValue(v any) message {
	switch v := v.(type) {
	case int:
		return message{{3, "intValue", v}}
	case float64:
		return message{{4, "doubleValue", v}}
	case []string:
		values := make([]message, len(v))
		for i := range v {
			values[i] = anyValue(v[i])
		}
		return message{{5, "arrayValue", message{{1, "values", values}}}}
	default:
		return message{{1, "stringValue", strings.ToValidUTF8(value.Text(v), "\uFFFD")}}
	}
}

type span struct {
	traceID, id, parent id
	name                string
	kind                enum
	start, end          time.Time
	attributes
	events  []message
	failure string // "" if it did not fail

	// For the recorder only:
	streaming bool     // this model call has sent its first token
	flowTasks []string // the tasks under this node that are running a flow as a tool
}

func (s *span) addEvent(name string, a attributes) {
	s.events = append(s.events, message{{1, "timeUnixNano", time.Now()}, {2, "name", name}, {3, "attributes", []message(a)}})
}

func (s *span) message() message {
	m := message{
		{1, "traceId", s.traceID}, {2, "spanId", s.id}, {4, "parentSpanId", s.parent},
		{5, "name", strings.ToValidUTF8(s.name, "\uFFFD")}, {6, "kind", s.kind},
		{7, "startTimeUnixNano", s.start}, {8, "endTimeUnixNano", s.end},
		{9, "attributes", []message(s.attributes)}, {11, "events", s.events},
	}
	if s.failure != "" {
		m = append(m, field{15, "status", message{{2, "message", strings.ToValidUTF8(s.failure, "\uFFFD")}, {3, "code", statusError}}})
	}
	return m
}

// request returns an ExportTraceServiceRequest.
func (c *config) request(spans []*span) message {
	encoded := make([]message, len(spans))
	for i, s := range spans {
		encoded[i] = s.message()
	}
	scope := message{{1, "scope", message{{1, "name", "graphrun"}, {2, "version", c.version}}}, {2, "spans", encoded}}
	resource := message{{1, "resource", message{{1, "attributes", []message(c.resource)}}}, {2, "scopeSpans", []message{scope}}}
	return message{{1, "resourceSpans", []message{resource}}}
}

func (m message) appendProtobuf(b []byte) []byte {
	const varint, fixed64, sized = 0, 1, 2
	for _, f := range m {
		tagged := func(wireType uint64) []byte { return binary.AppendUvarint(b, f.number<<3|wireType) }
		withSize := func(data []byte) []byte {
			return append(binary.AppendUvarint(tagged(sized), uint64(len(data))), data...)
		}
		switch v := f.value.(type) {
		case string:
			b = withSize([]byte(v))
		case id:
			b = withSize(v)
		case enum:
			b = binary.AppendUvarint(tagged(varint), uint64(v))
		case int:
			b = binary.AppendUvarint(tagged(varint), uint64(v))
		case float64:
			b = binary.LittleEndian.AppendUint64(tagged(fixed64), math.Float64bits(v))
		case time.Time:
			b = binary.LittleEndian.AppendUint64(tagged(fixed64), uint64(v.UnixNano()))
		case message:
			b = withSize(v.appendProtobuf(nil))
		case []message:
			for _, element := range v {
				b = withSize(element.appendProtobuf(nil))
			}
		}
	}
	return b
}

// asJSON follows OTLP's own rules: ids are hexadecimal, and 64-bit integers are text.
func asJSON(v any) any {
	switch v := v.(type) {
	case id:
		return hex.EncodeToString(v)
	case int:
		return strconv.Itoa(v)
	case time.Time:
		return strconv.FormatInt(v.UnixNano(), 10)
	case message:
		object := make(map[string]any, len(v))
		for _, f := range v {
			object[f.name] = asJSON(f.value)
		}
		return object
	case []message:
		list := make([]any, len(v))
		for i := range v {
			list[i] = asJSON(v[i])
		}
		return list
	default:
		return v
	}
}
