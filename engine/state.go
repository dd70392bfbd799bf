package engine

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/graphrun/graphrun/engine/value"
)

// A threadState is a thread as it stands at one checkpoint: the sum of the changes
// up to there. Running and loading build it with the same methods, so that
// what is read back is what ran.
type threadState struct {
	id     string
	values map[string]any // with the fields that the flow no longer declares
	layout layout
	next   []string
	joins  []arrival

	run    string
	step   int
	input  string
	visits map[string]any // ints, in the form that expressions read
	caught []Failure
	added  map[string]any // the messages that this run added, by field

	notes   map[string][]any  // by node: what it has passed to Task.Continue since it began
	holders map[string]string // by node: the one that it has handed the conversation to, in this run or an earlier one
	chains  [][]string        // for each next node that stands in for another: that one, and each that was handed to since

	snapshotSize  int // of the latest snapshot on the way here
	sinceSnapshot int // the bytes of the checkpoints after it, and the weight of their patches
}

func newThreadState() *threadState {
	return &threadState{values: map[string]any{}, visits: map[string]any{}, added: map[string]any{}}
}

// beginCheckpoint takes c's step, run, input and visits. Its changes are applied next.
func (f *threadState) beginCheckpoint(c *Checkpoint) {
	f.step = c.Step
	f.renameNodes(c.renamed)
	if c.Source == FromInput {
		f.input, f.caught, f.notes = "", nil, nil
		clear(f.visits)
		clear(f.added)
	}
	if c.run != "" {
		f.run = c.run
	}
	if c.input != nil {
		f.input = *c.input
	}
	if c.layout != nil {
		f.layout = *c.layout
	}
	f.countVisits(c.Nodes, 1)
	for i := range c.Nodes {
		f.caught = append(f.caught, c.Nodes[i].Caught...)
	}
}

func (f *threadState) countVisits(nodes []NodeRun, more int) {
	for i := range nodes {
		if !nodes[i].Continues {
			visits, _ := f.visits[nodes[i].Name].(int)
			f.visits[nodes[i].Name] = visits + more
		}
	}
}

func (f *threadState) apply(changes []Change) error {
	for _, c := range changes {
		if former, isName := c.Value.(string); isName && c.Op == OpRename {
			moveKey(f.values, former, c.Field)
			moveKey(f.added, former, c.Field)
			continue
		}
		changed, err := c.applyTo(f.values[c.Field])
		if err != nil {
			return fmt.Errorf("field %q: %w", c.Field, err)
		}
		f.values[c.Field] = changed
		// Removals are ignored: added lists what the run said, even if it was trimmed since.
		if _, isMessages := c.Value.([]value.Message); isMessages && c.Op != OpSet {
			if f.added[c.Field], err = c.applyTo(f.added[c.Field]); err != nil {
				return fmt.Errorf("field %q: %w", c.Field, err)
			}
		}
	}
	return nil
}

func (f *threadState) endCheckpoint(c *Checkpoint) {
	f.id, f.next, f.joins, f.chains = c.ID, c.Next, c.joins, c.chains
	if c.holders != nil {
		f.holders = c.holders
	}
	f.keepNotes(c)
}

func (f *threadState) addedTo(field string) []value.Message {
	messages, _ := clipped(f.added[field]).([]value.Message)
	return messages
}

// declared returns the fields that the flow declared when it last ran.
func (f *threadState) declared() map[string]any {
	state := make(map[string]any, len(f.layout.fields))
	for _, name := range f.layout.fields {
		state[name] = clipped(f.values[name])
	}
	return state
}

// snapshotAfter counts a checkpoint of size bytes, and returns a snapshot if one is due: when the
// changes since the last one outweigh it. Loading then reads at most twice the
// state, and snapshots take about as much disk as the changes do.
func (f *threadState) snapshotAfter(size int) []byte {
	const smallestWorthwhile = 8 << 10
	before, due := f.sinceSnapshot, max(f.snapshotSize, smallestWorthwhile)
	for due <= before {
		due *= 2
	}
	if f.sinceSnapshot += size; f.sinceSnapshot < due {
		return nil
	}
	// One that is nearly as large as all that it stands for would only store a large value
	// twice. The next try is when the changes have doubled.
	snapshot := encodeSnapshot(f)
	if read := f.snapshotSize + f.sinceSnapshot; len(snapshot) > read-read/8 {
		return nil
	}
	f.snapshotSize, f.sinceSnapshot = len(snapshot), 0
	return snapshot
}

