package engine

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/routing"
	"github.com/graphrun/graphrun/internal/storage/codec"
	"github.com/graphrun/graphrun/internal/storage/wire"
	"github.com/graphrun/graphrun/internal/text/spell"
)

// A program is a graph with its names resolved. A node is known by its index
// in Nodes; START has the index after the last.
type program struct {
	*Graph
	Fields    []Field  // the graph's, with their defaults in canonical form
	bounded   []*Field // those with a KeepLast
	nodeNames []string // by index
	nodeIndex map[string]int
	renamed   map[string]string // the nodes' present names, by their former ones
	fields    map[string]*Field
	layout    layout
	routes    *routing.Graph
}

// A layout identifies a state's declaration, so that a thread is checked
// against its flow only when that has changed.
type layout struct {
	hash   string
	fields []string
}

func (g *Graph) link() (*program, error) {
	g.linkOnce.Do(func() {
		p := &program{Graph: g}
		g.linked, g.linkErr = p, cmp.Or(p.linkFields(), p.linkNodes())
	})
	return g.linked, g.linkErr
}

func (p *program) start() int { return len(p.Nodes) }

func (p *program) linkFields() error {
	p.Fields = slices.Clone(p.Graph.Fields)
	p.fields = make(map[string]*Field, len(p.Fields))
	var declaration wire.Writer
	for i := range p.Fields {
		f := &p.Fields[i]
		if err := f.link(); err != nil {
			return fmt.Errorf("flow %q: state.%s: %w", p.Name, f.Name, err)
		}
		if p.fields[f.Name] != nil {
			return fmt.Errorf("flow %q has two fields called %q", p.Name, f.Name)
		}
		if f.KeepLast > 0 {
			p.bounded = append(p.bounded, f)
		}
		p.fields[f.Name] = f
		p.layout.fields = append(p.layout.fields, f.Name)
		writeDeclaration(&declaration, f.Field)
	}
	sum := sha256.Sum256(declaration)
	p.layout.hash = string(sum[:12])
	return nil
}

func writeDeclaration(w *wire.Writer, f value.Field) {
	w.Text(f.Name)
	w.Byte(byte(f.Type.Kind))
	if w.Bool(f.Type.Nullable); f.Type.Date {
		w.Text("date")
	}
	*w = codec.Encode(*w, f.Type.Enum)
	if f.Type.Elem != nil {
		writeDeclaration(w, value.Field{Type: *f.Type.Elem})
	}
	wire.WriteList(w, f.Type.Fields, writeDeclaration)
}

func (p *program) linkNodes() error {
	p.nodeIndex = make(map[string]int, len(p.Nodes))
	for i, node := range p.Nodes {
		if _, taken := p.nodeIndex[node.Name]; taken || node.Name == Start || node.Name == End {
			return fmt.Errorf("flow %q uses the name %q twice", p.Name, node.Name)
		}
		p.nodeIndex[node.Name], p.nodeNames = i, append(p.nodeNames, node.Name)
	}
	p.nodeNames = append(p.nodeNames, Start)
	return cmp.Or(p.linkFormerNames(), p.linkEdges(), p.linkHandoffs())
}

// resolve returns the indexes of the named nodes, leaving out END.
func (p *program) resolve(names []string) ([]int, error) {
	indexes := make([]int, 0, len(names))
	for _, name := range names {
		if name == End {
			continue
		}
		i, ok := p.nodeIndex[name]
		if !ok {
			return nil, fmt.Errorf("flow %q has no node %q%s", p.Name, name, spell.Hint(name, p.nodeNames[:p.start()]))
		}
		indexes = append(indexes, i)
	}
	return indexes, nil
}

func (p *program) names(indexes []int) []string {
	if len(indexes) == 1 {
		return slices.Clip(p.nodeNames[indexes[0]:][:1])
	}
	names := make([]string, len(indexes))
	for i, index := range indexes {
		names[i] = p.nodeNames[index]
	}
	return names
}

func (p *program) field(name string) (*Field, error) {
	if f := p.fields[name]; f != nil {
		return f, nil
	}
	return nil, fmt.Errorf("state has no field %q%s", name, spell.Hint(name, p.layout.fields))
}

// bindVars returns the graph's constants with overrides in place of their values.
func (p *program) bindVars(overrides map[string]any) (map[string]any, error) {
	vars := make(map[string]any, len(p.Vars))
	for _, v := range p.Vars {
		vars[v.Name] = v.Default
		if override, ok := overrides[v.Name]; ok {
			var err error
			if vars[v.Name], err = v.Type.Coerce(override); err != nil {
				return nil, fmt.Errorf("vars.%s: %w", v.Name, err)
			}
		}
	}
	return vars, nil
}

// linkEdges builds the routes. The nodes' names must have been indexed.
func (p *program) linkEdges() error {
	p.routes = routing.NewGraph(len(p.Nodes), len(p.Edges))
	for i, edge := range p.Edges {
		members, err := p.resolveMembers(edge.From)
		if err != nil {
			return err
		}
		targets, err := p.resolve(edge.To)
		if err != nil {
			return err
		}
		p.routes.AddEdge(p.routes.AddRoute(edge.From, members), i, targets)
	}
	for i := range p.Nodes {
		if node := &p.Nodes[i]; node.diverts() && node.OnError != End {
			handler, err := p.resolve([]string{node.OnError})
			if err != nil {
				return err
			}
			p.routes.AddHandler(i, handler[0])
		}
	}
	return nil
}

// resolveMembers is resolve for the from of an edge, which may hold START. The
// result is sorted, and has no repeats.
func (p *program) resolveMembers(names []string) (members []int, err error) {
	if at := slices.Index(names, Start); at < 0 {
		members, err = p.resolve(names)
	} else {
		members, err = p.resolveMembers(slices.Concat(names[:at], names[at+1:]))
		members = append(members, p.start())
	}
	slices.Sort(members)
	return slices.Compact(members), err
}

// resolveJoins returns the waiting joins that a checkpoint has stored by name.
func (p *program) resolveJoins(arrivals []arrival) ([]routing.Join, error) {
	var joins []routing.Join
	for _, a := range arrivals {
		r := p.routes.Route(a.from)
		if r == nil {
			return nil, fmt.Errorf("flow %q has no join from [%s]", p.Name, strings.Join(a.from, ", "))
		}
		arrived, err := p.resolveMembers(a.arrived)
		if err != nil {
			return nil, err
		}
		joins = append(joins, routing.Join{Route: r, Arrived: arrived})
	}
	slices.SortFunc(joins, func(a, b routing.Join) int { return cmp.Compare(a.Vertex, b.Vertex) })
	return joins, nil
}
