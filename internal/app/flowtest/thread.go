package flowtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/syntax"
)

// ThreadOptions say which thread becomes a test.
type ThreadOptions struct {
	Thread  string
	At      string   // the checkpoint at which the test ends, if not the head
	Flow    string   // its path; the test is to stand beside it
	Files   string   // a folder in which the thread's files may be saved
	Environ []string // the variables that may hold secrets, as NAME=VALUE
	Getenv  func(string) string
}

// A threadSource is what a test is made from.
type threadSource struct {
	*suite
	*engine.Transcript
	graph *engine.Graph
	into  intoFinder
	files *threadFiles

	watched map[*engine.Graph]bool // see watchKeys
	key     string                 // of the item that is running
}

// FromThread returns a test file that plays a stored thread, and that has passed. The notes
// say where the test is not the thread; the file has them too, as comments.
//
// It runs the flow in memory, answers each call and question from the history, and writes
// down what happened. The test ends before the first turn that cannot be played.
func FromThread(ctx context.Context, threads engine.Threads, options ThreadOptions) (text string, notes []string, err error) {
	s, err := readThread(ctx, threads, options)
	if err != nil {
		return "", nil, err
	}
	defer func() { err = errors.Join(err, s.close()) }()
	turns, stop := s.playStably(ctx)
	for ctx.Err() == nil && len(turns) > 0 {
		text, notes = s.print(turns, stop)
		failure, err := s.verify(ctx, text)
		if failure == nil || err != nil {
			return text, notes, err
		}
		turns, stop = turns[:failure.Turn-1], fmt.Errorf("it would fail as a test: %s", failure.Message)
	}
	return "", nil, cmp.Or(ctx.Err(), errors.New(s.secrets.redactText(fmt.Sprintf("thread %q cannot become a test: %v", options.Thread, stop))))
}

func readThread(ctx context.Context, threads engine.Threads, options ThreadOptions) (*threadSource, error) {
	source, err := dsl.Load(options.Flow)
	if err != nil {
		return nil, err
	}
	layout, err := layoutOf(source, nil)
	if err != nil {
		return nil, err
	}
	transcript, err := threads.Transcript(ctx, options.Thread, options.At)
	if err != nil {
		return nil, err
	}
	if err := (engine.Thread{ID: options.Thread, Flow: transcript.End.Flow}).CheckOwner(layout.Graph.Name, ""); err != nil {
		return nil, err
	}
	found := newSecrets(options.Environ)
	s := &threadSource{
		suite: &suite{
			File: &File{flow: source}, flows: map[string]*dsl.Flow{}, secrets: found,
			Options: Options{Compile: dsl.Options{Offline: true, Getenv: found.watch(options.Getenv)}},
		},
		Transcript: transcript, graph: layout.Graph, into: intoFinder{layout, map[string]*syntax.Node{}}, watched: map[*engine.Graph]bool{},
		files: &threadFiles{flowDir: filepath.Dir(options.Flow), saveDir: options.Files, data: map[string][]byte{}},
	}
	// Compiling shows which variables the flow reads.
	if _, _, err := s.flowAndVars(nil); err != nil {
		return nil, err
	}
	for _, v := range s.graph.Vars {
		if text, isText := v.Default.(string); isText {
			found.addIfNamed(v.Name, text)
		}
		for _, e := range s.Entries {
			if text, isText := e.Vars[v.Name].(string); isText {
				found.addIfNamed(v.Name, text)
			}
		}
	}
	s.eachValue(func(name string, v any) {
		v = asJSON(v)
		found.search(name, v)
		err = cmp.Or(err, s.files.load(ctx, threads, options.Thread, v))
	})
	return s, err
}

// playStably leaves out the times if nothing depends on them, and any expectation
// that differs from one play to the next, as an id does.
func (s *threadSource) playStably(ctx context.Context) ([]*playedTurn, error) {
	turns, stop := s.play(ctx, true)
	isSame := func(a, b *playedTurn) bool {
		return value.JSON([]any{a.requests, a.expect, a.mocks}) == value.JSON([]any{b.requests, b.expect, b.mocks})
	}
	if timeless, _ := s.play(ctx, false); slices.EqualFunc(turns, timeless, isSame) {
		for _, t := range turns {
			t.now = ""
		}
		return turns, stop
	}
	again, _ := s.play(ctx, true)
	for i := range min(len(turns), len(again)) {
		turns[i].expect = turns[i].expect.sharedWith(again[i].expect)
	}
	return turns, stop
}

// verify runs a test file from memory, both without and with the secrets that its flow reads.
func (s *threadSource) verify(ctx context.Context, text string) (first *Failure, err error) {
	path := strings.TrimSuffix(s.flow.Path, filepath.Ext(s.flow.Path)) + ".test.yaml"
	file, findings, err := parse(dsl.Source{Path: path, Data: []byte(text)}, s.flow.Path)
	if err != nil {
		return nil, err
	}
	if file == nil {
		return nil, fmt.Errorf("the test would not be valid; --at ends it at an earlier checkpoint:\n%w", findings)
	}
	hasSecrets := false
	withoutSecrets := func(name string) string {
		if text := s.Compile.Getenv(name); s.secrets.redactText(text) == text {
			return text
		}
		hasSecrets = true
		return ""
	}
	report := func(result Result) {
		if !result.Passed {
			first = &result.Failures[0]
		}
	}
	if err = file.Run(ctx, Options{Compile: dsl.Options{Getenv: withoutSecrets}}, report); err == nil && first == nil && hasSecrets {
		err = file.Run(ctx, Options{Compile: dsl.Options{Getenv: s.Compile.Getenv}}, report)
	}
	return first, err
}

// eachValue passes use all the values that could reach the test, with their fields' names.
func (s *threadSource) eachValue(use func(name string, v any)) {
	step := func(c engine.TranscriptEntry) {
		changes := slices.Clone(c.Changes)
		for _, node := range c.Nodes {
			changes = append(changes, node.Changes...)
			for _, f := range slices.Concat(node.Caught, node.CaughtInside) {
				use("", f.Message)
			}
		}
		for _, change := range changes {
			use(change.Field, change.Value)
		}
		for _, e := range c.Trace {
			if use("", []any{e.Response, e.Failure}); e.Kind == engine.ToolCall {
				use("", e.Request)
			}
		}
	}
	for _, e := range s.Entries {
		use("", []any{e.Input, e.Vars, e.Notes})
		step(e)
		for _, f := range e.Failed {
			step(f)
		}
	}
	if first := slices.IndexFunc(s.Entries, func(e engine.TranscriptEntry) bool { return e.Source == engine.FromInput }); first >= 0 {
		use("", s.Entries[first].State)
	}
	use("", []any{s.OpenAnswers, s.OpenReplies, s.End.Failure})
}