// A savepoint holds what a step overwrites in a state, so that a step that
// fails late, in a reducer or an edge, can be taken back. That spares every
// other step a copy of the state.
type savepoint struct {
	state  *threadState
	step   int
	input  string
	caught []Failure
	fields []savedField // in the order written
}

type savedField struct {
	name         string
	value, added any
}

func (s *savepoint) reset(f *threadState) {
	*s = savepoint{state: f, step: f.step, input: f.input, caught: f.caught, fields: s.fields[:0]}
}

func (s *savepoint) save(field string) {
	s.fields = append(s.fields, savedField{field, s.state.values[field], s.state.added[field]})
}

// original returns what a saved field held at the savepoint.
func (s *savepoint) original(field string) any {
	return s.fields[slices.IndexFunc(s.fields, func(f savedField) bool { return f.name == field })].value
}

func (s *savepoint) timesSaved(field string) (n int) {
	for _, saved := range s.fields {
		if saved.name == field {
			n++
		}
	}
	return n
}

// restore takes the state back. visited are the nodes that it has counted since.
func (s *savepoint) restore(visited []NodeRun) {
	f := s.state
	f.step, f.input, f.caught = s.step, s.input, s.caught
	for _, saved := range slices.Backward(s.fields) {
		f.values[saved.name], f.added[saved.name] = saved.value, saved.added
	}
	f.countVisits(visited, -1)
}

// A stateCache holds the heads of recently used threads, so that a turn in a
// long-lived process costs the same however long its thread is.
type stateCache struct {
	mu     sync.Mutex
	states map[string]*threadState
	weight int
}

// maxCachedWeight bounds the cache by the stored size of its states.
const maxCachedWeight = 16 << 20

func (f *threadState) weight() int {
	const overhead = 2 << 10
	return overhead + f.snapshotSize + f.sinceSnapshot
}

// take removes a thread's state, and returns it if it is still the head. A
// state has one owner at a time, because a run changes it.
func (c *stateCache) take(thread, head string) *threadState {
	c.mu.Lock()
	defer c.mu.Unlock()
	if f := c.remove(thread); f != nil && f.id == head {
		return f
	}
	return nil
}

func (c *stateCache) put(thread string, f *threadState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remove(thread)
	for other := range c.states { // in random order
		if c.weight+f.weight() <= maxCachedWeight {
			break
		}
		c.remove(other)
	}
	setKey(&c.states, thread, f)
	c.weight += f.weight()
}

func (c *stateCache) remove(thread string) *threadState {
	f := c.states[thread]
	if f != nil {
		delete(c.states, thread)
		c.weight -= f.weight()
	}
	return f
}

// unansweredCalls names the tools that a model has asked for in this run, and
// that have no result, as when a loop's bound ends an agent's turn.
func (f *threadState) unansweredCalls() (names []string) {
	for field, added := range f.added {
		var open map[string][]string // the tools' names, by the id of the call
		messages, _ := added.([]value.Message)
		held, _ := f.values[field].([]value.Message)
		stillHeld := messageFinder{messages: held}
		for i := range messages {
			m := &messages[i]
			if m.Role == value.RoleTool {
				delete(open, m.ToolCallID)
			}
			if len(m.ToolCalls) > 0 && stillHeld.find(m.ID) >= 0 {
				for _, call := range m.ToolCalls {
					setKey(&open, call.ID, append(open[call.ID], call.Name))
				}
			}
		}
		for _, tools := range open {
			names = append(names, tools...)
		}
	}
	slices.Sort(names)
	return names
}

func unansweredNotice(what string, names []string) Event {
	return Event{Kind: EventNotice, Text: fmt.Sprintf("%s ended with unanswered tool calls: the model asked for %s, which no tools node ran",
		what, strings.Join(slices.Compact(names), ", "))}
}
