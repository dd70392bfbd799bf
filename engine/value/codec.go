package value

import (
	"fmt"
	"maps"
	"slices"

	"github.com/graphrun/graphrun/internal/storage/wire"
)

// The first byte of an encoded value. These numbers are the stored format.
const (
	tagNull byte = iota
	tagFalse
	tagTrue
	tagInt
	tagNumber
	tagString
	tagList
	tagMap
	tagMessages
	tagDocuments
	tagMemories
	tagExtendedMessages // since format 2: each is followed by a map of optional fields
)

// Encode appends the stored form of v to dst. Equal values give equal bytes.
// It panics if v is not a value; what Coerce returns always is one.
func Encode(dst []byte, v any) []byte {
	w := wire.Writer(dst)
	encode(&w, v)
	return w
}

// Decode reads what Encode wrote. Texts in the result share data's memory.
func Decode(data string) (any, error) {
	r := wire.NewReader(data)
	v := decode(r, 0)
	return v, r.Close()
}

func encode(w *wire.Writer, v any) {
	switch v := v.(type) {
	case nil:
		w.Byte(tagNull)
	case bool:
		if v {
			w.Byte(tagTrue)
		} else {
			w.Byte(tagFalse)
		}
	case int:
		w.Byte(tagInt)
		w.Int(v)
	case float64:
		w.Byte(tagNumber)
		w.Float(v)
	case string:
		w.Byte(tagString)
		w.Text(v)
	case []any:
		w.Byte(tagList)
		wire.WriteList(w, v, encode)
	case map[string]any:
		w.Byte(tagMap)
		encodeMap(w, v)
	case []Message:
		encodeMessages(w, v)
	case []Document:
		w.Byte(tagDocuments)
		wire.WriteList(w, v, encodeDocument)
	case []Memory:
		w.Byte(tagMemories)
		wire.WriteList(w, v, encodeMemory)
	default:
		panic(fmt.Sprintf("value: a Go %T is not a value", v))
	}
}

func decode(r *wire.Reader, depth int) any {
	// Records wrap checked values in a few levels of their own.
	if depth > 2*maxDepth {
		r.Fail()
	}
	switch r.Byte() {
	case tagNull:
		return nil
	case tagFalse:
		return false
	case tagTrue:
		return true
	case tagInt:
		return r.Int()
	case tagNumber:
		return r.Float()
	case tagString:
		return r.Text()
	case tagList:
		return orEmpty(wire.ReadList(r, func(r *wire.Reader) any { return decode(r, depth+1) }))
	case tagMap:
		return decodeMap(r, depth)
	case tagMessages:
		return orEmpty(wire.ReadList(r, func(r *wire.Reader) Message { return decodeMessage(r, depth) }))
	case tagExtendedMessages:
		return orEmpty(wire.ReadList(r, func(r *wire.Reader) Message {
			m := decodeMessage(r, depth)
			m.Author, _ = decodeMap(r, depth)["author"].(string)
			return m
		}))
	case tagDocuments:
		return orEmpty(wire.ReadList(r, decodeDocument))
	case tagMemories:
		return orEmpty(wire.ReadList(r, func(r *wire.Reader) Memory { return decodeMemory(r, depth) }))
	default:
		r.Fail()
		return nil
	}
}

func encodeMap(w *wire.Writer, entries map[string]any) {
	w.Len(len(entries))
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		w.Text(key)
		encode(w, entries[key])
	}
}

func decodeMap(r *wire.Reader, depth int) map[string]any {
	n := r.Len()
	entries := make(map[string]any, n)
	for range n {
		key := r.Text()
		entries[key] = decode(r, depth+1)
	}
	return entries
}

// encodeMessages keeps to format 1 where it can, since the journal knows a call by its encoding.
func encodeMessages(w *wire.Writer, messages []Message) {
	if !slices.ContainsFunc(messages, func(m Message) bool { return m.Author != "" }) {
		w.Byte(tagMessages)
		wire.WriteList(w, messages, encodeMessage)
		return
	}
	w.Byte(tagExtendedMessages)
	wire.WriteList(w, messages, func(w *wire.Writer, m Message) {
		optional := map[string]any{}
		if m.Author != "" {
			optional["author"] = m.Author
		}
		encodeMessage(w, m)
		encodeMap(w, optional)
	})
}

func encodeMessage(w *wire.Writer, m Message) {
	w.Text(m.ID)
	w.Text(m.Role)
	w.Text(m.Content)
	wire.WriteList(w, m.ToolCalls, func(w *wire.Writer, call ToolCall) {
		w.Text(call.ID)
		w.Text(call.Name)
		encodeMap(w, call.Args)
	})
	w.Text(m.ToolCallID)
	w.Texts(m.Sources)
	w.Time(m.CreatedAt)
	w.Text(m.ProviderData)
}

func decodeMessage(r *wire.Reader, depth int) Message {
	return Message{
		ID: r.Text(), Role: r.Text(), Content: r.Text(),
		ToolCalls: wire.ReadList(r, func(r *wire.Reader) ToolCall {
			return ToolCall{ID: r.Text(), Name: r.Text(), Args: decodeMap(r, depth)}
		}),
		ToolCallID: r.Text(), Sources: r.Texts(), CreatedAt: r.Time(), ProviderData: r.Text(),
	}
}

func encodeDocument(w *wire.Writer, d Document) {
	w.Text(d.ID)
	w.Text(d.Source)
	w.Text(d.Title)
	w.Text(d.Text)
	w.Float(d.Score)
}

func decodeDocument(r *wire.Reader) Document {
	return Document{ID: r.Text(), Source: r.Text(), Title: r.Text(), Text: r.Text(), Score: r.Float()}
}

func encodeMemory(w *wire.Writer, m Memory) {
	w.Text(m.Key)
	w.Text(m.Kind)
	w.Text(m.Text)
	encode(w, m.Value)
	w.Float(m.Score)
	w.Time(m.UpdatedAt)
}

func decodeMemory(r *wire.Reader, depth int) Memory {
	return Memory{Key: r.Text(), Kind: r.Text(), Text: r.Text(), Value: decode(r, depth+1), Score: r.Float(), UpdatedAt: r.Time()}
}
