package toolcall

import "github.com/graphrun/graphrun/engine/value"

const (
	filesMarker = "$files"
	textKey     = "text"
)

// WithFiles returns the result that is journalled for a tool that gave files, and perhaps text.
func WithFiles(text string, files []value.File) any {
	return map[string]any{filesMarker: value.FileList(files), textKey: text}
}

// SplitFiles takes the files out of what WithFiles made. The result is then the
// text or, with none, the file or the list of them. Any other result stays as it is.
func SplitFiles(response any) (result any, files []value.File) {
	entries, _ := response.(map[string]any)
	if entries[filesMarker] == nil {
		return response, nil
	}
	files = value.ListOf(value.FileType()).Files(entries[filesMarker])
	switch text := value.Text(entries[textKey]); {
	case text != "":
		return text, files
	case len(files) == 1:
		return value.FileList(files)[0], files
	default:
		return value.FileList(files), files
	}
}
