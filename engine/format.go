package engine

import (
	"encoding/binary"
	"maps"
	"slices"
	"time"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/storage/codec"
	"github.com/graphrun/graphrun/internal/storage/wire"
)

// The tables of a thread. Their numbers, and the order of the parts of each
// record, are the stored format.
const (
	tableCheckpoints store.Table = iota // by checkpoint
	tableSnapshots                      // by checkpoint
	tableRuns                           // by run
	tableJournal                        // of the step after the head
	tableTraces                         // by checkpoint
	tableRequests                       // the run that served each Options.Key
	tableReplies                        // by Options.Key and then in order, under Options.Restartable
	tableFailures                       // by the checkpoint that they follow, and then in order
	tableVars                           // the large vars of runs, by hash
)

// The optional fields of a NodeRun; see [wire.Tag].
const (
	nodeCaughtInside wire.Tag = iota + 1
	nodeContinues
	nodeHandedTo
	nodeCached
	nodeLog
)

// The optional fields of a checkpoint and of a snapshot.
const (
	stateHolders wire.Tag = iota + 1
	stateChains
	checkpointRenamed
	snapshotNotes
	checkpointDialogue
)

func writeValue(w *wire.Writer, v any) {
	// The length comes first but is known only after encoding, so it is inserted.
	start := len(*w)
	encoded := codec.Encode(*w, v)
	var size [binary.MaxVarintLen64]byte
	*w = slices.Insert(encoded, start, binary.AppendUvarint(size[:0], uint64(len(encoded)-start))...)
}

func readValue(r *wire.Reader) any {
	v, err := codec.Decode(r.Text())
	if err != nil {
		r.FailWith(err)
	}
	return v
}

func readMap(r *wire.Reader) map[string]any {
	entries, ok := readValue(r).(map[string]any)
	if !ok {
		r.Fail()
		return map[string]any{}
	}
	return entries
}

// writeCheckpoint writes c with whole values, so that it can be read without its parent.
func writeCheckpoint(w *wire.Writer, c *Checkpoint) { writeCheckpointAfter(w, c, nil) }

// writeCheckpointAfter returns the weight of the patches that it wrote.
func writeCheckpointAfter(w *wire.Writer, c *Checkpoint, before *savepoint) int {
	var changes changeWriter
	if !c.renamesFields() {
		changes.before = before
	}
	w.Text(c.Parent)
	w.Byte(byte(c.Source))
	w.Int(c.Step)
	w.Time(c.CreatedAt)
	w.Len(len(c.Nodes))
	for i := range c.Nodes {
		writeNodeRun(w, &c.Nodes[i], &changes)
	}
	changes.write(w, c.Changes)
	w.Texts(c.Next)
	wire.WriteList(w, c.joins, writeArrival)
	w.Text(c.run)
	writeInput(w, c, changes.patches > 0)
	if w.Bool(c.layout != nil); c.layout != nil {
		writeLayout(w, *c.layout)
	}
	writeHandoffs(w, c.holders, c.chains)
	if c.renamed != nil {
		w.Tag(checkpointRenamed)
		writeNames(w, c.renamed)
	}
	if len(c.Dialogue) > 0 {
		w.Tag(checkpointDialogue)
		wire.WriteList(w, c.Dialogue, writeDialogueLine)
	}
	return changes.weight
}

func writeHandoffs(w *wire.Writer, holders map[string]string, chains [][]string) {
	if holders != nil {
		w.Tag(stateHolders)
		writeNames(w, holders)
	}
	if len(chains) > 0 {
		w.Tag(stateChains)
		wire.WriteList(w, chains, (*wire.Writer).Texts)
	}
}

func readHandoffs(r *wire.Reader) (holders map[string]string, chains [][]string) {
	if r.Tag(stateHolders) {
		holders = readNames(r)
	}
	if r.Tag(stateChains) {
		if chains = wire.ReadList(r, (*wire.Reader).Texts); slices.ContainsFunc(chains, func(chain []string) bool { return len(chain) == 0 }) {
			r.Fail()
		}
	}
	return holders, chains
}

func writeNames(w *wire.Writer, names map[string]string) {
	wire.WriteList(w, slices.Sorted(maps.Keys(names)), func(w *wire.Writer, key string) {
		w.Text(key)
		w.Text(names[key])
	})
}

func readNames(r *wire.Reader) map[string]string {
	names := map[string]string{}
	for range r.Len() {
		key := r.Text()
		names[key] = r.Text()
	}
	return names
}

// decode makes c the checkpoint in record. It reuses the memory of c.Nodes.
func (c *Checkpoint) decode(record store.Record) error {
	r := wire.NewReader(string(record.Body))
	*c = Checkpoint{ID: record.Key, Parent: r.Text(), Source: Source(r.Byte()), Step: r.Int(), CreatedAt: r.Time(), Nodes: c.Nodes[:0]}
	for range r.Len() {
		c.Nodes = append(c.Nodes, readNodeRun(r))
	}
	c.Changes, c.Next, c.joins, c.run = wire.ReadList(r, readChange), r.Texts(), wire.ReadList(r, readArrival), r.Text()
	c.input = readInput(r, c)
	if r.Bool() {
		c.layout = new(readLayout(r))
	}
	if c.holders, c.chains = readHandoffs(r); r.Tag(checkpointRenamed) {
		c.renamed = readNames(r)
	}
	if r.Tag(checkpointDialogue) {
		c.Dialogue = wire.ReadList(r, readDialogueLine)
	}
	return r.Close()
}

