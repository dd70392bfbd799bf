package engine

import (
	"hash/crc32"
	"strings"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/storage/codec"
	"github.com/graphrun/graphrun/internal/storage/wire"
)

// Prompts repeat the conversation and other parts of the state. So a step's trace
// is stored as a patch to the state at its checkpoint, if that is much smaller.

// tracePatched begins such a record. The trace's checksum and the patch follow.
const tracePatched wire.Tag = 1

func packTrace(trace []byte, f *threadState) []byte {
	const smallestWorthwhile = 1 << 10
	if len(trace) < smallestWorthwhile || !codec.WorthSearching(f.weight(), len(trace)) {
		return trace
	}
	patch, _ := codec.Diff(f.asQuoted(), string(trace))
	if patch == "" || len(patch) > len(trace)-len(trace)/4 {
		return trace
	}
	var w wire.Writer
	w.Tag(tracePatched)
	w.Uint(uint64(crc32.ChecksumIEEE(trace)))
	w.Text(string(patch))
	return w
}

// asQuoted returns the state as requests hold parts of it. It is part of the stored format.
func (f *threadState) asQuoted() string {
	var text []byte
	for _, name := range f.layout.fields {
		v := f.values[name]
		if messages, ok := v.([]value.Message); ok {
			v = lists.Map(messages, func(m value.Message) value.Message {
				return value.Message{Role: m.Role, Content: m.Content, ToolCalls: m.ToolCalls, ToolCallID: m.ToolCallID, Files: m.Files}
			})
		}
		text = codec.Encode(text, v)
	}
	return string(text)
}

// trace decodes a checkpoint's trace. It moves state there if it needs to, so it may not be called during a scan.
func (v view) trace(record store.Record, state *replayer, withRequests bool) (_ []TracedCall, err error) {
	body, r := record.Body, wire.NewReader(string(record.Body))
	if r.Tag(tracePatched) {
		if state.threadState == nil || state.id != record.Key {
			if state.threadState, err = v.stateAt(record.Key); err != nil {
				return nil, err
			}
		}
		sum := r.Uint()
		unpacked, err := new(codec.Patcher).Apply("", state.asQuoted(), codec.Patch(r.Text()), codec.ReuseNothing)
		if body = []byte(value.Text(unpacked)); err != nil || r.Close() != nil || sum != uint64(crc32.ChecksumIEEE(body)) {
			body = nil // which does not decode
		}
	}
	trace, err := decodeTrace(body, withRequests)
	return trace, damaged(v.ID, "the trace of checkpoint "+record.Key, err)
}

// The optional fields of a TracedCall.
const (
	tracedUsage wire.Tag = iota + 1
	tracedFailure
	tracedEdited
	tracedRefused
)

func encodeTrace(trace []TracedCall) []byte {
	var w wire.Writer
	wire.WriteList(&w, trace, func(w *wire.Writer, c TracedCall) {
		if c.usage != (Usage{}) {
			w.Tag(tracedUsage)
			writeUsage(w, c.usage)
		}
		if c.Failure != nil {
			w.Tag(tracedFailure)
			writeFailure(w, *c.Failure)
		}
		if c.Edited {
			w.Tag(tracedEdited)
		}
		if c.Refused {
			w.Tag(tracedRefused)
		}
		w.Text(c.Node)
		w.Int(c.Index)
		w.Byte(byte(c.Kind))
		w.Text(c.Name)
		writeValue(w, c.Request)
		writeValue(w, c.Response)
	})
	return w
}

// decodeTrace leaves out the requests, which are most of a trace, unless they were edited or are asked for.
func decodeTrace(body []byte, withRequests bool) ([]TracedCall, error) {
	r := wire.NewReader(string(body))
	trace := wire.ReadList(r, func(r *wire.Reader) (c TracedCall) {
		if r.Tag(tracedUsage) {
			c.usage = readUsage(r)
		}
		if r.Tag(tracedFailure) {
			c.Failure = new(readFailure(r))
		}
		c.Edited, c.Refused = r.Tag(tracedEdited), r.Tag(tracedRefused)
		// Texts are cloned, or they would keep the whole record in memory.
		c.Node, c.Index, c.Kind, c.Name = strings.Clone(r.Text()), r.Int(), CallKind(r.Byte()), strings.Clone(r.Text())
		if withRequests || c.Edited {
			c.Request = readValue(r)
		} else {
			r.Text()
		}
		var err error
		if c.Response, err = codec.Decode(strings.Clone(r.Text())); err != nil {
			r.FailWith(err)
		}
		return c
	})
	return trace, r.Close()
}
