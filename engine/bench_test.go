package engine

import (
	"context"
	"math"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/engine/store"
)

func onEachStore(b *testing.B, run func(*testing.B, store.Store)) {
	b.Run("memory", func(b *testing.B) { b.ReportAllocs(); run(b, store.InMemory()) })
	b.Run("bolt", func(b *testing.B) { b.ReportAllocs(); run(b, openBolt(b)) })
}

func runToDone(t testing.TB, runner *Runner, input Input) {
	result, err := runner.Start(t.Context(), input, Options{MaxSteps: math.MaxInt})
	if must(t, err); result.Status != Done {
		t.Fatal(result.Failure)
	}
}

// benchmarkSteps counts a step of a loop as one operation.
func benchmarkSteps(b *testing.B, action Action) {
	onEachStore(b, func(b *testing.B, s store.Store) {
		runToDone(b, NewRunner(flow("START>a a>a", node("a", action)).when(1, countBelow(b.N)), s), Input{})
	})
}

func BenchmarkStep(b *testing.B) { benchmarkSteps(b, writes("count", 1)) }

func callsTool(ctx context.Context, t *Task) error {
	_, err := t.Do(ctx, Request{Kind: ToolCall, Name: "x"}, func(context.Context, Call) (Response, error) { return Response{Value: "ok"}, nil })
	return err
}

func BenchmarkStepThatCallsATool(b *testing.B) {
	benchmarkSteps(b, inTurn(callsTool, writes("count", 1)))
}

func logsItem(_ context.Context, t *Task) error { return t.Write("log", t.Lookup("item")) }

func BenchmarkFanOut(b *testing.B) {
	for _, items := range []int{1000, 10_000} {
		b.Run(strconv.Itoa(items), func(b *testing.B) {
			onEachStore(b, func(b *testing.B, s store.Store) {
				runner := NewRunner(flow("START>a", Node{Name: "a", ForEach: upTo(items), Action: logsItem}), s)
				for b.Loop() {
					runToDone(b, runner, Input{})
				}
			})
		})
	}
}

// The memory that it reports is the whole process's, so run one case at a time.
func BenchmarkMapOver100000Items(b *testing.B) {
	for name, action := range map[string]Action{"pure": logsItem, "tool": inTurn(callsTool, logsItem)} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			g := flow("START>a", Node{Name: "a", ForEach: upTo(100_000), Action: action})
			for b.Loop() {
				runToDone(b, NewRunner(g, store.InMemory()), Input{})
			}
			var stats runtime.MemStats
			runtime.ReadMemStats(&stats)
			b.ReportMetric(float64(stats.Sys)/1e6, "peak-MB")
		})
	}
}

// chatFlow has three nodes, and with converse adds 400 bytes of text a turn.
func chatFlow() *Graph {
	return flow("START>recall recall>answer answer>remember",
		node("recall", writes("count", 1)), node("answer", says(strings.Repeat("a", 200))), node("remember", writes("count", 1)))
}

func converse(t testing.TB, runner *Runner, turns int) {
	input := Input{Target: Target{Thread: "t"}, Message: strings.Repeat("q", 200)}
	for range turns {
		runToDone(t, runner, input)
	}
}

func BenchmarkLongThread(b *testing.B) {
	for _, turns := range []int{10, 1000, 10_000} {
		b.Run(strconv.Itoa(turns), func(b *testing.B) {
			onEachStore(b, func(b *testing.B, s store.Store) {
				runner, threads := NewRunner(chatFlow(), s), NewThreads(s)
				converse(b, runner, turns)
				measure := func(name string, work func() error) {
					b.Run(name, func(b *testing.B) {
						b.ReportAllocs()
						for b.Loop() {
							must(b, work())
						}
					})
				}
				load := func(at string) func() error {
					return func() error { _, err := threads.Show(b.Context(), "t", at); return err }
				}
				measure("load", load(""))
				measure("load-before-snapshot", load(beforeLastSnapshot(b, s)))
				measure("history", func() error { _, err := threads.History(b.Context(), "t", HistoryFilter{}); return err })
				measure("turn", func() error { converse(b, runner, 1); return nil })
			})
		})
	}
}

// beforeLastSnapshot returns a checkpoint with as many changes to replay as any can have.
func beforeLastSnapshot(b *testing.B, s store.Store) (id string) {
	must(b, viewThread(b.Context(), s, "t", func(v view) (err error) {
		if id, _, err = v.snapshotUpTo(v.Head); id != "" {
			id, err = v.walkRecords(id, "", func(store.Record) bool { return false })
		}
		return err
	}))
	return id
}