// decodeParent reads only the parent's id. Ids sort by age, so it must be below the checkpoint's own.
func decodeParent(record store.Record) (string, error) {
	parent := wire.NewReader(string(record.Body[:min(len(record.Body), 1+checkpointIDSize)])).Text()
	if parent >= record.Key || len(record.Body) == 0 || int(record.Body[0]) != len(parent) {
		return "", wire.ErrMalformed
	}
	return parent, nil
}

// How a checkpoint's input is stored. It is usually the message that the
// checkpoint appends, and then is not stored twice.
const (
	inputNone byte = iota
	inputText
	inputLastMessage
)

func writeInput(w *wire.Writer, c *Checkpoint, anyPatched bool) {
	switch {
	case c.input == nil:
		w.Byte(inputNone)
	case !anyPatched && *c.input == lastMessage(c.Changes):
		w.Byte(inputLastMessage)
	default:
		w.Byte(inputText)
		w.Text(*c.input)
	}
}

func readInput(r *wire.Reader, c *Checkpoint) *string {
	switch r.Byte() {
	case inputText:
		return new(r.Text())
	case inputLastMessage:
		return new(lastMessage(c.Changes))
	default:
		return nil
	}
}

func lastMessage(changes []Change) string {
	for _, c := range slices.Backward(changes) {
		if messages, _ := c.Value.([]value.Message); len(messages) > 0 {
			return messages[len(messages)-1].Content
		}
	}
	return ""
}

func writeNodeRun(w *wire.Writer, n *NodeRun, changes *changeWriter) {
	if len(n.CaughtInside) > 0 {
		w.Tag(nodeCaughtInside)
		wire.WriteList(w, n.CaughtInside, writeFailure)
	}
	if n.Continues {
		w.Tag(nodeContinues)
		writeValue(w, n.note)
	}
	if n.HandedTo != "" {
		w.Tag(nodeHandedTo)
		w.Text(n.HandedTo)
	}
	if n.Cached > 0 {
		w.Tag(nodeCached)
		w.Int(n.Cached)
	}
	if len(n.Log) > 0 {
		w.Tag(nodeLog)
		w.Texts(n.Log)
	}
	w.Text(n.Name)
	w.Bool(n.Skipped)
	changes.write(w, n.Changes)
	w.Int(int(n.Duration.Microseconds()))
	w.Int(n.Attempts)
	w.Text(n.Model)
	writeUsage(w, n.Usage)
	wire.WriteList(w, n.Caught, writeFailure)
}

func readNodeRun(r *wire.Reader) (n NodeRun) {
	if r.Tag(nodeCaughtInside) {
		n.CaughtInside = wire.ReadList(r, readFailure)
	}
	if n.Continues = r.Tag(nodeContinues); n.Continues {
		n.note = readValue(r)
	}
	if r.Tag(nodeHandedTo) {
		n.HandedTo = r.Text()
	}
	if r.Tag(nodeCached) {
		n.Cached = r.Int()
	}
	if r.Tag(nodeLog) {
		n.Log = r.Texts()
	}
	n.Name, n.Skipped, n.Changes = r.Text(), r.Bool(), wire.ReadList(r, readChange)
	n.Duration, n.Attempts = time.Duration(r.Int())*time.Microsecond, r.Int()
	n.Model, n.Usage, n.Caught = r.Text(), readUsage(r), wire.ReadList(r, readFailure)
	return n
}

func writeFailure(w *wire.Writer, f Failure) {
	w.Text(f.Node)
	w.Int(f.Index)
	w.Text(f.Kind)
	w.Text(f.Message)
}

func readFailure(r *wire.Reader) Failure {
	return Failure{Node: r.Text(), Index: r.Int(), Kind: r.Text(), Message: r.Text()}
}

func writeArrival(w *wire.Writer, a arrival) {
	w.Texts(a.from)
	w.Texts(a.arrived)
}

func readArrival(r *wire.Reader) arrival { return arrival{from: r.Texts(), arrived: r.Texts()} }

func writeLayout(w *wire.Writer, l layout) {
	w.Text(l.hash)
	w.Texts(l.fields)
}

func readLayout(r *wire.Reader) layout { return layout{hash: r.Text(), fields: r.Texts()} }

func encodeSnapshot(f *threadState) []byte {
	visited := maps.Clone(f.visits)
	maps.DeleteFunc(visited, func(_ string, visits any) bool { return visits == 0 })

	var w wire.Writer
	writeValue(&w, f.values)
	writeLayout(&w, f.layout)
	w.Texts(f.next)
	wire.WriteList(&w, f.joins, writeArrival)
	w.Text(f.run)
	w.Int(f.step)
	w.Text(f.input)
	writeValue(&w, visited)
	wire.WriteList(&w, f.caught, writeFailure)
	writeValue(&w, f.added)
	writeHandoffs(&w, f.holders, f.chains)
	for _, node := range slices.Sorted(maps.Keys(f.notes)) {
		w.Tag(snapshotNotes)
		w.Text(node)
		wire.WriteList(&w, f.notes[node], writeValue)
	}
	return w
}

func decodeSnapshot(id string, body []byte) (*threadState, error) {
	r := wire.NewReader(string(body))
	f := &threadState{
		id: id, values: readMap(r), layout: readLayout(r), next: r.Texts(), joins: wire.ReadList(r, readArrival),
		run: r.Text(), step: r.Int(), input: r.Text(), visits: readMap(r),
		caught: wire.ReadList(r, readFailure), added: readMap(r), snapshotSize: len(body),
	}
	for f.holders, f.chains = readHandoffs(r); r.Tag(snapshotNotes); {
		setKey(&f.notes, r.Text(), wire.ReadList(r, readValue))
	}
	return f, r.Close()
}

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
