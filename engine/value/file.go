package value

import (
	"maps"
	"slices"
)

// A File names bytes that are stored apart from the state, once for their owner.
type File struct {
	Name      string `json:"name" expr:"name"`
	MediaType string `json:"media_type" expr:"media_type"`
	Size      int    `json:"size" expr:"size"` // in bytes
	ID        string `json:"id" expr:"id"`     // the SHA-256 of the bytes, in hex
}

var fileShape = Type{Kind: Object, File: true, Fields: []Field{
	{Name: "name", Type: textType},
	{Name: "media_type", Type: textType},
	{Name: "size", Type: Type{Kind: Int}},
	{Name: "id", Type: textType},
}}

// FileType returns the type file: an object with the fields of a [File]. A
// field that cannot be null has an empty id until it is given a file.
func FileType() Type { return fileShape }

func toFile(v any) (File, error) {
	f, err := checkFields(fileShape, v)
	return File{
		Name: field[string](f, "name"), MediaType: field[string](f, "media_type"), Size: field[int](f, "size"), ID: field[string](f, "id"),
	}, err
}

// object returns the file as a field holds it.
func (f File) object() map[string]any {
	return map[string]any{"name": f.Name, "media_type": f.MediaType, "size": f.Size, "id": f.ID}
}

// FileList returns files as a list<file> holds them.
func FileList(files []File) []any {
	list := make([]any, len(files))
	for i, f := range files {
		list[i] = f.object()
	}
	return list
}

// IsFiles reports whether t is file or list<file>.
func (t Type) IsFiles() bool { return t.File || t.Kind == List && t.Elem.File }

// HoldsFiles reports whether t is file, or has that type in it. A message's files do not count.
func (t Type) HoldsFiles() bool {
	return t.File || t.Elem != nil && t.Elem.HoldsFiles() || slices.ContainsFunc(t.Fields, func(f Field) bool { return f.Type.HoldsFiles() })
}

// Files returns the files in a value of the type, without those that are not set.
func (t Type) Files(v any) (files []File) {
	if messages, ok := v.([]Message); ok {
		for _, m := range messages {
			files = append(files, m.Files...)
		}
		return files
	}
	if t.File {
		if f, err := toFile(v); err == nil && f.ID != "" {
			files = append(files, f)
		}
		return files
	}
	if !t.HoldsFiles() {
		return nil
	}
	if list, ok := v.([]any); ok && t.Kind == List {
		for _, element := range list {
			files = append(files, t.Elem.Files(element)...)
		}
	}
	entries, _ := v.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if entry, err := t.entry(key); err == nil {
			files = append(files, entry.Type.Files(entries[key])...)
		}
	}
	return files
}
