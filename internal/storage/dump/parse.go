package dump

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/rules"
	"github.com/graphrun/graphrun/internal/text/textfile"
)

// ErrMalformed reports input that is not a whole dump.
var ErrMalformed = errors.New("not a valid dump")

// A sink receives the contents of a dump, after each part has been checked.
type sink interface {
	thread(c store.Commit) error
	item(ns store.Namespace, item store.Item) error
	entry(e store.Entry) error
}

// A parser keeps its first error, and reads nothing after it.
type parser struct {
	in      *bufio.Reader
	number  int // of the line last read
	counts  Counts
	threads map[text]bool
	err     error
}

func parse(r io.Reader, to sink) error {
	p := &parser{in: bufio.NewReaderSize(r, maxStart), threads: map[text]bool{}}
	p.header()
	for p.err == nil {
		switch l := p.next(); {
		case l.End != nil:
			p.end(*l.End)
			return p.err
		case l.Thread != nil:
			p.thread(l.Thread, to)
		case l.Item != nil:
			p.item(l.Item, to)
		case l.Cache != nil:
			p.entry(l.Cache, to)
		default:
			p.failf("expected a thread, an item, a cache entry or the end")
		}
	}
	return p.err
}

// check blames err, if any, on the current line, and reports whether all is well so far.
func (p *parser) check(err error) bool {
	if p.err == nil && err != nil {
		p.err = fmt.Errorf("%w: line %d: %w", ErrMalformed, p.number, err)
	}
	return p.err == nil
}

func (p *parser) failf(format string, args ...any) { p.check(fmt.Errorf(format, args...)) }

const (
	maxStart = 64 << 10 // of a line before its body or vector, which come last
	maxLine  = 512 << 20

	backupHint = "; a backup is not a dump, and is opened with --db"
)

// readLine returns no bytes at the end. Unlike textfile.Lines it gives up on a line
// as soon as that cannot be part of a dump, so a wrong file or pipe fails at once.
func (p *parser) readLine() []byte {
	var parts [][]byte
	for p.err == nil {
		part, err := p.in.ReadSlice('\n')
		if parts == nil && len(part) > 0 {
			p.number++
		}
		switch {
		case err == nil, errors.Is(err, io.EOF):
			return slices.Concat(append(parts, part)...)
		case !errors.Is(err, bufio.ErrBufferFull):
			p.err = err
		case parts == nil && (p.number == 1 || !bytes.Contains(part, []byte(`"body"`)) && !bytes.Contains(part, []byte(`"vector"`))):
			p.failf("it is too long for a line without a stored record" + backupHint)
		case len(parts) >= maxLine/maxStart:
			p.failf("it is longer than the limit of %d MiB", maxLine>>20)
		}
		parts = append(parts, bytes.Clone(part))
	}
	return nil
}

// read returns the next line that is not blank, or "" at the end.
func (p *parser) read() string {
	for data := p.readLine(); len(data) > 0; data = p.readLine() {
		text, err := textfile.Verbatim(data)
		switch text = strings.TrimSpace(text); {
		case err != nil && p.number == 1:
			p.failf("the text is not UTF-8" + backupHint)
		case err != nil:
			p.failf("the text is not UTF-8")
		case text != "":
			return text
		}
	}
	return ""
}

// header is lenient about other fields, which a newer version may have.
func (p *parser) header() {
	var first line
	switch data := p.read(); {
	case data == "":
		p.err = cmp.Or(p.err, fmt.Errorf("%w: it is empty", ErrMalformed))
	case json.Unmarshal([]byte(data), &first) != nil || first.Version < 1:
		p.failf(`expected {"graphrun_dump":%d}`, version)
	case first.Version > version:
		p.failf("a newer graphrun wrote it in version %d, and this one reads version %d", first.Version, version)
	}
}

// next returns the next line, or an empty one after an error.
func (p *parser) next() (l line) {
	data := p.read()
	if data == "" {
		p.err = cmp.Or(p.err, fmt.Errorf("%w: it is cut off after line %d", ErrMalformed, p.number))
		return line{}
	}
	decoder := json.NewDecoder(strings.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&l); err != nil {
		p.check(explain(err))
		return line{}
	}
	kinds := []bool{l.Version != 0, l.Thread != nil, l.Record != nil, l.Item != nil, l.Cache != nil, l.End != nil}
	if slices.Contains(kinds[slices.Index(kinds, true)+1:], true) || decoder.InputOffset() != int64(len(data)) {
		p.failf("it holds more than one thing")
		return line{}
	}
	return l
}

// explain keeps Go's type names out of a decoding error.
func explain(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("it is cut off")
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s cannot be a JSON %s", cmp.Or(wrong.Field, "a line"), wrong.Value)
	}
	if wrong, ok := errors.AsType[*time.ParseError](err); ok {
		return fmt.Errorf("%q is not a time like 2026-01-31T08:00:00Z", wrong.Value)
	}
	return errors.New(strings.TrimPrefix(err.Error(), "json: "))
}

func (p *parser) thread(header *threadLine, to sink) {
	if header.ID == nil {
		p.failf("the thread has no id")
		return
	}
	if p.threads[*header.ID] {
		p.failf("thread %q appears twice", *header.ID)
	}
	p.threads[*header.ID] = true
	c := store.Commit{Thread: header.thread(), Restore: true}
	p.check(rules.CheckThread(c.Thread.ID, c.Thread.ID, c.Thread.User, header.Revision, true))
	for i := range header.Records {
		l := p.next().Record
		if l == nil {
			p.failf("thread %q has only %d of its %d records", *header.ID, i, header.Records)
			return
		}
		record := p.record(l)
		if i > 0 && !precedes(c.Put[i-1], record) {
			p.failf("the record is repeated or out of order")
		}
		p.check(rules.CheckKey(record.Key, ""))
		c.Put = append(c.Put, record)
	}
	if p.err == nil {
		p.counts.Threads++
		p.err = to.thread(c)
	}
}

// record joins the lines of the record that begins with l.
func (p *parser) record(l *recordLine) store.Record {
	record := store.Record{Table: l.Table, Key: string(l.Key), Body: l.Body}
	for l.More {
		if l = p.next().Record; l == nil || l.Table != record.Table || string(l.Key) != record.Key {
			p.failf("expected the rest of the record before it")
			break
		}
		record.Body = append(record.Body, l.Body...)
	}
	return record
}

func precedes(a, b store.Record) bool {
	return a.Table < b.Table || a.Table == b.Table && a.Key < b.Key
}

func (p *parser) item(l *itemLine, to sink) {
	if len(l.Vector)%4 != 0 {
		p.failf("a vector must have four bytes a dimension")
	}
	if ns, item := l.item(); p.check(rules.CheckItem(ns, item.Key, item.Owner)) {
		p.counts.addItem(item.Table, item.Key)
		p.err = to.item(ns, item)
	}
}

func (p *parser) entry(l *cacheLine, to sink) {
	entry := store.Entry{Key: string(l.Key), Owner: string(l.Owner), Body: l.Body, ExpiresAt: l.ExpiresAt}
	if p.check(rules.CheckKey(entry.Key, entry.Owner)) {
		p.counts.Entries++
		p.err = to.entry(entry)
	}
}

func (p *parser) end(want Counts) {
	if got := p.counts; got != want {
		p.failf("it should hold %d threads, %d items and %d cache entries, but holds %d, %d and %d",
			want.Threads, want.Items+want.Files, want.Entries, got.Threads, got.Items+got.Files, got.Entries)
	}
	if p.read() != "" {
		p.failf("it follows the end of the dump")
	}
}
