package nodes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/search/document"
	"github.com/graphrun/graphrun/internal/text/media"
)

var (
	fileType     = value.FileType()
	filesType    = value.ListOf(fileType)
	optionalFile = value.Type{Kind: value.Object, File: true, Fields: fileType.Fields, Nullable: true}
)

// TaskFiles opens the files that a task's owner has stored. Set it as a Prompt's Files.
func TaskFiles(task *engine.Task) Files { return taskFiles{task} }

type taskFiles struct{ task *engine.Task }

func (f taskFiles) Bytes(ctx context.Context, file value.File) ([]byte, error) {
	return f.task.OpenFile(ctx, file)
}

// Unpack leaves a mark in the text where each scanned page belongs.
func (f taskFiles) Unpack(ctx context.Context, file value.File) (text string, scans [][]byte, err error) {
	const maxScans = 50 // providers take about so many pictures in a request
	var mu sync.Mutex
	text, err = textOf(ctx, f.task, file, func(_ context.Context, _ string, picture []byte) (string, error) {
		mu.Lock()
		defer mu.Unlock()
		if scans = append(scans, picture); len(scans) > maxScans {
			return "", fmt.Errorf("more than %d pages are scans; get its text with a read node that has `ocr`", maxScans)
		}
		return fmt.Sprintf("[This page is a scan: see picture %d of this file.]", len(scans)), nil
	})
	return text, scans, err
}

// openDocument gives the file a name that tells its format, since its own may not.
func openDocument(ctx context.Context, task *engine.Task, file value.File) (document.File, error) {
	data, err := task.OpenFile(ctx, file)
	path := file.Name
	if media.ByName(path) != file.MediaType && (file.MediaType != "text/plain" || media.ByName(path) != "") {
		path += media.Extension(file.MediaType)
	}
	return document.File{Path: path, Source: file.Name, Data: data}, err
}

// textOf returns a file's text. If only a part can be read, the text ends by saying what is missing.
func textOf(ctx context.Context, task *engine.Task, file value.File, ocr document.OCR) (string, error) {
	doc, err := openDocument(ctx, task, file)
	if err != nil {
		return "", err
	}
	text, problem := document.Text(ctx, doc, ocr)
	if err := tolerate(ctx, task, problem, text != ""); err != nil {
		return "", err
	}
	if problem != nil {
		text += fmt.Sprintf("\n\n[Not read: %v]", problem)
	}
	return text, nil
}

// tolerate makes a notice of a problem with a part of a file, if another part was read.
func tolerate(ctx context.Context, task *engine.Task, problem error, partRead bool) error {
	if _, ocrFailed := errors.AsType[document.OCRError](problem); problem == nil || ocrFailed || !partRead || ctx.Err() != nil {
		return cmp.Or(context.Cause(ctx), problem)
	}
	task.Notify("not read: " + problem.Error())
	return nil
}

// attached returns the files that the option attach gives. A null is no file,
// but a file that is not set is an error: the model would answer without it.
func attached(e *evaluator, attach Template) []value.File {
	list := slices.DeleteFunc(slices.Clone(eval[[]any](e, attach)), func(v any) bool { return v == nil })
	files := filesType.Files(list)
	if len(files) < len(list) && e.err == nil {
		e.err = errors.New("`attach` names a file that is not set; give one, or make its field nullable to go on without")
	}
	return files
}

// withFiles adds files to the latest user message, which then is no longer the stored one.
func withFiles(messages []value.Message, files []value.File) []value.Message {
	at := lastOfRole(messages, value.RoleUser)
	if at < 0 {
		return append(messages, value.Message{Role: value.RoleUser, Files: files})
	}
	own := messages[at].Files
	if files = slices.DeleteFunc(files, func(f value.File) bool { return slices.Contains(own, f) }); len(files) > 0 {
		messages[at] = value.Message{Role: value.RoleUser, Content: messages[at].Content, Files: slices.Concat(own, files)}
	}
	return messages
}
