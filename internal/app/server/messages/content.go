package messages

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lists"
)

// The types of content part, in OpenAI's two APIs, in LangChain and in Anthropic's API.
var (
	textParts = []any{"text", "input_text"}
	fileParts = []any{"image_url", "image", "input_image", "file", "input_file", "document", "text-plain"}
)

// readContent returns a message's text, and its files as the engine takes them.
func readContent(given any, uploads *engine.Uploads) (text string, files []any, err error) {
	parts, isList := given.([]any)
	if !isList && given != nil {
		parts = []any{given}
	}
	var texts []string
	for i, part := range parts {
		block, isBlock := part.(object)
		switch kind := value.Text(block["type"]); {
		case slices.Contains(fileParts, any(kind)):
			file, err := readFile(block, uploads)
			if err != nil {
				return "", nil, fmt.Errorf("content[%d]: %w", i, err)
			}
			files = append(files, file)
			continue
		case slices.Contains(textParts, any(kind)):
			part = block["text"]
		case isBlock:
			return "", nil, fmt.Errorf("content of the type %s is not supported, only text, pictures and files", value.JSON(block["type"]))
		}
		text, isText := part.(string)
		if !isText {
			return "", nil, fmt.Errorf("content: expected text, got %.60s", value.JSON(part))
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, "\n"), files, nil
}

// A part is a content part with the members of its nested objects. The clients' forms
// differ only in what they call the data, its type and its name, and in how they nest them.
type part object

func flatten(block object) part {
	p := part{}
	for _, key := range []string{"metadata", "extras", "source", "file", "image_url"} {
		nested, _ := block[key].(object)
		maps.Copy(p, nested)
	}
	for key, v := range block {
		if _, isText := v.(string); isText && key != "type" {
			p[key] = v
		}
	}
	return p
}

func (p part) first(keys ...string) string {
	return cmp.Or(lists.Map(keys, func(key string) string {
		text, _ := p[key].(string)
		return text
	})...)
}

// readFile adds the bytes of a content part to uploads, and returns the file that names them.
func readFile(block object, uploads *engine.Uploads) (any, error) {
	p := flatten(block)
	name, mediaType := p.first("filename", "name", "title"), p.first("mime_type", "mimeType", "media_type")
	encoded, address := p.first("file_data", "base64", "data"), p.first("url", "image_url", "file_url")
	var data []byte
	var err error
	switch given := cmp.Or(encoded, address); {
	case p["type"] == "text" || given == "" && p.first("text") != "":
		data, mediaType = []byte(p.first("text", "data")), cmp.Or(mediaType, "text/plain")
	case strings.HasPrefix(given, "data:"):
		header, rest, isBase64 := strings.Cut(given[len("data:"):], ";base64,")
		if mediaType = cmp.Or(header, mediaType); !isBase64 {
			return nil, errors.New("a data: URL must be data:TYPE;base64,DATA")
		}
		data, err = decodeBase64(rest)
	case encoded != "":
		data, err = decodeBase64(encoded)
	case address != "":
		err = errors.New("the server fetches no URL; send the file itself, as data:TYPE;base64,DATA")
	default:
		err = errors.New("the file has no data; send it as base64, since the server takes no provider's file ids")
	}
	if err != nil {
		return nil, err
	}
	if name != "" {
		name = path.Base(strings.ReplaceAll(name, `\`, "/"))
	}
	file, err := uploads.AddFile(name, mediaType, data)
	return value.FileList([]value.File{file})[0], err
}

func decodeBase64(text string) ([]byte, error) {
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "=\r\n"))
	if err != nil {
		return nil, fmt.Errorf("the file's data is not base64: %w", err)
	}
	return data, nil
}

// ReadFiles returns a value for a field of type t. Where that has a file, the client may
// have sent a content part or a data: URL. Anything else is left for the engine to check.
func ReadFiles(t value.Type, given any, uploads *engine.Uploads) (_ any, err error) {
	entries, isObject := given.(object)
	address, isText := given.(string)
	list, isList := given.([]any)
	switch {
	case t.Kind == value.Messages:
		return given, checkCount(list)
	case !t.HoldsFiles():
	case t.File && isText:
		if !strings.Contains(address, ":") {
			return nil, errors.New("a file is sent as data:TYPE;base64,DATA or as a content part, never as a path")
		}
		return readFile(object{"url": address}, uploads)
	case t.File && isObject && (entries["id"] == nil || entries["type"] != nil):
		return readFile(entries, uploads)
	case t.Kind == value.List && isList:
		list = slices.Clone(list)
		for i := range list {
			if list[i], err = ReadFiles(*t.Elem, list[i], uploads); err != nil {
				return nil, fmt.Errorf("[%d]: %w", i, err)
			}
		}
		return list, nil
	case t.Kind == value.List: // one element, for a list that appends
		return ReadFiles(*t.Elem, given, uploads)
	case isObject && !t.File:
		return readEntries(t, entries, uploads)
	}
	return given, nil
}

func readEntries(t value.Type, given object, uploads *engine.Uploads) (_ object, err error) {
	entries := maps.Clone(given)
	for key, v := range given {
		field, _ := t.Field(key)
		if t.Kind == value.Map {
			field.Type = *t.Elem
		}
		if entries[key], err = ReadFiles(field.Type, v, uploads); err != nil {
			return nil, fmt.Errorf("%s: %w", key, err)
		}
	}
	return entries, nil
}

// ReadAnswer takes the files out of an answer that is a data: URL or has content parts. Any other answer stays as it is.
func ReadAnswer(given any, uploads *engine.Uploads) (answer any, files []value.File, err error) {
	if text, isText := given.(string); isText && strings.HasPrefix(text, "data:") && strings.Contains(text, ";base64,") {
		given = object{"type": "file", "url": text}
	}
	parts, isList := given.([]any)
	if !isList {
		parts = []any{given}
	}
	if !slices.ContainsFunc(parts, isFilePart) {
		return given, nil, nil
	}
	text, named, err := readContent(parts, uploads)
	return text, value.ListOf(value.FileType()).Files(named), err
}

// isFilePart does not take an object of the flow's own, such as {type: document, pages: 3}, for a file.
func isFilePart(given any) bool {
	block, _ := given.(object)
	return slices.Contains(fileParts, any(value.Text(block["type"]))) && flatten(block).first("file_data", "base64", "data", "url", "image_url") != ""
}
