package knowledge

import (
	"context"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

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
	return f.write(ctx, hex.EncodeToString([]byte(key))+textSuffix, text)
}

func (f folderTexts) write(ctx context.Context, name string, text pictureText) error {
	unlock, err := f.folder.lock(ctx, "ocr.busy") // a build of another index may have the same picture
	if err != nil {
		return err
	}
	defer unlock()
	return f.folder.replace(name, func(out io.Writer) error {
		var root wire.Writer
		for _, field := range []string{text.Sealed, text.Document, text.Path, f.owner} {
			root.Text(field)
		}
		return rowfile.NewWriter(out).Finish(root)
	})
}

// removeUnused takes its document from each text whose document has left this entry, or has been
// deleted. It removes the texts that have been without one for as long as spare vectors are kept.
func (f folderTexts) removeUnused(ctx context.Context, digests []string) {
	disk, onDisk := f.folder.(diskFolder)
	if !onDisk {
		return
	}
	digests = slices.Sorted(slices.Values(digests))
	for _, name := range disk.list() {
		if !strings.HasSuffix(name, textSuffix) && !strings.HasSuffix(name, tempNameOf(textSuffix)) {
			continue
		}
		text, owner, _ := f.open(name)
		if text.Document == "" || !strings.HasSuffix(name, textSuffix) {
			if info, err := os.Stat(filepath.Join(string(disk), name)); err == nil && time.Since(info.ModTime()) > spareLife {
				disk.remove(name)
			}
		} else if _, inUse := slices.BinarySearch(digests, text.Document); !inUse {
			if _, err := os.Stat(text.Path); owner == f.owner || errors.Is(err, fs.ErrNotExist) {
				_ = f.write(ctx, name, pictureText{Sealed: text.Sealed}) // or the next build does
			}
		}
	}
}

// libraryTexts keeps texts for all machines. Paths differ between those, so it keeps none.
type libraryTexts struct {
	library Library
	owner   string
}

func (l libraryTexts) get(ctx context.Context, key string) (text pictureText, err error) {
	text.Sealed, text.Document, err = l.library.PictureText(ctx, key)
	return text, err
}

func (l libraryTexts) put(ctx context.Context, key string, text pictureText) error {
	return l.library.PutPictureText(ctx, key, l.owner, text.Document, text.Sealed)
}
