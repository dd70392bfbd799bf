package knowledge

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// An index that no flow opens any more is never refreshed, so it would keep the
// text of deleted documents for good. So every build removes the unused ones.

// removeUnused sets aside the vectors, which were paid for and hold no text.
func (b *Base) removeUnused(ctx context.Context) {
	disk, onDisk := b.folder.(diskFolder)
	if !onDisk {
		return
	}
	defer disk.removeOldSpares()
	for _, file := range disk.list() {
		stem, isLock := strings.CutSuffix(file, ".lock")
		names := namesAt(stem)
		if !isLock || names.lock == b.names.lock || !b.isUnused(names) {
			continue
		}
		const moment = 50 * time.Millisecond // an index that stays locked is in use
		briefly, cancel := context.WithTimeout(ctx, moment)
		if unlock, err := disk.lock(briefly, names.lock); err == nil {
			if b.isUnused(names) {
				disk.remove(names.keywords)
				disk.remove(tempNameOf(names.keywords))
				disk.remove(names.manifest)
				disk.retire(stem)
			}
			unlock()
		}
		cancel()
	}
}

// isUnused reports an earlier index of this entry, or any that holds a deleted file.
func (b *Base) isUnused(names fileNames) bool {
	m := openPart(b.folder, names.manifest, openManifest)
	if m == nil {
		return true
	}
	defer func() { _ = m.Close() }()
	dir := b.config.absoluteDir()
	if m.owner != "" && m.owner == b.config.Owner && m.dir == dir {
		return true
	}
	entries, err := m.entries()
	return err != nil || slices.ContainsFunc(entries, func(e entry) bool {
		path := filepath.FromSlash(e.source)
		if !filepath.IsAbs(path) {
			path = filepath.Join(cmp.Or(m.dir, dir), path)
		}
		_, err := os.Stat(path)
		return errors.Is(err, fs.ErrNotExist)
	})
}

// removeUnused drops this entry's other indexes that are idle, or hold a file which the
// present one lacks. The rest stay for machines that have not been updated yet.
func (s *Shared) removeUnused(ctx context.Context, present []entry) error {
	digests := make(map[string]string, len(present))
	for _, e := range present {
		digests[e.source] = e.digest
	}
	return s.library.DropIndexes(ctx, func(manifest []byte, idle bool) bool {
		m, err := openManifest(memoryFile{bytes.NewReader(manifest)})
		if err != nil {
			return false
		}
		entries, _ := m.entries()
		own := m.owner == s.config.Owner
		if m.owner == "" { // format 1 names none
			own = slices.ContainsFunc(entries, func(e entry) bool { return e.digest != "" && digests[e.source] == e.digest })
		}
		return own && (idle || slices.ContainsFunc(entries, func(e entry) bool {
			_, kept := digests[e.source]
			return !kept
		}))
	})
}
