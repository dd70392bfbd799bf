package engine

import (
	"context"
	"sync"
	"time"

	"github.com/graphrun/graphrun/engine/value"
)

// The names that edges use for the two ends of a graph.
const (
	Start = "START"
	End   = "END"
)

// Continue is the [Node.OnError] that goes on without what failed.
const Continue = "continue"

// The limits that apply where a graph sets none.
const (
	defaultMaxSteps    = 100
	defaultConcurrency = 8
)

// A Graph is a compiled flow. It must not change once it has been used, and
// may then serve any number of runs at once.
type Graph struct {
	Name         string
	Description  string
	Hash         string // identifies the source; recorded with each run
	Fields       []Field
	Conversation string        // the field that receives the user's messages, if any
	Vars         []value.Field // constants, each with its value as Default
	Nodes        []Node        // in the order in which their writes are reduced
	Edges        []Edge
	Intercepts   []Intercept
	MaxSteps     int
	Budget       Budget
	Unpriced     []string // the models that it may call and that have no price, so that it can take no budget for cost
	// FixedVars holds the values of the vars that were built into the graph,
	// as into a setting. A run that asks for another is refused.
	FixedVars map[string]any

	linkOnce sync.Once
	linked   *program
	linkErr  error
}

// An Action is the work of a node. It may be run again for the same step, so
// all that it does outside the task must go through [Task.Do].
type Action func(ctx context.Context, task *Task) error

// A Condition decides whether a node runs or an edge is taken.
type Condition func(*Scope) (bool, error)

// A Node is a named action, and the rules for running it.
type Node struct {
	Name        string
	Type        string
	Category    Category
	Description string
	Action      Action
	When        Condition                    // nil always runs
	WhenPerItem bool                         // When picks among the items, rather than deciding for the whole node
	ForEach     func(*Scope) ([]any, error)  // nil runs once
	Key         func(*Scope) (string, error) // of an item, for [Task.WriteKeyed]; nil if items have none
	Concurrency int
	Attempts    int
	Backoff     time.Duration          // before the second attempt, doubling after that
	Timeout     time.Duration          // for each attempt
	OnError     string                 // "", Continue or the name of a node
	Cache       time.Duration          // how long the answers to its calls are reused
	Subflows    []*Graph               // all the graphs that Action may run; nil if that is not known
	HasTool     func(name string) bool // whether it can run a model's call to a tool; nil if it runs none
	AnswerField string                 // the field whose type its questions' answers must have, if any
	Keyed       []string               // the fields that Action passes to [Task.WriteKeyed]
	Handoffs    []string               // the nodes that Action may pass to [Task.HandOff]
	Was         []string               // its names in earlier versions of the flow

	// Salvage makes a cancelled run keep what the node can write from the tool
	// results that it already has. After a failure that OnError catches, what
	// it has sent through reducers is kept.
	Salvage bool
}

// A Category is the kind of work that a node does. Diagrams pick a node's shape
// and colour by it. It has no effect on a run.
type Category string

// The categories. A node with none is drawn as a plain box.
const (
	CategoryModel     Category = "model"     // calls a chat model
	CategoryRetrieval Category = "retrieval" // uses a knowledge base or long-term memory
	CategoryTool      Category = "tool"      // calls tools
	CategoryQuestion  Category = "question"  // waits for a person
	CategoryReply     Category = "reply"     // speaks to the user without a model
	CategorySubflow   Category = "subflow"   // runs another flow
)

// An Edge leads from a node, or from a join of several, to the next nodes.
// Of the edges with the same From, the first that matches is taken.
type Edge struct {
	From  []string
	To    []string
	When  Condition // nil always matches
	Label string    // the condition as it was written
}

// An Intercept starts a new run at To for any message that matches, whatever
// the thread was doing.
type Intercept struct {
	When  Condition
	To    []string
	Label string // the condition as it was written
}

// Field returns the named field of the state.
func (g *Graph) Field(name string) (Field, bool) {
	for _, f := range g.Fields {
		if f.Name == name {
			return f, true
		}
	}
	return Field{}, false
}

func (n *Node) diverts() bool { return n.OnError != "" && n.OnError != Continue }
