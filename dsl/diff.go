package dsl

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/check"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/syntax"
)

// A Change is the difference between two versions of a flow.
type Change struct {
	// Findings say what the change does to stored threads. An error can break
	// one. They point into the new version, or into the old for what was removed.
	Findings Diagnostics
	// Names are those under which the old version's threads may be stored.
	Names []string

	after     *compiler
	renamed   bool
	questions map[string]bool // the nodes, as parent/child, that can no longer take an answer
	files     map[string]*compiler
}

// Diff compares two versions of a flow. If either has mistakes, the error is
// Diagnostics. Either may be a copy, under another file name and without the
// files that it names: only `name` tells that a flow was renamed, and a subflow
// is compared if both versions of it are there.
func Diff(before, after Source, options Options) (*Change, error) {
	old, next := newBuild(options).compile(before, nil), newBuild(options).compile(after, nil)
	mistakes := slices.DeleteFunc(slices.Concat(old.findings(false), next.findings(false)), func(d Diagnostic) bool { return d.Code == "unknown-file" })
	if len(mistakes) > 0 {
		return nil, mistakes.Sorted()
	}
	c := &Change{after: next, questions: map[string]bool{}, files: map[string]*compiler{}}
	c.compareNames(old, next)
	c.compareState(old, next)
	c.compareSteps(old, next, "")
	for _, compiled := range c.files {
		c.Findings = compiled.file.Finish(c.Findings)
	}
	check.Redact(c.Findings)
	return c, nil
}

func (c *Change) compareNames(old, next *compiler) {
	was, is := old.graph.Name, next.graph.Name
	oldNamed, nextNamed := old.top.Has("name"), next.top.Has("name")
	c.Names = []string{was}
	switch {
	case was == is:
	case !oldNamed && !nextNamed: // one of the two files is a copy
		c.Names = append(c.Names, is)
	case !oldNamed && is == stem(next.source.Path):
		c.Names = []string{is}
	case !nextNamed && was == stem(old.source.Path):
	default:
		at := old.top.pos("name")
		if nextNamed {
			at = next.top.pos("name")
		}
		if !oldNamed {
			c.Names = slices.Compact(append(c.Names, stem(next.source.Path)))
		}
		c.renamed = true
		c.Findings.Errorf(at, "flow-renamed", "the flow %q is now called %q; a thread belongs to its flow by name, so every stored one would be refused", was, is)
	}
}

func stem(file string) string { return strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)) }

// compareSteps finds the nodes and joins at which a thread may have stopped, and that
// are gone. A subflow is replayed from its start, so only its questions matter.
func (c *Change) compareSteps(old, next *compiler, prefix string) {
	c.files[old.source.Path], c.files[next.source.Path] = old, next
	nodes, joins := old.checker.Stops()
	for _, i := range nodes {
		node, part := &old.graph.Nodes[i], &old.outline.Nodes[i]
		name := prefix + node.Name
		j, kept := next.checker.NodeIndex[node.Name]
		switch {
		case !kept:
			c.reportRemoved(name, part, prefix != "")
		case part.Waits && node.Type != next.graph.Nodes[j].Type:
			c.questions[name] = true
			c.Findings.Errorf(next.outline.Nodes[j].Written.Key("type").Pos, "node-changed",
				"node %s was of type %s and is now %s; a thread that waits on its question could no longer be answered", name, node.Type, next.graph.Nodes[j].Type)
		case part.Waits:
			was, is := old.decls[i].callees, next.decls[j].callees
			for _, callee := range sortedKeys(was) {
				if is[callee] != nil {
					c.compareSteps(was[callee], is[callee], name+"/")
				}
			}
		}
	}
	if prefix == "" {
		c.compareJoins(old, next, joins)
	}
}

func (c *Change) reportRemoved(name string, part *check.Part, inSubflow bool) {
	switch {
	case part.Waits:
		c.questions[name] = true
		c.Findings.Errorf(part.Pos, "node-removed", "node %s is gone; a thread that waits on its question could no longer be answered", name)
	case inSubflow:
		c.Findings.Warnf(part.Pos, "node-removed", "node %s is gone; a thread that waits further on in this subflow may be asked again", name)
	default:
		c.Findings.Errorf(part.Pos, "node-removed", "node %s is gone; a thread that paused, failed or was interrupted at it could not be resumed", name)
	}
}

