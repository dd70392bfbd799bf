package nodes

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/singleflight"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/search/document"
)

func readSpec() Spec {
	return Spec{
		Type:    "read",
		Summary: "Gives a file's text.",
		Description: "It reads every [format](documents.md#formats) that a knowledge base does. A `string` field gets the whole text as Markdown, " +
			"and a `documents` field gets its passages. If nothing can be read, the node fails. If a part cannot, " +
			"a notice says which, and so does the end of the text. [Files](files.md) has the details.",
		Options: []Option{
			{Name: "file", Kind: Setting, Type: fileType, Required: true, Description: "The file, such as `${state.scan}`. It is never a path."},
			{Name: "into", Kind: WriteField, Required: true, Accepts: []value.Kind{value.String, value.Documents}, Description: "Where the text goes."},
			{Name: "ocr", Kind: ModelName, Description: "The entry of `models` that reads pictures and scanned pages. Each is read once, and its text is kept with the file."},
		},
		Category:   engine.CategoryRetrieval,
		InRequests: []string{"file"},
		Example: `version: 1
state:
  contract: {type: file, required: true}
  text: string
  notice_days: int
nodes:
  open:
    type: read
    file: ${state.contract}
    into: text
  find:
    type: llm
    prompt: "How many days of notice does this contract ask for? ${state.text}"
    into: notice_days
edges:
  - from: START
    to: open
  - from: open
    to: find
`,
		Build: buildRead,
	}
}

type readNode struct {
	file Template
	into Field
	ocr  Model // may be nil

	reading singleflight.Group // by owner and file
}

func buildRead(b Builder) engine.Action {
	return (&readNode{file: b.Template("file"), into: b.Field("into"), ocr: b.Model("ocr")}).run
}

func (n *readNode) run(ctx context.Context, task *engine.Task) error {
	e := evaluator{env: task}
	files := fileType.Files(eval[any](&e, n.file))
	switch {
	case e.err != nil:
		return e.err
	case len(files) == 0:
		return errors.New("`file` names a file that is not set")
	}
	var read any
	var err error
	if ocr := n.ocrOf(task, files[0]); n.into.Type.Kind == value.String {
		read, err = textOf(ctx, task, files[0], ocr)
	} else {
		read, err = passagesOf(ctx, task, files[0], ocr)
	}
	if err != nil {
		return err
	}
	return n.into.Write(task, read)
}

func passagesOf(ctx context.Context, task *engine.Task, file value.File, ocr document.OCR) ([]value.Document, error) {
	doc, err := openDocument(ctx, task, file)
	if err != nil {
		return nil, err
	}
	const mostProblems = 20
	passages := []value.Document{}
	var problems []error
	for c, err := range document.Chunks(ctx, doc, document.Options{Size: document.DefaultSize, Overlap: document.DefaultOverlap, OCR: ocr}) {
		if err == nil {
			passages = append(passages, value.Document{ID: c.ID, Source: c.Source, Title: c.Title, Text: c.Text, Meta: c.Meta})
		} else if len(problems) < mostProblems {
			problems = append(problems, err)
		}
	}
	return passages, tolerate(ctx, task, errors.Join(problems...), len(passages) > 0)
}

// ocrOf returns nil if the node has no such model.
func (n *readNode) ocrOf(task *engine.Task, file value.File) document.OCR {
	if n.ocr == nil {
		return nil
	}
	var mu sync.Mutex // a task is not safe for concurrent use
	return func(ctx context.Context, mediaType string, picture []byte) (string, error) {
		mu.Lock()
		defer mu.Unlock()
		prompt, err := modelapi.OCRPrompt(mediaType, picture)
		if err != nil {
			return "", err
		}
		// If another task is reading the same picture, wait for the text that it keeps.
		text, done := "", false
		for !done {
			_, _, _ = n.reading.Do(task.User()+file.ID+prompt.Messages[0].Files[0].ID, func() (any, error) {
				text, err = n.textOfPicture(ctx, task, file, prompt)
				done = true
				return nil, nil
			})
		}
		return text, err
	}
}

func (n *readNode) textOfPicture(ctx context.Context, task *engine.Task, file value.File, prompt Prompt) (string, error) {
	request := modelRequest(n.ocr, prompt)
	key := fmt.Sprintln(request.Name, request.Target, prompt.Messages[0].Files[0].ID)
	// A step that runs again must replay its calls, or a subflow would take itself to have changed.
	if text, kept, err := task.FileText(ctx, file, key); err != nil || kept && !task.HasAnswer(request) {
		return text, err
	}
	reply, err := generate(ctx, task, n.ocr, prompt, nil)
	if err != nil {
		return "", err
	}
	text := modelapi.OCRText(reply)
	return text, task.KeepFileText(ctx, file, key, text)
}
