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
	Model   string   // of the default model, whose name a waiting step's saved calls go by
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
	defer func() {
		for _, flow := range s.flows {
			err = errors.Join(err, flow.Close())
		}
	}()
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
	layout, err := layoutOf(source)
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
			Options: Options{Compile: dsl.Options{Offline: true, Model: options.Model, Getenv: found.watch(options.Getenv)}},
		},
		Transcript: transcript, graph: layout.Graph, into: intoFinder{layout, map[string]*syntax.Node{}}, watched: map[*engine.Graph]bool{},
		files: &threadFiles{flowDir: filepath.Dir(options.Flow), saveDir: options.Files, data: map[string][]byte{}},
	}
	// Compiling shows which variables the flow reads.
	if _, err := s.flowWith(nil); err != nil {
		return nil, err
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

func (s *threadSource) print(turns []*playedTurn, stop error) (text string, notes []string) {
	thread := s.secrets.redactText(s.End.Thread)
	test := pairs{{"name", "plays the thread " + thread}}
	if s.End.User != engine.DefaultUser {
		test.add("user", s.secrets.redactText(s.End.User))
	}
	test.add("thread", thread)
	sameVars := !slices.ContainsFunc(turns, func(t *playedTurn) bool { return value.JSON(t.vars) != value.JSON(turns[0].vars) })
	if sameVars {
		test.add("vars", turns[0].vars)
	}
	test.add("turns", mapped(turns, func(t *playedTurn) any {
		written := slices.Clone(t.input)
		if written.add("now", t.now); !sameVars && t.begins {
			written.add("vars", t.vars)
		}
		written.add("mock", t.mocks)
		written.add("expect", t.expect)
		return written
	}))
	if notes = notesOf(turns); stop != nil {
		notes = append(notes, fmt.Sprintf("the test ends after turn %d, before the thread does: %v", len(turns), stop))
	}
	notes = mapped(notes, s.secrets.redactText)
	return "tests:\n" + comments(notes, "  ") + blockYAML([]any{test}, "  "), notes
}

// notesOf says each thing once, with the turns that it is about.
func notesOf(turns []*playedTurn) []string {
	const mostNamed = 5
	var texts []string
	numbers := map[string][]string{}
	for i, t := range turns {
		for _, text := range t.notes {
			if numbers[text] == nil {
				texts = append(texts, text)
			}
			numbers[text] = append(numbers[text], fmt.Sprint(i+1))
		}
	}
	return mapped(texts, func(text string) string {
		switch n := numbers[text]; {
		case len(n) == 1:
			return fmt.Sprintf("turn %s: %s", n[0], text)
		case len(n) <= mostNamed:
			return fmt.Sprintf("turns %s: %s", strings.Join(n, ", "), text)
		default:
			return fmt.Sprintf("turn %s and %d more: %s", n[0], len(n)-1, text)
		}
	})
}
