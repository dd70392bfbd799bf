package flowtest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/service/runner"
)

// Options say how tests are run.
type Options struct {
	Only       *regexp.Regexp        // of the names of the tests to run; nil runs all
	Coverage   *Coverage             // if not nil, gains what the tests reach
	Record     bool                  // really makes the calls that have no mock, and saves them
	Compile    dsl.Options           // Record needs its Getenv and Notify, and alone uses its model
	NewBackend func() runner.Backend // for each test, whose end closes its Store; by default in memory
}

// A Result is how one test went. It passed if it has no Failures.
type Result struct {
	File     string        `json:"file"`
	Line     int           `json:"line"`
	Name     string        `json:"name"`
	Passed   bool          `json:"passed"`
	Failures []Failure     `json:"failures"`
	Duration time.Duration `json:"-"`
}

// A Failure is one thing that a test found wrong. Its Message may have several lines.
type Failure struct {
	diag.Pos
	Turn    int    `json:"turn"` // from 1
	Message string `json:"message"`
}

func (f Failure) String() string {
	if f.Turn == 0 {
		return fmt.Sprintf("%s:%d: %s", f.File, f.Line, f.Message)
	}
	return fmt.Sprintf("%s:%d: turn %d: %s", f.File, f.Line, f.Turn, f.Message)
}

func failuref(pos diag.Pos, format string, args ...any) Failure {
	return Failure{Pos: pos, Message: fmt.Sprintf(format, args...)}
}

// A suite is one run of a file's tests.
type suite struct {
	*File
	Options
	recording *recording
	secrets   *secrets      // with Record
	runVars   []value.Field // those that are given to a run, and need no flow compiled for them

	mu    sync.Mutex
	flows map[string]*dsl.Flow // by the vars that they were compiled with
}

func (s *suite) close() error {
	return errors.Join(lists.Map(slices.Collect(maps.Values(s.flows)), (*dsl.Flow).Close)...)
}

// Run runs the file's tests in order, and gives report each result as it comes.
// An error means that tests could not be run, not that one failed.
func (f *File) Run(ctx context.Context, options Options, report func(Result)) (err error) {
	s := &suite{File: f, Options: options, flows: map[string]*dsl.Flow{}}
	if s.NewBackend == nil {
		s.NewBackend = runner.InMemory
	}
	defer func() { err = errors.Join(err, s.close()) }()
	if s.recording, err = loadRecording(f.path); err != nil {
		return err
	}
	// Searches are by keyword in a recording too, or a replay would find other passages.
	if s.Compile.Offline = true; s.Record {
		s.secrets = newSecrets(os.Environ())
		s.Compile.Getenv = s.secrets.watch(s.Compile.Getenv)
	}
	for _, t := range f.tests {
		if options.Only != nil && !options.Only.MatchString(t.name) {
			continue
		}
		began := time.Now()
		failures, err := s.runTest(ctx, t)
		if err != nil {
			return err
		}
		report(Result{
			File: f.path, Line: t.pos.Line, Name: t.name,
			Passed: len(failures) == 0, Failures: append([]Failure{}, failures...), Duration: time.Since(began),
		})
	}
	return nil
}

// flowAndVars returns the flow for a run with these vars, and their values.
func (s *suite) flowAndVars(texts map[string]string) (_ *dsl.Flow, vars map[string]any, err error) {
	texts, vars = maps.Clone(texts), map[string]any{}
	for _, v := range s.runVars {
		if text, given := texts[v.Name]; given {
			if vars[v.Name], err = v.Type.Parse(text); err != nil {
				return nil, nil, err
			}
			delete(texts, v.Name)
		}
	}
	flow, err := s.flowWith(texts)
	if err == nil {
		maps.Copy(vars, flow.Vars)
	}
	return flow, vars, err
}

// flowWith compiles the flow for each set of vars, since its settings may use them.
func (s *suite) flowWith(vars map[string]string) (*dsl.Flow, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	id := value.JSON(vars)
	if s.flows[id] == nil {
		options := s.Compile
		options.Vars, options.NoWarnings = vars, true
		flow, err := dsl.Compile(s.flow, options)
		if err != nil {
			return nil, err
		}
		if s.flows[id] = flow; s.Coverage != nil {
			s.Coverage.instrument(inspect.Of(flow).Layout())
		}
	}
	return s.flows[id], nil
}
