package engine

import (
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/storage/wire"
)

// A stored journal entry begins with a tag that says what it holds. Optional fields go at its end.
const (
	entryCall     wire.Tag = iota + 1 // the outcome of a call
	entryFailure                      // the same, followed by its failure
	entryQuestion                     // a time and a question
	entryNote                         // a time and a value that the engine keeps for itself; either may be zero
)

// The optional fields of an entry.
const (
	entryEdited wire.Tag = iota + 1
	entryBy
	entryFiles
	entryCached
)

func encodeEntry(e *entry) []byte {
	var w wire.Writer
	switch {
	case e.question != nil:
		w.Tag(entryQuestion)
		w.Time(e.at)
		writeQuestion(&w, e.question)
	case e.failure != nil:
		w.Tag(entryFailure)
		writeOutcome(&w, e)
		writeFailure(&w, *e.failure)
	case e.kind != 0 || e.response.Model != "" || e.response.Usage != Usage{}:
		w.Tag(entryCall)
		writeOutcome(&w, e)
	default:
		w.Tag(entryNote)
		w.Time(e.at)
		writeValue(&w, e.response.Value)
	}
	if e.edited != nil {
		w.Tag(entryEdited)
		writeValue(&w, e.edited)
	}
	if e.question != nil && e.question.by != "" {
		w.Tag(entryBy)
		w.Text(e.question.by)
	}
	if e.question != nil && len(e.question.files) > 0 {
		w.Tag(entryFiles)
		writeValue(&w, value.FileList(e.question.files))
	}
	if e.cached {
		w.Tag(entryCached)
	}
	return w
}

func decodeEntry(body []byte) (*entry, error) {
	r, e := wire.NewReader(string(body)), &entry{}
	switch {
	case r.Tag(entryQuestion):
		e.at, e.question = r.Time(), readQuestion(r)
	case r.Tag(entryFailure):
		readOutcome(r, e)
		e.failure = new(readFailure(r))
	case r.Tag(entryCall):
		readOutcome(r, e)
	case r.Tag(entryNote):
		e.at, e.response.Value = r.Time(), readValue(r)
	default: // format 1 has no tag, and every entry has every part
		readOutcome(r, e)
		if e.failure = readOptionalFailure(r); r.Bool() {
			e.question = readQuestion(r)
		}
	}
	if r.Tag(entryEdited) {
		e.edited = readValue(r)
	}
	if e.question != nil && r.Tag(entryBy) {
		e.question.by = r.Text()
	}
	if e.question != nil && r.Tag(entryFiles) {
		e.question.files = value.ListOf(value.FileType()).Files(readValue(r))
	}
	e.cached = r.Tag(entryCached)
	return e, r.Close()
}

func writeOutcome(w *wire.Writer, e *entry) {
	w.Uint(uint64(e.kind))
	w.Time(e.at)
	writeValue(w, e.response.Value)
	w.Text(e.response.Model)
	writeUsage(w, e.response.Usage)
}

func readOutcome(r *wire.Reader, e *entry) {
	e.kind, e.at = CallKind(r.Uint()), r.Time() //nolint:gosec // it was written from a CallKind
	e.response = Response{Value: readValue(r), Model: r.Text(), Usage: readUsage(r)}
}

func writeQuestion(w *wire.Writer, q *storedQuestion) {
	w.Int(q.order)
	w.Text(q.node)
	w.Text(q.text)
	w.Text(q.tool)
	writeValue(w, q.args)
	w.Byte(byte(q.stage))
	w.Text(q.answer)
}

func readQuestion(r *wire.Reader) *storedQuestion {
	return &storedQuestion{
		order: r.Int(), node: r.Text(), text: r.Text(), tool: r.Text(), args: readValue(r),
		stage: stage(r.Byte()), answer: r.Text(),
	}
}
