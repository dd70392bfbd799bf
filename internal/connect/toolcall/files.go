package toolcall

import "github.com/graphrun/graphrun/engine/value"

const (
	filesMarker = "$files"
	lostMarker  = "$lost"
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

// FileLost returns the result that is journalled for a tool whose file could not be kept.
// As an error it would not be journalled, and a retry would repeat a call that took effect.
func FileLost(cause error) any { return map[string]any{lostMarker: cause.Error()} }

// WhyLost returns the cause in what FileLost made, or "".
func WhyLost(response any) string {
	entries, _ := response.(map[string]any)
	return value.Text(entries[lostMarker])
}
