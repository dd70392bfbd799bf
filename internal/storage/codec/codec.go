// Package codec turns values into their stored form and back.
package codec

import (
	"fmt"
	"maps"
	"slices"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/storage/wire"
)

// The first byte of an encoded value. These numbers are the stored format.
const (
	typeNull byte = iota
	typeFalse
	typeTrue
	typeInt
	typeNumber
	typeString
	typeList
	typeMap
	typeMessages
	typeDocuments
	typeMemories
)

// The optional fields of a Message. Those of a value.Memory would go
// before its first part in the same way; see [wire.Tag].
const (
	messageAuthor wire.Tag = iota + 1
	messageFiles
	messageShown
)

// The optional field of a Document.
const documentMeta wire.Tag = 1

// maxDepth keeps damaged bytes from exhausting the stack. It is twice what package
// value accepts, because records wrap values in a few levels of their own.
const maxDepth = 400

// Encode appends the stored form of v to dst. Equal values give equal bytes.
// It panics if v is not a value; what [value.Type.Coerce] returns always is one.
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
		w.Byte(typeNull)
	case bool:
		if v {
			w.Byte(typeTrue)
		} else {
			w.Byte(typeFalse)
		}
	case int:
		w.Byte(typeInt)
		w.Int(v)
	case float64:
		w.Byte(typeNumber)
		w.Float(v)
	case string:
		w.Byte(typeString)
		w.Text(v)
	case []any:
		w.Byte(typeList)
		wire.WriteList(w, v, encode)
	case map[string]any:
		w.Byte(typeMap)
		encodeMap(w, v)
	case []value.Message:
		w.Byte(typeMessages)
		wire.WriteList(w, v, encodeMessage)
	case []value.Document:
		w.Byte(typeDocuments)
		wire.WriteList(w, v, encodeDocument)
	case []value.Memory:
		w.Byte(typeMemories)
		wire.WriteList(w, v, encodeMemory)
	default:
		panic(fmt.Sprintf("value: a Go %T is not a value", v))
	}
}

func decode(r *wire.Reader, depth int) any {
	if depth > maxDepth {
		r.Fail()
	}
	switch r.Byte() {
	case typeNull:
		return nil
	case typeFalse:
		return false
	case typeTrue:
		return true
	case typeInt:
		return r.Int()
	case typeNumber:
		return r.Float()
	case typeString:
		return r.Text()
	case typeList:
		return decodeList(r, func(r *wire.Reader) any { return decode(r, depth+1) })
	case typeMap:
		return decodeMap(r, depth)
	case typeMessages:
		return decodeList(r, func(r *wire.Reader) value.Message { return decodeMessage(r, depth) })
	case typeDocuments:
		return decodeList(r, func(r *wire.Reader) value.Document { return decodeDocument(r, depth) })
	case typeMemories:
		return decodeList(r, func(r *wire.Reader) value.Memory { return decodeMemory(r, depth) })
	default:
		r.Fail()
		return nil
	}
}

// decodeList never returns nil, so that an empty list is [] in JSON.
func decodeList[T any](r *wire.Reader, read func(*wire.Reader) T) []T {
	if list := wire.ReadList(r, read); list != nil {
		return list
	}
	return []T{}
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

func encodeMessage(w *wire.Writer, m value.Message) {
	if m.Author != "" {
		w.Tag(messageAuthor)
		w.Text(m.Author)
	}
	if len(m.Files) > 0 {
		w.Tag(messageFiles)
		wire.WriteList(w, m.Files, func(w *wire.Writer, f value.File) {
			w.Text(f.Name)
			w.Text(f.MediaType)
			w.Int(f.Size)
			w.Text(f.ID)
		})
	}
	if m.Shown {
		w.Tag(messageShown)
	}
	w.Text(m.ID)
	w.Text(m.Role)
	w.Text(m.Content)
	wire.WriteList(w, m.ToolCalls, func(w *wire.Writer, call value.ToolCall) {
		w.Text(call.ID)
		w.Text(call.Name)
		encodeMap(w, call.Args)
	})
	w.Text(m.ToolCallID)
	w.Texts(m.Sources)
	w.Time(m.CreatedAt)
	w.Text(m.ProviderData)
}

func decodeMessage(r *wire.Reader, depth int) (m value.Message) {
	if r.Tag(messageAuthor) {
		m.Author = r.Text()
	}
	if r.Tag(messageFiles) {
		m.Files = wire.ReadList(r, func(r *wire.Reader) value.File {
			return value.File{Name: r.Text(), MediaType: r.Text(), Size: r.Int(), ID: r.Text()}
		})
	}
	m.Shown = r.Tag(messageShown)
	m.ID, m.Role, m.Content = r.Text(), r.Text(), r.Text()
	m.ToolCalls = wire.ReadList(r, func(r *wire.Reader) value.ToolCall {
		return value.ToolCall{ID: r.Text(), Name: r.Text(), Args: decodeMap(r, depth)}
	})
	m.ToolCallID, m.Sources, m.CreatedAt, m.ProviderData = r.Text(), r.Texts(), r.Time(), r.Text()
	return m
}

func encodeDocument(w *wire.Writer, d value.Document) {
	if len(d.Meta) > 0 {
		w.Tag(documentMeta)
		encodeMap(w, d.Meta)
	}
	w.Text(d.ID)
	w.Text(d.Source)
	w.Text(d.Title)
	w.Text(d.Text)
	w.Float(d.Score)
}

func decodeDocument(r *wire.Reader, depth int) (d value.Document) {
	if r.Tag(documentMeta) {
		d.Meta = decodeMap(r, depth)
	}
	d.ID, d.Source, d.Title, d.Text, d.Score = r.Text(), r.Text(), r.Text(), r.Text(), r.Float()
	return d
}

func encodeMemory(w *wire.Writer, m value.Memory) {
	w.Text(m.Key)
	w.Text(m.Kind)
	w.Text(m.Text)
	encode(w, m.Value)
	w.Float(m.Score)
	w.Time(m.UpdatedAt)
}

func decodeMemory(r *wire.Reader, depth int) value.Memory {
	return value.Memory{Key: r.Text(), Kind: r.Text(), Text: r.Text(), Value: decode(r, depth+1), Score: r.Float(), UpdatedAt: r.Time()}
}
