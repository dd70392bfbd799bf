package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/storage/filestore"
	"github.com/graphrun/graphrun/internal/text/media"
)

// Uploads are the bytes of files on their way into a thread. A copy may be added to on its own.
type Uploads struct{ files []upload }

type upload struct {
	id   string
	data []byte // nil for a file that is stored already
}

// maxUploads bounds the commits that one input can cause.
const maxUploads = 1000

// AddFile sends a file's bytes along with an input. Put the File that it returns
// in a field, in a message, or in [Input.Attach]. mediaType may be empty.
func (u *Uploads) AddFile(name, mediaType string, data []byte) (value.File, error) {
	file, err := media.Describe(name, mediaType, data)
	switch {
	case err != nil:
		return file, refuse(err)
	case u.has(file.ID):
	case len(u.files) == maxUploads:
		return file, refusef("one input may bring %d files at most", maxUploads)
	default:
		u.files = append(slices.Clip(u.files), upload{file.ID, data})
	}
	return file, nil
}

func (u *Uploads) has(id string) bool {
	return slices.ContainsFunc(u.files, func(f upload) bool { return f.id == id })
}

// Stage stores the files of an input that will reach its thread later, without its Uploads.
func (t Threads) Stage(ctx context.Context, thread, owner string, u Uploads) error {
	if err := (Thread{ID: thread, User: owner}).CheckOwner("", t.user); err != nil {
		return err
	}
	for _, f := range u.files {
		if err := filestore.Of(t.items, owner).Keep(ctx, thread, f.id, f.data, time.Now()); err != nil {
			return err
		}
	}
	return nil
}

// inputFiles are the files that an input brings, and those that it names.
type inputFiles struct {
	Uploads
	named    []value.File
	attached []value.File // to its message or answer
}

func inputFilesOf(u Uploads, writes []write) inputFiles {
	in := inputFiles{Uploads: u}
	for _, w := range writes {
		if edits, ok := w.value.([]edit); ok {
			for _, e := range edits {
				in.named = append(in.named, e.message.Files...)
			}
		} else {
			in.named = append(in.named, w.field.Type.Files(w.value)...)
		}
	}
	return in
}

// receiveFiles refuses an input that names a file which is not its owner's. The
// files are stored by the first commit, so a request that is refused leaves none.
func (inv *invocation) receiveFiles(ctx context.Context, in inputFiles) error {
	if len(in.files)+len(in.named) > 0 && inv.header.User == "" {
		return refusef("thread %q has no user yet, so it cannot hold a file; start a run on it first", inv.header.ID)
	}
	for _, file := range in.named {
		if in.has(file.ID) {
			continue
		}
		if has, err := inv.files().Has(ctx, file.ID); err != nil {
			return err
		} else if !has {
			return refuse(notStored(file))
		}
		in.files = append(slices.Clip(in.files), upload{id: file.ID})
	}
	if inv.uploads, inv.attached = in.files, in.attached; len(in.files) > 0 {
		inv.beforeCommit = inv.keepUploads
	}
	return nil
}

func (inv *invocation) keepUploads(ctx context.Context) error {
	for _, f := range inv.uploads {
		if err := inv.files().Keep(ctx, inv.header.ID, f.id, f.data, time.Time{}); err != nil {
			return fmt.Errorf("storing the file %s: %w", f.id, err)
		}
	}
	return nil
}

func (inv *invocation) files() filestore.Owned { return filestore.Of(inv.store, inv.header.User) }

// notStored reads the same whether another user has the file or nobody does.
func notStored(file value.File) error {
	return fmt.Errorf("this user has no stored file %q with the id %.64q", file.Name, file.ID)
}

// noteUnopened warns of a run that has answered a message without a look at its files.
func (inv *invocation) noteUnopened() {
	if len(inv.attached) == 0 || inv.run.status != Done || inv.options.Around != nil {
		return // a mocked call opens nothing
	}
	file := inv.attached[0]
	if _, opened := inv.opened.Load(file.ID); opened {
		return
	}
	for _, f := range inv.graph.Fields {
		if f.Type.HoldsFiles() && slices.Contains(f.Type.Files(inv.state.values[f.Name]), file) {
			return
		}
	}
	inv.emit(Event{Kind: EventNotice, Text: fmt.Sprintf("no node opened the message's file %q; a node with a `prompt` is sent only the files that its `attach` names", file.Name)})
}

// OpenFile returns the bytes of a file that the thread's owner has stored. They must not be changed.
func (t *Task) OpenFile(ctx context.Context, file value.File) ([]byte, error) {
	inv := t.graph.inv
	if inv.player != nil {
		return nil, inv.player.openFile(t, file)
	}
	inv.opened.Store(file.ID, true)
	for _, f := range inv.uploads {
		if f.id == file.ID && f.data != nil {
			return f.data, nil
		}
	}
	data, held, err := inv.files().Read(ctx, inv.header.ID, file.ID)
	if err == nil && !held { // it came through long-term memory, and must now outlast the thread that brought it
		err = inv.files().Keep(ctx, inv.header.ID, file.ID, data, time.Time{})
	}
	if errors.Is(err, store.ErrNotFound) {
		err = notStored(file)
	}
	return data, err
}

// StoreFile stores bytes for the thread's owner, and returns the File that names them.
// Use it only inside Do. mediaType may be empty.
func (t *Task) StoreFile(ctx context.Context, name, mediaType string, data []byte) (value.File, error) {
	t.storedFile = true
	file, err := media.Describe(name, mediaType, data)
	if err != nil {
		return file, err
	}
	return file, t.graph.inv.files().Keep(ctx, t.Thread(), file.ID, data, time.Time{})
}

// FileText returns text that [Task.KeepFileText] has kept, in any thread of this owner.
func (t *Task) FileText(ctx context.Context, file value.File, key string) (text string, found bool, err error) {
	return t.graph.inv.files().Text(ctx, file.ID, key)
}

// KeepFileText keeps text that was costly to read from a file, for as long as the file is stored.
func (t *Task) KeepFileText(ctx context.Context, file value.File, key, text string) error {
	return t.graph.inv.files().KeepText(context.WithoutCancel(ctx), file.ID, key, text)
}
