package document

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding"
)

const (
	maxRecordBytes = 16 << 20
	maxReported    = 20 // bad lines of one file; the rest are counted
)

type record struct{ id, title, text string }

// readRecords streams JSON lines. All it keeps of a record is a hash of its id.
func readRecords(path string, lim limits, out *output) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	in, err := decodeStream(file)
	if err != nil {
		return err
	}
	r := recordReader{limits: lim, out: out, seed: maphash.MakeSeed(), seen: map[uint64]int{}}
	var line []byte
	end := lineEnd(in)
	for number := 1; !out.stopped && err == nil; number++ {
		if line, err = readLine(in, end, line[:0]); err != nil && !errors.Is(err, io.EOF) {
			return lineError{number, err}
		}
		r.read(line, number)
	}
	if r.faults > maxReported {
		return fmt.Errorf("%d more lines have faults", r.faults-maxReported)
	}
	return nil
}

type recordReader struct {
	limits
	out    *output
	seed   maphash.Seed
	seen   map[uint64]int // the line of each id
	faults int
}

func (r *recordReader) read(line []byte, number int) {
	rec, err := parseRecord(line)
	if rec.id != "" {
		hash := maphash.String(r.seed, rec.id)
		if first, taken := r.seen[hash]; taken {
			rec.id, err = "", fmt.Errorf("id %q is already on line %d; this record is known by its line instead", rec.id, first)
		} else {
			r.seen[hash] = number
		}
	}
	if err != nil {
		if r.faults++; r.faults <= maxReported {
			r.out.fail(lineError{number, err})
		}
	}
	if rec.id == "" {
		rec.id = r.out.source + "#L" + strconv.Itoa(number)
	}
	rec.send(r.limits, r.out)
}

func decodeStream(file io.ReadSeeker) (*bufio.Reader, error) {
	enc, err := detect(file)
	if err != nil {
		return nil, err
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	if enc == encoding.Nop {
		return bufio.NewReaderSize(file, sampleBytes), nil
	}
	return bufio.NewReaderSize(enc.NewDecoder().Reader(file), sampleBytes), nil
}

// lineEnd returns LF, unless the text begins with lines that end in CR alone.
func lineEnd(in *bufio.Reader) byte {
	sample, _ := in.Peek(in.Size()) // a failure comes again with the first line
	if bytes.IndexByte(sample, '\n') < 0 && bytes.IndexByte(sample, '\r') >= 0 {
		return '\r'
	}
	return '\n'
}

// readLine appends the next line to buf. Of a line past the limit, it keeps only enough to show that.
func readLine(in *bufio.Reader, end byte, buf []byte) ([]byte, error) {
	for {
		part, err := in.ReadSlice(end)
		if len(buf) <= maxRecordBytes {
			buf = append(buf, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return buf, err
		}
	}
}

// parseRecord returns an empty record for a blank or bad line.
func parseRecord(line []byte) (record, error) {
	if len(line) > maxRecordBytes {
		return record{}, fmt.Errorf("line is longer than the limit of %d MiB", maxRecordBytes>>20)
	}
	line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
	switch {
	case len(line) == 0:
		return record{}, nil
	case !utf8.Valid(line):
		return record{}, errBrokenText
	case line[0] != '{':
		return record{}, errors.New(`expected one JSON object a line, such as {"id": "a", "title": "...", "text": "..."}`)
	}
	// The quick check recurses without bound, so a line that may be nested deeply is left to the careful one.
	if bytes.Count(line, []byte("["))+bytes.Count(line, []byte("{")) > 1000 || !gjson.ValidBytes(line) {
		if err := json.Unmarshal(line, &struct{}{}); err != nil {
			return record{}, fmt.Errorf("invalid JSON: %w", err)
		}
	}
	var id, title, text gjson.Result
	gjson.ParseBytes(line).ForEach(func(key, value gjson.Result) bool {
		switch strings.ToLower(key.Str) {
		case "id":
			id = value
		case "title":
			title = value
		case "text":
			text = value
		}
		return true
	})
	switch {
	case text.Type != gjson.String:
		return record{}, errors.New(`the record needs a "text" that is a string`)
	case id.Type == gjson.JSON || id.IsBool():
		return record{}, errors.New(`"id" must be a string or a number`)
	case title.Type == gjson.JSON:
		return record{}, errors.New(`"title" must be a string`)
	case id.Type == gjson.Number:
		id.Str = id.Raw
	}
	return record{id.Str, strings.TrimSpace(title.String()), text.Str}, nil
}

func (r record) send(lim limits, out *output) {
	text := cmp.Or(strings.TrimSpace(r.text), r.title)
	if text == "" {
		return
	}
	if len(text) <= lim.size || utf8.RuneCountInString(text) <= lim.size {
		out.send(r.id, r.title, text)
		return
	}
	var parts []string
	p := packer{limits: lim, emit: func(text string, _ int) { parts = append(parts, text) }}
	for _, b := range paragraphs(text) {
		p.add(b)
	}
	p.finish()
	if len(parts) == 1 { // it was only blank lines that did not fit
		out.send(r.id, r.title, parts[0])
		return
	}
	for i, part := range parts {
		out.send(r.id+"~"+strconv.Itoa(i+1), r.title, part)
	}
}
