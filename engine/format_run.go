package engine

import (
	"github.com/graphrun/graphrun/internal/storage/wire"
)

func writeOptionalFailure(w *wire.Writer, f *Failure) {
	if w.Bool(f != nil); f != nil {
		writeFailure(w, *f)
	}
}

func readOptionalFailure(r *wire.Reader) *Failure {
	if !r.Bool() {
		return nil
	}
	return new(readFailure(r))
}

// threadBody is the engine's part of a thread's header.
type threadBody struct {
	usage    Usage
	metadata map[string]any
}

func encodeThreadBody(b threadBody) []byte {
	var w wire.Writer
	writeUsage(&w, b.usage)
	writeValue(&w, b.metadata)
	return w
}

func decodeThreadBody(body []byte) (threadBody, error) {
	r := wire.NewReader(string(body))
	b := threadBody{usage: readUsage(r), metadata: readMap(r)}
	return b, r.Close()
}

func encodeEntry(e *entry) []byte {
	var w wire.Writer
	w.Byte(byte(e.kind))
	w.Time(e.at)
	writeValue(&w, e.response.Value)
	w.Text(e.response.Model)
	writeUsage(&w, e.response.Usage)
	writeOptionalFailure(&w, e.failure)
	if w.Bool(e.question != nil); e.question != nil {
		writeQuestion(&w, e.question)
	}
	return w
}

func decodeEntry(body []byte) (*entry, error) {
	r := wire.NewReader(string(body))
	e := &entry{
		kind: CallKind(r.Byte()), at: r.Time(),
		response: Response{Value: readValue(r), Model: r.Text(), Usage: readUsage(r)},
		failure:  readOptionalFailure(r),
	}
	if r.Bool() {
		e.question = readQuestion(r)
	}
	return e, r.Close()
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

func encodeExchanges(exchanges []Exchange) []byte {
	var w wire.Writer
	wire.WriteList(&w, exchanges, func(w *wire.Writer, e Exchange) {
		w.Text(e.Node)
		w.Int(e.Index)
		w.Byte(byte(e.Kind))
		w.Text(e.Name)
		writeValue(w, e.Request)
		writeValue(w, e.Response)
	})
	return w
}

func decodeExchanges(body []byte) ([]Exchange, error) {
	r := wire.NewReader(string(body))
	exchanges := wire.ReadList(r, func(r *wire.Reader) Exchange {
		return Exchange{
			Node: r.Text(), Index: r.Int(), Kind: CallKind(r.Byte()), Name: r.Text(),
			Request: readValue(r), Response: readValue(r),
		}
	})
	return exchanges, r.Close()
}
