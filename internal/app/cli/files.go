package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/spf13/cobra"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/text/media"
	"github.com/graphrun/graphrun/internal/text/textfile"
)

// addFile reads a file, to be sent with edits.
func addFile(edits *engine.Edits, path string) (value.File, error) {
	data, err := textfile.ReadBytes(path, media.MaxSize)
	if err != nil {
		return value.File{}, err
	}
	return edits.AddFile(filepath.Base(path), "", data)
}

func addFiles(edits *engine.Edits, paths []string) ([]value.File, error) {
	var files []value.File
	for _, path := range paths {
		file, err := addFile(edits, path)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

// parseFiles reads the value of --set for a file, which is @PATH, or for a list<file>, where it may be a glob.
func parseFiles(edits *engine.Edits, t value.Type, text string) (any, error) {
	path, isPath := strings.CutPrefix(text, "@")
	switch {
	case t.File && !isPath:
		return nil, fmt.Errorf("a file is given as @PATH, so write @%s", text)
	case t.File:
		return addFile(edits, path)
	case !isPath:
		return nil, errors.New("files are given as @PATH or as a glob, such as '@*.pdf' or '@{a.png,b.png}'")
	}
	paths := []string{path}
	if _, err := os.Stat(path); err != nil {
		if matches, _ := doublestar.FilepathGlob(path, doublestar.WithFilesOnly(), doublestar.WithNoHidden()); matches != nil {
			paths = matches
		}
	}
	return addFiles(edits, paths)
}

func (a *app) threadsFileCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "file ID FILE_ID",
		Short:   "Print the bytes of a file that a thread holds",
		Example: `  graphrun threads file claim "$(graphrun threads show claim --json | jq -r .state.photo.id)" > photo.png`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if a.stdout.terminal {
				return errors.New("a file is not for the terminal; add > NAME to save it")
			}
			data, err := a.threads().File(cmd.Context(), args[0], args[1])
			if err == nil {
				_, err = a.stdout.Write(data)
			}
			return err
		},
	}
}
