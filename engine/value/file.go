package value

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

// ToFile reads a file from a File or an object.
func ToFile(v any) (File, error) {
	f, err := checkFields(fileShape, v)
	return File{
		Name: field[string](f, "name"), MediaType: field[string](f, "media_type"), Size: field[int](f, "size"), ID: field[string](f, "id"),
	}, err
}
