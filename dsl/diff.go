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
	"github.com/graphrun/graphrun/internal/lists"
)

// A Change is the difference between two versions of a flow.
type Change struct {
	// Findings say what the change does to stored threads. An error can break
	// one. They point into the new version, or into the old for what was removed.
	Findings Diagnostics
	// Names are those under which the old version's threads may be stored.
	Names []string
	// HideValues keeps what threads hold, such as their users' text, out of all further findings.
	HideValues bool

	before, after *compiler
	renamed       bool
	questions     map[string]bool // the nodes, as parent/child, that can no longer take an answer
	vanished      []*engine.Field // those that seem to have been renamed without was
	files         map[string]*compiler
}

// Diff compares two versions of a flow. If either has mistakes, the error is
// Diagnostics. Either may be a copy, under another file name and without the
// files that it names: only `name` tells that a flow was renamed, and a subflow
// is compared if both versions of it are there.
func Diff(before, after Source, options Options) (*Change, error) {
	old, next := newBuild(options).compile(before), newBuild(options).compile(after)
	old.requireFlow()
	next.requireFlow()
	mistakes := slices.DeleteFunc(slices.Concat(old.findings(false), next.findings(false)), func(d Diagnostic) bool { return d.Code == "unknown-file" })
	if len(mistakes) > 0 {
		return nil, mistakes.Sorted()
	}
	c := &Change{before: old, after: next, questions: map[string]bool{}, files: map[string]*compiler{}}
	c.compareNames(old, next)
	c.compareState(old, next)
	c.compareSteps(old, next, "")
	for _, compiled := range c.files {
		c.Findings = compiled.finish(c.Findings)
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
		j, kept := next.checker.NodeIndex[next.presentName(node.Name)]
		if kept {
			c.compareFormerNodes(node, next, j)
		}
		switch {
		case !kept:
			c.reportRemoved(name, part, prefix != "", renameHint(node, old, next))
		case part.Waits && node.Type != next.graph.Nodes[j].Type:
			c.questions[name] = true
			c.Findings.Errorf(next.outline.Nodes[j].Written.Key("type").Pos, "node-changed",
				"node %s was of type %s and is now %s; a thread that waits on its question could no longer be answered", name, node.Type, next.graph.Nodes[j].Type)
		case part.Waits:
			c.compareTools(name, node, old, next, j)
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

// compareTools finds the tools that may wait for a person, and that the node can no longer run.
func (c *Change) compareTools(name string, was *engine.Node, old, next *compiler, index int) {
	is := &next.graph.Nodes[index]
	if was.HasTool == nil || is.HasTool == nil || next.outline.Nodes[index].Faulty {
		return
	}
	for _, entry := range sortedKeys(old.tools.entries) {
		e, tools := old.tools.entries[entry], []string{entry}
		if e.server != nil && e.server.only != nil {
			tools = e.server.only
		}
		for _, tool := range tools {
			if e.asks && was.HasTool(tool) && !is.HasTool(tool) {
				c.Findings.Errorf(next.outline.Nodes[index].Pos, "tool-removed",
					"node %s no longer has the tool %s; a thread that waits on a call to it could not make that call", name, tool)
			}
		}
	}
}

// presentName returns the name of the node that has or had this one.
func (c *compiler) presentName(name string) string {
	if i := slices.IndexFunc(c.graph.Nodes, func(n engine.Node) bool { return slices.Contains(n.Was, name) }); i >= 0 {
		return c.graph.Nodes[i].Name
	}
	return name
}

// compareFormerNodes warns of a name that was dropped from was, since a thread may not have run since it was added.
func (c *Change) compareFormerNodes(was *engine.Node, next *compiler, index int) {
	for _, former := range was.Was {
		if !next.isNode(next.presentName(former)) {
			c.Findings.Warnf(next.outline.Nodes[index].Pos, "node-removed",
				"`was` no longer lists %s; a thread that stopped there before it was renamed could not go on", former)
		}
	}
}

// renameHint suggests was, if a node of the same type is new.
func renameHint(gone *engine.Node, old, next *compiler) string {
	var added []string
	for i := range next.graph.Nodes {
		if n := &next.graph.Nodes[i]; n.Type == gone.Type && !old.isNode(n.Name) && !slices.ContainsFunc(n.Was, old.isNode) {
			added = append(added, n.Name)
		}
	}
	if added == nil {
		return ""
	}
	return fmt.Sprintf("; if it is now called %s, give that `was: %s`", strings.Join(added, " or "), gone.Name)
}

func (c *Change) reportRemoved(name string, part *check.Part, inSubflow bool, hint string) {
	switch {
	case part.Waits:
		c.questions[name] = true
		c.Findings.Errorf(part.Pos, "node-removed", "node %s is gone; a thread that waits on its question could no longer be answered%s", name, hint)
	case inSubflow:
		c.Findings.Warnf(part.Pos, "node-removed", "node %s is gone; a thread that waits further on in this subflow may be asked again%s", name, hint)
	default:
		c.Findings.Errorf(part.Pos, "node-removed", "node %s is gone; a thread that paused, failed or was interrupted at it could not be resumed%s", name, hint)
	}
}

func (c *Change) compareJoins(old, next *compiler, joins []int) {
	for _, i := range joins {
		if from := old.graph.Edges[i].From; next.checker.Route(lists.Map(from, next.presentName)) == nil {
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

// storedValuePrefix begins the message of a failed migration, which may quote the value after its first colon.
const storedValuePrefix = "the stored state."

func (c *Change) whyBroken(ctx context.Context, runner *engine.Runner, threads engine.Threads, thread engine.Thread) (string, error) {
	if c.renamed && thread.Flow != c.after.graph.Name {
		return fmt.Sprintf("it belongs to the flow %q", thread.Flow), nil
	}
	if lost, err := c.lostField(ctx, threads, thread.ID); lost != "" || err != nil {
		return lost, err
	}
	if err := runner.Fits(ctx, thread.ID); errors.Is(err, engine.ErrRefused) {
		causes := strings.TrimPrefix(err.Error(), fmt.Sprintf("thread %q: ", thread.ID))
		if c.HideValues && strings.HasPrefix(causes, storedValuePrefix) {
			causes, _, _ = strings.Cut(causes, ": ")
		}
		return strings.ReplaceAll(causes, "\n", "; "), nil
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

// lostField names a value that the thread would lose to a renaming that has no was.
func (c *Change) lostField(ctx context.Context, threads engine.Threads, id string) (string, error) {
	if len(c.vanished) == 0 {
		return "", nil
	}
	head, err := threads.Show(ctx, id, "")
	if err != nil {
		return "", err
	}
	for _, f := range c.vanished {
		if v, stored := head.State[f.Name]; stored && value.JSON(v) != value.JSON(f.Start()) && (!f.PerRun || len(head.Next) > 0) {
			return "it would go on without its state." + f.Name, nil
		}
	}
	return "", nil
}
