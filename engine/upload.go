package engine

import (
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/text/media"
)

// AddFile sends a file's bytes along with the edits. Put the File that it returns
// in a field, in a message, or in [Input.Attach]. mediaType may be empty.
func (e *Edits) AddFile(name, mediaType string, data []byte) (value.File, error) {
	file, err := media.Describe(name, mediaType, data)
	if err != nil {
		return file, refuse(err)
	}
	setKey(&e.uploads, file.ID, data)
	return file, nil
}
