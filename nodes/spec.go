package nodes

import (
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
)

// A Spec defines a node type. Parsing, checking, the JSON Schema and the manual
// all come from it.
type Spec struct {
	Type        string
	Summary     string // one line
	Description string // Markdown
	Example     string // a whole flow
	Options     []Option

	Category  engine.Category // decides how the node is drawn
	Cacheable bool            // takes the option cache
	NoForEach bool            // does not take the option for_each
	Salvage   bool            // see engine.Node

	// The traits below tell the checks what a node does, since they cannot see into its action.

	// Asks says that it calls Task.Ask. A loop through it is then not endless,
	// and a thread may be waiting on it.
	Asks bool
	// SendsMessages says that it sends the messages that it reads to a model, all
	// of them unless it is given an option called trim. A conversation that
	// nothing shortens then draws the warning untrimmed-messages.
	SendsMessages bool
	// ShortensMessages says that it removes messages from the messages field that
	// it writes. Any other field that it writes is taken to hold their summary.
	ShortensMessages bool
	// Continues says that it calls Task.Continue, and so may take any number of steps.
	Continues bool
	// OnlyShows says that it shows what it reads to a model or to the user, and
	// saves no copy of it in another field or outside.
	OnlyShows bool
	// Computes says that what it writes follows from its options alone, and from the models that they name.
	Computes bool
	// InRequests names the options whose whole effect shows in the node's calls, up to its first
	// of a model. If another option changes, a replay does not take what the node wrote for granted.
	InRequests []string

	// Build returns the work of one node. It also runs when a flow is only
	// checked, so it must touch nothing outside. It asks for every option that it
	// will use, even after an error: one that it does not ask for is reported as unused.
	Build func(Builder) engine.Action
	// Expand takes the place of Build in a type that stands for several nodes and
	// edges. name is the node's in the flow. An option that it neither reads nor
	// forwards is reported.
	Expand func(name string, options OptionReader) Expansion
}

// An Option is one key of a node.
type Option struct {
	Name        string
	Description string
	Kind        OptionKind
	Required    bool
	Default     any    // as a flow would write it
	SameAs      string // another option, whose value is this one's default

	Type     value.Type   // of a Setting or Constant; a list may be given as its one element
	Min, Max *float64     // of a number
	Accepts  []value.Kind // the types of field that may be named; none means all
	NotEmpty bool         // a Text that the node cannot use if it is empty or null
	Many     bool         // a list of fields or of groups may be given
	Options  []Option     // of a Group

	// MayWriteNull says that the node may write null to the field, if that is nullable.
	MayWriteNull bool
	// MustBeRead says that the node exists to fill the field, so that it draws
	// the warning unread-result if nothing reads it.
	MustBeRead bool
	// NoEffect ends the message "`NAME` has no effect …", which a flow gets if it
	// gives the option and Build does not ask for it.
	NoEffect string
}

// An OptionKind says how an option is written, and which method of a Builder reads it.
type OptionKind uint8

// The kinds of option.
const (
	Text          OptionKind = iota // a template, read as text: Template
	Setting                         // a template of the option's Type: Template
	Condition                       // a bare expression that gives a bool: Template
	Constant                        // a value of the option's Type, whose text may use vars: Constant
	Duration                        // such as 30s or 90d: Duration
	ReadField                       // the name of a field that the node reads: Field, Fields
	WriteField                      // of one that it writes: Field, Fields
	EditField                       // of one that it reads and writes: Field, Fields
	ResetField                      // of one that it sets, bypassing its reducer: Field, Fields
	Updates                         // field: value, through the reducer: Assignments
	Overwrites                      // field: value, bypassing the reducer: Assignments
	Arguments                       // name: value, for names known only to Build: Arguments
	Copies                          // field: name, for names known only to Build: Copies
	Declarations                    // typed fields, as under state: Declarations
	Group                           // nested Options, or else one of Type's Enum: Group, Groups, Constant
	ModelName                       // an entry of models: Model, Reranker
	KnowledgeName                   // an entry of knowledge: Retriever, Constant
	FlowFile                        // the path of a flow: Flow
	ToolName                        // an entry of tools: Tool, or with Many, Tools
	Examples                        // texts by label, or the path of a file of them: Classifier
	AgentName                       // a list of the flow's agents: Handoffs
)

const onlyInConversation = "unless `into` is a messages field"

// The options that many node types share.
var (
	modelOption = Option{
		Name: "model", Kind: ModelName, Default: "default", Description: "The entry of `models` to use.",
	}
	citeOption = Option{
		Name: "cite", Kind: ReadField, Accepts: []value.Kind{value.Documents}, NoEffect: onlyInConversation,
		Description: "A `documents` field whose sources are recorded on the message.",
	}
)

func messagesOption(kind OptionKind) Option {
	return Option{
		Name: "messages", Kind: kind, Default: "messages", Accepts: []value.Kind{value.Messages},
		Description: "The field that holds the conversation.",
	}
}

var (
	stringType = value.Type{Kind: value.String}
	intType    = value.Type{Kind: value.Int}
	numberType = value.Type{Kind: value.Number}
	boolType   = value.Type{Kind: value.Bool}
)

// An Expansion is the nodes and edges that replace one node of a flow. See [Spec.Expand].
//
// Take a node that the flow calls NAME. The first of Nodes gets that name, so
// edges to NAME lead to it. Each of the others is called NAME.INNER, which is how
// paths, events and run.visits show it. The compiler adds a node NAME.end that
// does nothing, and the flow's edges from NAME leave from there.
//
// The written node's retry, timeout, cache and on_error apply to each inner node,
// and `on_error: continue` goes on at NAME.end. Its when is tested once, after a
// further node NAME.start. It takes no for_each.
type Expansion struct {
	Nodes []InnerNode
	Edges []InnerEdge
}

// An InnerNode is one node of an [Expansion].
type InnerNode struct {
	Name string // it has no dot, and is not start or end
	Spec Spec   // it needs a Build, and need not be among the flow's node types
	// Options are fixed by the expansion. They are given like an [Option]'s Default.
	Options map[string]any
	// Forward maps options of this node to the options of the written node that
	// supply them. A mistake in one is reported where the flow wrote it.
	Forward map[string]string
}

// An InnerEdge links the nodes of an [Expansion] by their names, under the rules
// for a flow's edges. To [engine.End] it leaves the expansion, and so does a node
// from which no edge leads.
type InnerEdge struct {
	From, To []string
	When     string // an expression; "" always matches
}
