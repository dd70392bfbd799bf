package batch

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/text/media"
	"github.com/graphrun/graphrun/internal/text/textfile"
)

// A lineFile is a file on disk that fills a field. It is read once to recognize its line, and
// again when that line starts, so only the files of running lines are in memory.
type lineFile struct {
	field, path string
	asText      bool
	inList      bool   // the field is a list<file>
	content     string // stands for its bytes and their format; set by identify
}

// identify finds the files that a line names, and puts what they hold in place of their paths.
func (b *batch) identify(l *line) error {
	for _, name := range slices.Sorted(maps.Keys(l.writes)) {
		field, _ := b.graph.Field(name)
		paths, isList := l.writes[name].([]any)
		if !isList {
			paths = []any{l.writes[name]}
		}
		if !field.Type.IsFiles() || field.Type.File && isList || len(paths) == 0 || !areTexts(paths) {
			continue
		}
		for _, written := range paths {
			path, err := Locate(b.Source.dir, value.Text(written))
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			l.files = append(l.files, lineFile{field: name, path: path, inList: !field.Type.File})
		}
		delete(l.writes, name)
	}
	for i, f := range l.files {
		if b.contents[f] == "" {
			_, content, err := f.read(&engine.Edits{})
			if err != nil {
				return err
			}
			b.contents[f] = content
		}
		l.files[i].content = b.contents[f]
		f.write(l.writes, b.contents[f])
	}
	return nil
}

func areTexts(list []any) bool {
	return !slices.ContainsFunc(list, func(v any) bool { _, isText := v.(string); return !isText })
}

func (f lineFile) write(writes map[string]any, v any) {
	if earlier, _ := writes[f.field].([]any); f.inList {
		writes[f.field] = append(earlier, v)
	} else {
		writes[f.field] = v
	}
}

// loadFiles gives an input the files of its line.
func loadFiles(input *engine.Input, files []lineFile) error {
	if len(files) > 0 {
		input.Writes = maps.Clone(input.Writes) // the job outlives its run
	}
	for _, f := range files {
		delete(input.Writes, f.field)
	}
	for _, f := range files {
		v, content, err := f.read(&input.Edits)
		if err != nil {
			return err
		}
		if content != f.content {
			return fmt.Errorf("%s: the file changed while the batch ran", f.path)
		}
		f.write(input.Writes, v)
	}
	return nil
}

// read returns the value for the field. Its errors begin with the path.
func (f lineFile) read(edits *engine.Edits) (v any, content string, err error) {
	if info, err := os.Stat(f.path); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return nil, "", fmt.Errorf("%s: not a regular file", f.path) // opening a pipe would wait for ever
	}
	data, err := textfile.ReadBytes(f.path, media.MaxSize)
	if err != nil {
		return nil, "", err
	}
	if f.asText {
		var text string
		if text, err = textfile.Decode(data); err == nil && strings.TrimSpace(text) == "" {
			err = errors.New("the file is empty")
		}
		v, content = text, digest(text)
	} else {
		var file value.File
		file, err = edits.AddFile(filepath.Base(f.path), "", data)
		v, content = file, file.ID+" "+file.MediaType // a corrected extension makes it another document
	}
	if err != nil {
		return nil, "", fmt.Errorf("%s: %w", f.path, err)
	}
	return v, content, nil
}
