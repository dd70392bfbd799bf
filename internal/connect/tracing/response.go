package tracing

import (
	"encoding/binary"

	"github.com/tidwall/gjson"
)

// partialSuccess reads an ExportTraceServiceResponse, which is in the encoding of its request.
func partialSuccess(response []byte, isJSON bool) (rejected uint64, reason string) {
	if isJSON {
		partial := gjson.GetBytes(response, "partialSuccess")
		return partial.Get("rejectedSpans").Uint(), partial.Get("errorMessage").Str
	}
	_, partial := protobufField(response, 1)
	rejected, _ = protobufField(partial, 1)
	_, text := protobufField(partial, 2)
	return rejected, string(text)
}

// protobufField returns a field that is an integer or has a length. It gives up at a field of any other kind.
func protobufField(data []byte, number uint64) (integer uint64, content []byte) {
	const varint, withLength = 0, 2
	for {
		tag, n := binary.Uvarint(data)
		if n <= 0 {
			return 0, nil
		}
		v, m := binary.Uvarint(data[n:])
		if m <= 0 {
			return 0, nil
		}
		switch data = data[n+m:]; {
		case tag&7 == varint:
			integer, content = v, nil
		case tag&7 == withLength && v <= uint64(len(data)):
			integer, content, data = 0, data[:v], data[v:]
		default:
			return 0, nil
		}
		if tag>>3 == number {
			return integer, content
		}
	}
}
