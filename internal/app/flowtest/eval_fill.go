package flowtest

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/exprs"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
)

// A filler makes the test of one case.
type filler struct {
	*reader
	*evalCase
	templates map[*syntax.Node]*exprs.Expr
}

func (f filler) Lookup(string) any { return f.values }
func (filler) Now() time.Time      { return startTime }

// fill returns a copy of n with the case's values in it. One that is nothing but the case's stands at the case.
func (f filler) fill(n *syntax.Node) *syntax.Node {
	if n.IsScalar() && f.templates[n] == nil {
		return n
	}
	if template := f.templates[n]; template != nil {
		v, err := template.Eval(f)
		if err != nil {
			f.Errorf(f.pos, "invalid-value", "%s cannot be computed for this case: %v", n.Text, err)
		}
		pos := n.Pos
		if _, isWhole := soleExpression(n.Text); isWhole {
			pos = f.pos
		}
		return f.fromThisCase(syntax.NodeOf(asJSON(v), pos))
	}
	filled := &syntax.Node{Kind: n.Kind, Pos: n.Pos, Items: lists.Map(n.Items, f.fill)}
	for _, pair := range n.Pairs {
		filled.Pairs = append(filled.Pairs, syntax.Pair{Key: pair.Key, Value: f.fill(pair.Value)})
	}
	return filled
}

func (f filler) fromThisCase(n *syntax.Node) *syntax.Node {
	n.VisitText("", func(_ string, text *syntax.Node) { f.fromCase[text] = true })
	return n
}

// fillKeys fills a turn or the settings, without the keys and fields for which the case is blank.
func (f filler) fillKeys(n *syntax.Node, outermost bool) *syntax.Node {
	if n.Kind != syntax.Map {
		return f.fill(n)
	}
	filled := &syntax.Node{Kind: syntax.Map, Pos: n.Pos}
	for _, pair := range n.Pairs {
		var v *syntax.Node
		if key := pair.Key.Text; outermost && key == "turns" {
			continue
		} else if outermost && (key == "vars" || slices.Contains(inputKeys[:], key)) {
			v = f.fillKeys(pair.Value, false)
		} else {
			v = f.fill(pair.Value)
		}
		if emptied := len(pair.Value.Pairs) > 0 && len(v.Pairs) == 0; !emptied && (v == pair.Value || !isBlank(v)) {
			filled.Pairs = append(filled.Pairs, syntax.Pair{Key: pair.Key, Value: v})
		}
	}
	return filled
}

// turns leaves out a turn for which the case is blank, so that cases may differ in their length.
func (f filler) turns(s *script) (turns []*syntax.Node) {
	written := s.root.Given("turns")
	switch {
	case written == nil:
		written = &syntax.Node{Kind: syntax.List, Items: []*syntax.Node{s.single}}
	case f.templates[written] != nil:
		written = f.fromThisCase(listOfTurns(f.fill(written)))
	}
	if !f.is(written, syntax.List, "`turns`") {
		return nil
	}
	for _, turn := range written.Items {
		if turn.IsScalar() {
			turn = &syntax.Node{Kind: syntax.Map, Pos: turn.Pos, Pairs: []syntax.Pair{{Key: syntax.NodeOf("message", turn.Pos), Value: turn}}}
		}
		if filled := f.fillKeys(turn, true); hasInput(filled) || !hasInput(turn) {
			turns = append(turns, filled)
		}
	}
	return turns
}

// listOfTurns reads a cell of text, which has a list in JSON or a message on each line.
func listOfTurns(cell *syntax.Node) *syntax.Node {
	if !cell.IsScalar() {
		return cell
	}
	if v, _ := value.ParseJSON(cell.Text); strings.HasPrefix(cell.Text, "[") && v != nil {
		return syntax.NodeOf(v, cell.Pos)
	}
	var messages []any
	for line := range strings.Lines(value.Text(cell.Value())) {
		if line = strings.TrimSpace(line); line != "" {
			messages = append(messages, line)
		}
	}
	return syntax.NodeOf(messages, cell.Pos)
}

// testOf makes the test of a case.
func (e *Evaluation) testOf(c *evalCase) (*test, diag.List) {
	r := &reader{flow: e.layout, scope: e.scope, uploads: engine.Uploads{}, fromCase: map[*syntax.Node]bool{}}
	f := filler{r, c, e.script.templates}
	t := &test{name: c.id, pos: c.pos, settings: r.settings(f.fillKeys(e.script.root, true))}
	for _, n := range f.turns(&e.script) {
		if r.mapping(n, "a turn", turnOptions()) {
			t.turns = append(t.turns, r.turn(n))
		}
	}
	if t.uploads = r.uploads; t.turns == nil && !r.HasErrors() {
		r.Errorf(c.pos, "invalid-value", "this case has nothing to send, as it is blank in %s", strings.Join(columnsOf(e.script.uses(e.layout)), " and "))
	}
	for i, d := range r.List { // the place of a text with a case's value in it does not show which case
		for n := range r.fromCase {
			if n.Pos == d.Pos && d.Pos != c.pos {
				r.List[i].Message = fmt.Sprintf("%s (for the case at %s:%d)", d.Message, c.pos.File, c.pos.Line)
			}
		}
	}
	return t, r.List
}