func (c *Change) compareJoins(old, next *compiler, joins []int) {
	for _, i := range joins {
		if from := old.graph.Edges[i].From; next.checker.Route(from) == nil {
			c.Findings.Errorf(old.outline.Edges[i].Pos, "join-removed",
				"the join from [%s] is gone, or has other members; a thread that stopped when only some had finished could not go on", strings.Join(from, ", "))
		}
	}
}

// Threads tries the old version's stored threads against the new one. It
// returns a finding for each that would break, and how many it tried.
func (c *Change) Threads(ctx context.Context, s store.Store) (broken Diagnostics, tried int, err error) {
	threads, g := engine.NewThreads(s), c.after.graph
	for _, name := range c.Names {
		runner := engine.NewRunner(&engine.Graph{Name: name, Fields: g.Fields, Vars: g.Vars, Nodes: g.Nodes, Edges: g.Edges}, s)
		for thread, err := range threads.List(ctx, engine.Filter{Flow: name}) {
			if err != nil {
				return nil, tried, err
			}
			why, err := c.whyBroken(ctx, runner, threads, thread)
			if tried++; err != nil {
				return nil, tried, err
			}
			if why != "" {
				broken.Errorf(fileStart(c.after.source.Path), "thread-breaks",
					"thread %q (user %s, %s) would break: %s", thread.ID, thread.User, thread.Status, why)
			}
		}
	}
	return broken.Sorted(), tried, nil
}

func (c *Change) whyBroken(ctx context.Context, runner *engine.Runner, threads engine.Threads, thread engine.Thread) (string, error) {
	if c.renamed && thread.Flow != c.after.graph.Name {
		return fmt.Sprintf("it belongs to the flow %q", thread.Flow), nil
	}
	if err := runner.Fits(ctx, thread.ID); errors.Is(err, engine.ErrRefused) {
		return strings.ReplaceAll(strings.TrimPrefix(err.Error(), fmt.Sprintf("thread %q: ", thread.ID)), "\n", "; "), nil
	} else if err != nil || thread.Status != engine.Waiting {
		return "", err
	}
	open, err := threads.Show(ctx, thread.ID, "")
	if err != nil {
		return "", err
	}
	for _, question := range open.Questions {
		for node := question.Node; node != "."; node = path.Dir(node) {
			if c.questions[node] {
				return "it waits on the question of " + question.Node, nil
			}
		}
	}
	return "", nil
}

// A declaration is where a field, at any depth, was written.
type declaration syntax.Pair

func (d declaration) field(name string) declaration {
	fields := d.Value.Get("fields")
	if fields.Get(name) == nil { // a record's fields are not written out
		return d
	}
	return declaration{fields.Key(name), fields.Get(name)}
}

// at returns the place of an option, or else of the field.
func (d declaration) at(option string) diag.Pos {
	if key := d.Value.Key(option); key != nil {
		return key.Pos
	}
	return d.Key.Pos
}

func (c *compiler) declarationOf(field string) declaration {
	state := c.root.Get("state")
	return declaration{state.Key(field), state.Get(field)}
}

func (c *Change) compareState(old, next *compiler) {
	for i := range old.graph.Fields {
		was := &old.graph.Fields[i]
		if j, kept := next.fields[was.Name]; kept {
			c.compareField(was, &next.graph.Fields[j], old.declarationOf(was.Name), next.declarationOf(was.Name))
		} else {
			c.Findings.Warnf(old.outline.Fields[i].Pos, "field-removed",
				"state.%s is gone; threads go on, and what they stored in it is hidden, not erased", was.Name)
		}
	}
	for _, f := range next.graph.Fields {
		if _, existed := old.fields[f.Name]; !existed && f.Required {
			c.Findings.Errorf(next.declarationOf(f.Name).at("required"), "field-required",
				"state.%s is new and required; no stored thread has it, so each is refused until it is given; give it a `default` instead", f.Name)
		}
	}
}

