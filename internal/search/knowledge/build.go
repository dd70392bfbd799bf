package knowledge

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/search/document"
	"github.com/graphrun/graphrun/internal/search/index"
)

// A file with more problems than this is cut short in reports.
const maxProblems = 20

// A build brings the saved index up to date, under the folder's lock.
type build struct {
	refreshOptions
	config Config
	folder folder
	texts  textStore
	names  fileNames
	files  listing
	report Report

	digests     []string        // of the files
	retried     map[string]bool // the sources that the last build could not finish
	ocrFailures int             // of files, in a row
}

// errNotSaved means that a file which was just written cannot be opened.
var errNotSaved = fmt.Errorf("%w: it does not read back", errUnwritable)

// keywords updates the chunks, their terms and the manifest.
func (b *build) keywords(ctx context.Context, old *snapshot) error {
	var before []entry
	if old.hasKeywords() && old.Keywords.Verify() == nil {
		before, _ = old.manifest.entries() // without them, every file is read anew
	}
	entries, kept, err := b.compare(ctx, before)
	if err != nil {
		return err
	}
	var id string
	if b.report.Added+b.report.Changed+b.report.Removed == 0 {
		id = old.Keywords.ID
	} else if err := b.folder.replace(b.names.keywords, func(out io.Writer) (err error) {
		id, err = b.writeChunks(ctx, index.NewWriter(out, b.config.Language), entries, kept, old.Keywords)
		return err
	}); err != nil {
		return err
	}
	last := entries[len(entries)-1]
	b.report.Files, b.report.Chunks = len(entries), last.firstPlace+last.chunks
	b.report.Problems = append(problemsOf(entries), b.files.problems...)
	b.notifyOf(b.files.problems)
	if before == nil && b.notify {
		b.advise()
	}
	return b.folder.replace(b.names.manifest, func(out io.Writer) error { return writeManifest(out, b.config, id, entries) })
}

// advise tells the run that first builds an index what Index would report.
func (b *build) advise() {
	if len(b.files.skipped) > 0 {
		b.config.notice(document.DescribeSkipped(b.files.skipped))
	}
	if chunks := openPart(b.folder, b.names.keywords, index.OpenKeywords); chunks != nil {
		if advice := languageAdvice(b.config, chunks); advice != "" {
			b.config.notice(advice)
		}
		_ = chunks.Close() // it was only read
	}
}

// compare returns an entry for each present file, and whether its content is
// what the old index holds.
func (b *build) compare(ctx context.Context, before []entry) (entries []entry, kept []bool, err error) {
	known := make(map[string]entry, len(before))
	b.retried = map[string]bool{}
	for _, e := range before {
		if known[e.source] = e; e.digest == "" {
			b.retried[e.source] = true
		}
	}
	for i, file := range b.files.files {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		e, found := known[file.Source]
		delete(known, file.Source)
		digest, stamp := e.digest, b.files.stamps[i]
		if stamp == "" || stamp != e.stamp {
			digest = digestOf(file)
		}
		if digest == "" {
			stamp = "" // so that it is tried again
		}
		switch {
		case !found:
			b.report.Added++
		case digest != e.digest:
			b.report.Changed++
		}
		kept = append(kept, found && digest == e.digest)
		e.source, e.stamp, e.digest = file.Source, stamp, digest
		entries, b.digests = append(entries, e), append(b.digests, digest)
	}
	b.report.Removed = len(known)
	return entries, kept, nil
}

// writeChunks writes a new index and notes in entries where each file went.
// Files that were kept are copied from the old index and not parsed again.
func (b *build) writeChunks(ctx context.Context, w *index.Writer, entries []entry, kept []bool, old *index.Keywords) (id string, err error) {
	b.advance(0, len(entries))
	for i := range entries {
		e, first := &entries[i], w.Len()
		if kept[i] {
			err = eachChunk(ctx, old, e.firstPlace, e.chunks, w.Add)
		} else {
			err = b.read(ctx, b.files.files[i], e, w)
		}
		if err != nil {
			return "", err
		}
		e.firstPlace, e.chunks = first, w.Len()-first
		b.advance(i+1, len(entries))
	}
	return w.Finish()
}

func eachChunk(ctx context.Context, from *index.Keywords, first, count int, visit func(value.Document)) error {
	for place := first; place < first+count; place++ {
		chunk, err := from.Chunk(place)
		if err != nil {
			return err
		}
		visit(chunk)
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

// read adds the chunks of a file, and notes in its entry what was wrong with it.
func (b *build) read(ctx context.Context, file document.File, e *entry, w *index.Writer) error {
	path, _ := filepath.Abs(file.Path) // it has been listed, so the working folder is known
	pictures := &pictureReader{config: b.config, texts: b.texts, file: pictureText{Document: e.digest, Path: path}}
	var problems []string
	unlisted := 0
	for chunk, problem := range document.Chunks(ctx, file, document.Options{Size: b.config.ChunkSize, Overlap: b.config.ChunkOverlap, OCR: pictures.ocr()}) {
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case problem == nil:
			w.Add(value.Document{ID: chunk.ID, Source: chunk.Source, Title: chunk.Title, Text: chunk.Text, Meta: chunk.Meta})
		case len(problems) < maxProblems:
			problems = append(problems, problem.Error())
		default:
			unlisted++
		}
	}
	if unlisted > 0 {
		problems = append(problems, fmt.Sprintf("%s: and %d more", file.Source, unlisted))
	}
	if err := cmp.Or(ctx.Err(), b.account(pictures, e)); err != nil {
		return err
	}
	e.problems = problems
	b.notifyOf(problems)
	return nil
}

// account leaves a file that the model failed on without a version, so that the next refresh reads it again.
func (b *build) account(pictures *pictureReader, e *entry) error {
	if b.report.Pictures += pictures.read; pictures.read > 0 {
		b.ocrFailures = 0
	}
	if pictures.failed == nil || pictures.broken != nil {
		return pictures.broken
	}
	e.stamp, e.digest, b.report.Partial = "", "", true
	if !b.retried[e.source] {
		b.ocrFailures++
	}
	if b.ocrFailures >= maxOCRFailures {
		return fmt.Errorf("reading pictures failed for %d files in a row, the last being %s: %w", b.ocrFailures, e.source, pictures.failed)
	}
	return nil
}

func (b *build) notifyOf(problems []string) {
	for _, problem := range problems {
		if b.notify {
			b.config.Notify(problem)
		}
	}
}

func problemsOf(entries []entry) []string {
	problems := []string{}
	for _, e := range entries {
		problems = append(problems, e.problems...)
	}
	return problems
}
