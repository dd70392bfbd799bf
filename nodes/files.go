package nodes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/lists"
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

// generateDespiteFiles asks again without the files that the model refuses, unless they
// are what it is asked about. Otherwise one such file would fail every later turn of its thread.
func generateDespiteFiles(ctx context.Context, task *engine.Task, model Model, prompt Prompt, onText func(string)) (Reply, error) {
	for {
		reply, err := model.Generate(ctx, prompt, onText)
		refusal, isAboutFiles := errors.AsType[modelapi.FileError](err)
		if !isAboutFiles {
			return reply, err
		}
		var names []string
		if prompt.Messages, names = withoutFiles(task, prompt.Messages, refusal.RefusedFiles()); names == nil {
			return reply, err
		}
		task.Notify(fmt.Sprintf("asking again without %s, after: %v", strings.Join(names, ", "), err))
	}
}

// withoutFiles puts a note in place of each refused file that came from a tool or in an earlier run, and names those.
func withoutFiles(task *engine.Task, messages []value.Message, refused []value.File) (_ []value.Message, names []string) {
	messages, current, added := slices.Clone(messages), value.CurrentRequest(messages), task.Added(task.Conversation())
	for i := range messages {
		m := &messages[i]
		if m.Role == value.RoleUser && (m.ID == "" || slices.Contains(current, i) || holdsMessage(added, m.ID)) {
			continue
		}
		m.Files = slices.DeleteFunc(slices.Clone(m.Files), func(f value.File) bool {
			if !slices.Contains(refused, f) {
				return false
			}
			names = append(names, strconv.Quote(f.Name))
			m.Content += fmt.Sprintf("\n[The file %q was here, but it cannot be shown to you.]", f.Name)
			return true
		})
	}
	return messages, names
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

// withFilesNamed puts the conversation's files in place of their names in a model's arguments.
// Of several with one name, it takes the latest.
func withFilesNamed(args map[string]any, parameters []string, history []value.Message) (_ map[string]any, err error) {
	if len(parameters) == 0 {
		return args, nil
	}
	known := map[string]any{}
	for _, file := range (value.Type{Kind: value.Messages}).Files(history) {
		known[file.Name] = file
	}
	find := func(given any) any {
		name := cmp.Or(value.Text(entriesOf(given)["name"]), value.Text(given)) // an edited call shows the whole file
		if given != nil && known[name] == nil {
			err = toolFailure("type", "wrong arguments: the conversation has no file %q; its files are %s", name, value.JSON(append([]string{}, slices.Sorted(maps.Keys(known))...)))
		}
		return known[name]
	}
	args = maps.Clone(args)
	for _, parameter := range parameters {
		if list, isList := args[parameter].([]any); isList {
			args[parameter] = lists.Map(list, find)
		} else if given, isGiven := args[parameter]; isGiven {
			args[parameter] = find(given)
		}
	}
	return args, err
}