func (c *Change) compareField(was, is *engine.Field, old, next declaration) {
	path := "state." + is.Name
	c.compareTypes(path, was.Type, is.Type, old, next)
	switch {
	case is.Required && is.PerRun && (!was.Required || !was.PerRun):
		c.Findings.Errorf(next.at("required"), "field-required", "%s must now be given at every run; a thread's next run is refused without it", path)
	case is.Required && !was.Required:
		c.Findings.Warnf(next.at("required"), "field-required", "%s is now required; stored threads have a value, but each new one must be given it", path)
	}
	switch {
	case is.PerRun && !was.PerRun:
		c.Findings.Warnf(next.at("scope"), "field-shortened", "%s now has `scope: run`; a thread's next run starts without what it stored there", path)
	case is.KeepLast > 0 && (was.KeepLast == 0 || is.KeepLast < was.KeepLast):
		c.Findings.Warnf(next.at("keep_last"), "field-shortened", "%s now keeps its last %d elements; a thread's next step drops the older ones", path, is.KeepLast)
	}
}

// compareTypes reports each way in which a stored value of type was could fail
// to be read as type is. It mirrors value.Type.Coerce.
func (c *Change) compareTypes(path string, was, is value.Type, old, next declaration) {
	const refused = "a thread that holds %s there is refused"
	if !convertible(was, is) {
		c.Findings.Errorf(next.at("type"), "field-retyped", "%s was %s and is now %s; "+refused+"; use a new field for the new type", path, was, is, "such a value")
		return
	}
	if was.Kind != is.Kind {
		c.Findings.Warnf(next.at("type"), "field-widened", "%s was %s and is now %s; stored values still fit, but may not if you change it back", path, was, is)
	}
	if is.Kind == value.Any {
		return
	}
	if was.Nullable && !is.Nullable {
		c.Findings.Errorf(next.at("nullable"), "field-retyped", "%s is no longer nullable; "+refused, path, "null")
	}
	if lost := lostValues(was, is); lost != "" {
		c.Findings.Errorf(next.at("enum"), "enum-narrowed", "%s allows fewer values than it did; "+refused, path, lost)
	}
	wasElement, _ := was.Element()
	isElement, isList := is.Element()
	switch {
	case isList && (is.Kind == value.List || was.Kind != is.Kind):
		c.compareTypes(path+"[]", wasElement, isElement, old, next)
	case is.Kind == value.Map && was.Kind == value.Map:
		c.compareTypes(path+"[]", *was.Elem, *is.Elem, old, next)
	case is.Kind == value.Map:
		for _, f := range was.Fields {
			c.compareTypes(path+"."+f.Name, f.Type, *is.Elem, old, next)
		}
	case is.Kind == value.Object:
		c.compareObjects(path, was, is, old, next)
	}
}

// convertible looks at the outermost shapes only.
func convertible(was, is value.Type) bool {
	_, wasList := was.Element()
	return was.Kind == is.Kind || is.Kind == value.Any || is.Kind == value.List && wasList ||
		was.Kind == value.Int && is.Kind == value.Number || was.Kind == value.Object && is.Kind == value.Map
}

// lostValues describes the values that the old type allowed and the new enum does not.
func lostValues(was, is value.Type) string {
	lost := slices.DeleteFunc(slices.Clone(was.Enum), func(v any) bool { _, err := is.Coerce(v); return err == nil })
	switch {
	case len(is.Enum) > 0 && len(was.Enum) == 0:
		return fmt.Sprintf("anything but %.80s", value.JSON(is.Enum))
	case len(lost) == 0:
		return ""
	case len(lost) == 1:
		return value.JSON(lost[0])
	default:
		return fmt.Sprintf("one of %.200s", value.JSON(lost))
	}
}

func (c *Change) compareObjects(path string, was, is value.Type, old, next declaration) {
	for _, f := range was.Fields {
		if kept, ok := is.Field(f.Name); ok {
			c.compareTypes(path+"."+f.Name, f.Type, kept.Type, old.field(f.Name), next.field(f.Name))
		} else {
			c.Findings.Errorf(old.field(f.Name).Key.Pos, "field-removed",
				"%s.%s is gone; a stored object still has it, and its thread is refused; keep it declared", path, f.Name)
		}
	}
	for _, f := range is.Fields {
		if _, existed := was.Field(f.Name); !existed && f.Required {
			c.Findings.Errorf(next.field(f.Name).at("required"), "field-required",
				"%s.%s is new and required; a stored object lacks it, and its thread is refused; give it a `default` instead", path, f.Name)
		}
	}
}
