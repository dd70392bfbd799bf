package document

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

const (
	maxRecordBytes = 16 << 20
	maxBrackets    = 1_000_000 // in a line; gjson recurses once for each that is nested
	maxReported    = 20        // bad lines of one file; the rest are counted
)

type record struct {
	id, title, text string
	meta            map[string]any
}

// readRecords streams JSON lines. All it keeps of a record is a hash of its id.
func readRecords(f File, lim limits, out *output) error {
	file, _, err := f.open()
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	in := bufio.NewReader(file)
	start, _ := in.Peek(8) // a failure comes again with the first line
	if err := misnamed(start); err != nil {
		return err
	}
	r := recordReader{limits: lim, out: out, meta: f.Meta, seed: maphash.MakeSeed(), seen: map[uint64]int{}}
	for line, err := range f.Encoding.Lines(in, maxRecordBytes) {
		if err != nil {
			r.fail(withLine(err))
		} else {
			r.read(line.Text, line.Number)
		}
		if out.stopped {
			break
		}
	}
	if r.faults > maxReported {
		return fmt.Errorf("%d more lines have faults", r.faults-maxReported)
	}
	return nil
}

type recordReader struct {
	limits
	out    *output
	meta   map[string]any // of the file
	seed   maphash.Seed
	seen   map[uint64]int // the line of each id
	faults int
}

func (r *recordReader) fail(err error) {
	if r.faults++; r.faults <= maxReported {
		r.out.fail(err)
	}
}

func (r *recordReader) read(line string, number int) {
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
		r.fail(lineError{number, err})
	}
	if rec.id == "" {
		rec.id = r.out.source + "#L" + strconv.Itoa(number)
	}
	r.out.meta = overlaid(rec.meta, r.meta)
	rec.send(r.limits, r.out)
}

// parseRecord returns an empty record for a bad line. It uses gjson, since with
// encoding/json a large corpus takes four times as long to read.
func parseRecord(line string) (record, error) {
	switch line = strings.TrimSpace(line); {
	case line[0] != '{':
		return record{}, errors.New(`expected one JSON object a line, such as {"id": "a", "title": "...", "text": "..."}`)
	case len(line) > maxBrackets && strings.Count(line, "[")+strings.Count(line, "{") > maxBrackets:
		return record{}, fmt.Errorf("the line has more than the limit of %d opening brackets", maxBrackets)
	case !gjson.Valid(line):
		return record{}, errors.New("invalid JSON; check its quotes, backslashes, commas and brackets, and that the record is on one line")
	}
	var id, title, text gjson.Result
	var meta metaReader
	for key, value := range gjson.Parse(line).ForEach {
		switch strings.ToLower(key.Str) {
		case "id":
			id = value
		case "title":
			title = value
		case "text":
			text = value
		default:
			meta.add(key.Str, func() any { return meta.fromJSON(value, 0) })
		}
	}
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
	return record{id.Str, strings.TrimSpace(title.String()), text.Str, meta.result()}, nil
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
