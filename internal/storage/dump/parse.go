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

type parser struct {
	in      *bufio.Reader
	number  int // of the line last read
	counts  Counts
	threads map[text]bool
}

func parse(r io.Reader, to sink) error {
	p := &parser{in: bufio.NewReaderSize(r, maxStart), threads: map[text]bool{}}
	if err := p.header(); err != nil {
		return err
	}
	for {
		l, err := p.next()
		switch {
		case err != nil:
		case l.End != nil:
			return p.end(*l.End)
		case l.Thread != nil:
			err = p.thread(l.Thread, to)
		case l.Item != nil:
			err = p.item(l.Item, to)
		case l.Cache != nil:
			err = p.entry(l.Cache, to)
		default:
			err = p.malformed(errors.New("expected a thread, an item, a cache entry or the end"))
		}
		if err != nil {
			return err
		}
	}
}

func (p *parser) malformed(cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("%w: line %d: %w", ErrMalformed, p.number, cause)
}

const (
	maxStart = 64 << 10 // of a line before its body or vector, which come last
	maxLine  = 512 << 20

	backupHint = "; a backup is not a dump, and is opened with --db"
)

// readLine returns no bytes at the end. Unlike textfile.Lines it gives up on a line
// as soon as that cannot be part of a dump, so a wrong file or pipe fails at once.
func (p *parser) readLine() ([]byte, error) {
	var parts [][]byte
	for {
		part, err := p.in.ReadSlice('\n')
		switch {
		case err == nil, errors.Is(err, io.EOF):
			line := slices.Concat(append(parts, part)...)
			if len(line) > 0 {
				p.number++
			}
			return line, nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return nil, err
		case parts == nil && (p.number == 0 || !bytes.Contains(part, []byte(`"body"`)) && !bytes.Contains(part, []byte(`"vector"`))):
			p.number++
			return nil, p.malformed(errors.New("it is too long for a line without a stored record" + backupHint))
		case len(parts) >= maxLine/maxStart:
			p.number++
			return nil, p.malformed(fmt.Errorf("it is longer than the limit of %d MiB", maxLine>>20))
		}
		parts = append(parts, bytes.Clone(part))
	}
}

// read returns the next line that is not blank, or "" at the end.
func (p *parser) read() (string, error) {
	for {
		data, err := p.readLine()
		if len(data) == 0 {
			return "", err
		}
		text, err := textfile.Verbatim(data)
		switch text = strings.TrimSpace(text); {
		case err != nil && p.number == 1:
			return "", p.malformed(errors.New("the text is not UTF-8" + backupHint))
		case err != nil:
			return "", p.malformed(errors.New("the text is not UTF-8"))
		case text != "":
			return text, nil
		}
	}
}

// header is lenient about other fields, which a newer version may have.
func (p *parser) header() error {
	data, err := p.read()
	var first line
	switch {
	case err != nil:
		return err
	case data == "":
		return fmt.Errorf("%w: it is empty", ErrMalformed)
	case json.Unmarshal([]byte(data), &first) != nil || first.Version < 1:
		return p.malformed(fmt.Errorf(`expected {"graphrun_dump":%d}`, version))
	case first.Version > version:
		return p.malformed(fmt.Errorf("a newer graphrun wrote it in version %d, and this one reads version %d", first.Version, version))
	}
	return nil
}

func (p *parser) next() (l line, err error) {
	data, err := p.read()
	if err != nil {
		return l, err
	}
	if data == "" {
		return l, fmt.Errorf("%w: it is cut off after line %d", ErrMalformed, p.number)
	}
	decoder := json.NewDecoder(strings.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&l); err != nil {
		return l, p.malformed(explain(err))
	}
	kinds := []bool{l.Version != 0, l.Thread != nil, l.Record != nil, l.Item != nil, l.Cache != nil, l.End != nil}
	if slices.Contains(kinds[slices.Index(kinds, true)+1:], true) || decoder.InputOffset() != int64(len(data)) {
		return l, p.malformed(errors.New("it holds more than one thing"))
	}
	return l, nil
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

func (p *parser) thread(header *threadLine, to sink) error {
	if header.ID == nil {
		return p.malformed(errors.New("the thread has no id"))
	}
	c := store.Commit{Thread: header.thread(), Restore: true}
	if p.threads[*header.ID] {
		return p.malformed(fmt.Errorf("thread %q appears twice", *header.ID))
	}
	if err := p.malformed(rules.CheckThread(c.Thread.ID, c.Thread.ID, c.Thread.User, header.Revision, true)); err != nil {
		return err
	}
	for range header.Records {
		l, err := p.next()
		if err != nil {
			return err
		}
		if l.Record == nil {
			return p.malformed(fmt.Errorf("thread %q has only %d of its %d records", *header.ID, len(c.Put), header.Records))
		}
		record := store.Record{Table: l.Record.Table, Key: string(l.Record.Key), Body: l.Record.Body}
		for l.Record.More {
			if l, err = p.next(); err != nil {
				return err
			}
			if l.Record == nil || l.Record.Table != record.Table || string(l.Record.Key) != record.Key {
				return p.malformed(errors.New("expected the rest of the record before it"))
			}
			record.Body = append(record.Body, l.Record.Body...)
		}
		if len(c.Put) > 0 && !precedes(c.Put[len(c.Put)-1], record) {
			return p.malformed(errors.New("the record is repeated or out of order"))
		}
		c.Put = append(c.Put, record)
		if err := p.malformed(rules.CheckKey(record.Key, "")); err != nil {
			return err
		}
	}
	p.threads[*header.ID] = true
	p.counts.Threads++
	return to.thread(c)
}

func precedes(a, b store.Record) bool {
	return a.Table < b.Table || a.Table == b.Table && a.Key < b.Key
}

func (p *parser) item(l *itemLine, to sink) error {
	if len(l.Vector)%4 != 0 {
		return p.malformed(errors.New("a vector must have four bytes a dimension"))
	}
	ns, item := l.item()
	if err := p.malformed(rules.CheckItem(ns, item.Key, item.Owner)); err != nil {
		return err
	}
	p.counts.Items++
	return to.item(ns, item)
}

func (p *parser) entry(l *cacheLine, to sink) error {
	entry := store.Entry{Key: string(l.Key), Owner: string(l.Owner), Body: l.Body, ExpiresAt: l.ExpiresAt}
	if err := p.malformed(rules.CheckKey(entry.Key, entry.Owner)); err != nil {
		return err
	}
	p.counts.Entries++
	return to.entry(entry)
}

func (p *parser) end(want Counts) error {
	if got := p.counts; got != want {
		return p.malformed(fmt.Errorf("it should hold %d threads, %d items and %d cache entries, but holds %d, %d and %d",
			want.Threads, want.Items, want.Entries, got.Threads, got.Items, got.Entries))
	}
	data, err := p.read()
	if data != "" {
		return p.malformed(errors.New("it follows the end of the dump"))
	}
	return err
}
