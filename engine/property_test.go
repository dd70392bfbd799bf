package engine

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/storage/codec"
)

// A dice makes the random choices of a property test.
type dice struct{ *rand.Rand }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d dice) text() string {
	return strings.Repeat(pick(d, "a", "好", "\x00", "🙂"), pick(d, 1, 2, 50, 900))
}

// write changes a random field, with an operation that suits what it holds.
func (d dice) write(state object) (field string, v any) {
	if messages, _ := state["messages"].([]value.Message); len(messages) > 0 && d.IntN(4) == 0 {
		id := pick(d, messages...).ID
		return "messages", pick(d, object{"remove": id}, object{"id": id, "content": d.text()}, object{"remove_all": true})
	}
	if d.IntN(3) == 0 {
		return "whole", d.edit(state["whole"])
	}
	field = pick(d, "count", "log", "messages", "text", "map", "set", "recent", "scratch")
	switch field {
	case "count":
		return field, d.IntN(5)
	case "map":
		return field, object{d.text(): pick[any](d, nil, math.MinInt64, 0.1, []any{}, object{"k": true})}
	default:
		return field, d.text()
	}
}

// edit returns a value that has much in common with old.
func (d dice) edit(old any) any {
	entries, _ := old.(object)
	list, _ := entries["list"].([]any)
	text, _ := entries["text"].(string)
	more := []any{prose(d.IntN(9), 40), object{"k": d.text()}}
	return object{
		"list": pick(d, list, slices.Concat(list, more), slices.Concat(list[len(list)/3:], more), slices.Concat(more, list), list[:len(list)*2/3]),
		"text": pick(d, text, text+prose(d.Int(), 90), prose(d.Int(), 90)+text[len(text)/2:]), pick(d, "x", "y"): d.text(),
	}
}

// graph returns a random graph whose nodes make random writes, calls and questions.
func (d dice) graph() *Graph {
	recent, scratch := field("recent", messagesField.Type, AddMessages), field("scratch", value.ListOf(textType), Append)
	recent.KeepLast, scratch.PerRun = 3, true
	g := flow("START>a,b a,b>c").with(recent, scratch, field("whole", value.MapOf(value.Type{}), Custom),
		field("text", textType, Add), field("map", value.MapOf(value.Type{}), Merge), field("set", value.ListOf(textType), Union))
	g.Fields[5].Combine = func(_, written any, _ time.Time) (any, error) { return written, nil } // so that two nodes may write it
	g.MaxSteps = 6
	names, seed, o := []string{"a", "b", "c", "d"}, d.Uint64(), &outside{}
	for i, name := range names {
		act := func(ctx context.Context, t *Task) error {
			d := dice{rand.New(rand.NewPCG(seed+uint64(i), uint64(t.Field("count").(int)+t.step+t.index)))}
			if extra := []Action{asks("q"), fails, o.model("x"), says("hi")}; d.IntN(3) == 0 {
				if err := pick(d, extra...)(ctx, t); err != nil {
					return err
				}
			}
			return errors.Join(t.Write(d.write(t.Lookup("state").(object))), t.Write("count", 1))
		}
		g.Nodes = append(g.Nodes, Node{Name: name, Action: act, ForEach: pick(d, nil, nil, upTo(2)), OnError: pick(d, "", Continue, "d")})
		g.Edges = append(g.Edges, Edge{From: []string{name}, To: []string{pick(d, End, End, pick(d, names...))}})
	}
	return g
}

// A chronicle remembers every checkpoint as it was when it was made.
type chronicle struct {
	*rig
	dice
	runner  *Runner
	threads []string
	states  map[string]map[string]string // encoded, by thread and checkpoint
	changes map[string]string            // the same, by checkpoint
}

func (c *chronicle) observe(e Event) {
	if e.Kind == EventStep {
		c.states[e.Thread][e.Checkpoint.ID] = string(codec.Encode(nil, e.State))
		c.changes[e.Checkpoint.ID] = encodedChanges(e.Checkpoint)
	}
}

func encodedChanges(c *Checkpoint) string {
	var encoded []byte
	for change := range c.allChanges() {
		encoded = codec.Encode(encoded, []any{change.Field, int(change.Op), change.Value})
	}
	return string(encoded)
}

func (c *chronicle) act() {
	c.target = Target{Thread: pick(c.dice, c.threads...)}
	if c.IntN(4) == 0 {
		c.runner = c.rig.runner() // which must load the thread
	}
	if c.IntN(4) == 0 {
		c.target.At = pick(c.dice, c.history(HistoryFilter{All: true})...).ID
	}
	var result *Result
	var err error
	threads, shown := c.rig.threads(), c.show(c.target.At)
	switch c.IntN(10) {
	case 0:
		field, v := c.write(shown.State)
		result, err = c.runner.Update(c.ctx, c.target, Edits{Writes: object{field: v}}, c.options)
	case 1:
		if result, err = c.runner.Undo(c.ctx, c.target, c.options); errors.Is(err, ErrRefused) {
			return
		}
	case 2:
		fork := strconv.Itoa(len(c.threads))
		c.threads, c.states[fork] = append(c.threads, fork), maps.Clone(c.states[c.target.Thread])
		err = threads.Fork(c.ctx, c.target.Thread, c.target.At, fork)
	case 3:
		_, err = threads.Prune(c.ctx, c.target.Thread, 1+c.IntN(30))
	case 4, 5:
		answers := map[string]string{}
		for _, q := range shown.Questions {
			answers[q.ID] = c.text()
		}
		result, err = c.runner.Resume(c.ctx, c.target, answers, c.options)
	default:
		if len(shown.Questions) > 1 {
			result, err = c.runner.Cancel(c.ctx, c.target, c.options)
		} else {
			result, err = c.runner.Start(c.ctx, Input{Target: c.target, Message: c.text()}, c.options)
		}
	}
	if must(c, err); result != nil {
		c.stored(result, nil)
	}
}

func (c *chronicle) check() {
	for _, c.target.Thread = range c.threads {
		must(c, c.rig.threads().Verify(c.ctx, c.target.Thread))
		for _, checkpoint := range c.history(HistoryFilter{All: true}) {
			written, err := codec.Decode(c.states[c.target.Thread][checkpoint.ID])
			must(c, err)
			same(c, "checkpoint "+checkpoint.ID, any(c.show(checkpoint.ID).State), written)
			same(c, "the changes of "+checkpoint.ID, encodedChanges(checkpoint), c.changes[checkpoint.ID])
		}
	}
}

// GRAPHRUN_TEST_SEEDS sets how many seeds are tried.
func TestEveryCheckpointReadsAsItWasWritten(t *testing.T) {
	seeds, err := strconv.Atoi(cmp.Or(os.Getenv("GRAPHRUN_TEST_SEEDS"), "20"))
	must(t, err)
	for seed := range seeds {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			d := dice{rand.New(rand.NewPCG(uint64(seed), 0))}
			c := &chronicle{rig: newRig(t, d.graph()), dice: d, threads: []string{"t"}, states: map[string]map[string]string{"t": {}}, changes: map[string]string{}}
			if seed%10 == 0 {
				c.store = openBolt(t)
			}
			c.runner, c.options.Observe = c.rig.runner(), c.observe
			c.send("hi")
			for range 2 {
				for range 30 {
					c.act()
				}
				c.check()
			}
		})
	}
}
