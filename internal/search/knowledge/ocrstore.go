package knowledge

import (
	"context"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/search/rowfile"
	"github.com/graphrun/graphrun/internal/storage/wire"
)

const textSuffix = ".ocr"

// folderTexts keeps each text in a file of its own, which all the indexes in the folder share.
type folderTexts struct {
	folder folder
	owner  string
}

func (f folderTexts) get(_ context.Context, key string) (pictureText, error) {
	text, _, ok := f.open(hex.EncodeToString([]byte(key)) + textSuffix)
	if !ok {
		return text, store.ErrNotFound
	}
	return text, nil
}

func (f folderTexts) open(name string) (text pictureText, owner string, ok bool) {
	rows := openPart(f.folder, name, rowfile.Open)
	if rows == nil {
		return text, "", false
	}
	defer func() { _ = rows.Close() }()
	r := wire.NewReader(rows.Root)
	return pictureText{r.Text(), r.Text(), r.Text()}, r.Text(), r.Close() == nil
}

func (f folderTexts) put(ctx context.Context, key string, text pictureText) error {
	unlock, err := f.folder.lock(ctx, "ocr.busy") // a build of another index may have the same picture
	if err != nil {
		return err
	}
	defer unlock()
	return f.folder.replace(hex.EncodeToString([]byte(key))+textSuffix, func(out io.Writer) error {
		var root wire.Writer
		for _, field := range []string{text.Text, text.Document, text.Path, f.owner} {
			root.Text(field)
		}
		return rowfile.NewWriter(out).Finish(root)
	})
}

// removeUnused drops the texts of documents that have left this entry, or have been deleted.
func (f folderTexts) removeUnused(digests []string) {
	disk, onDisk := f.folder.(diskFolder)
	if !onDisk {
		return
	}
	digests = slices.Sorted(slices.Values(digests))
	files, _ := os.ReadDir(string(disk)) // what cannot be listed could not be built either
	for _, file := range files {
		if !strings.HasSuffix(file.Name(), textSuffix) && !strings.HasSuffix(file.Name(), tempNameOf(textSuffix)) {
			continue
		}
		text, owner, ok := f.open(file.Name())
		if _, inUse := slices.BinarySearch(digests, text.Document); inUse || !ok && !strings.HasSuffix(file.Name(), textSuffix) {
			continue // the last is being written
		}
		if _, err := os.Stat(text.Path); owner == f.owner || errors.Is(err, fs.ErrNotExist) {
			disk.remove(file.Name())
		}
	}
}

// libraryTexts keeps texts for all machines. Paths differ between those, so it keeps none.
type libraryTexts struct {
	library Library
	owner   string
}

func (l libraryTexts) get(ctx context.Context, key string) (text pictureText, err error) {
	text.Text, text.Document, err = l.library.PictureText(ctx, key)
	return text, err
}

func (l libraryTexts) put(ctx context.Context, key string, text pictureText) error {
	return l.library.PutPictureText(ctx, key, l.owner, text.Document, text.Text)
}
