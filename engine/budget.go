package engine

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/graphrun/graphrun/internal/storage/wire"
)

// A Budget bounds what one run spends on models, with its subflows, retries and
// resumes. A zero entry is no limit. Reaching one fails the run with [ErrBudget].
type Budget struct {
	Calls  int     // of chat models; it is never exceeded
	Tokens int     // in and out; once it is reached, no call starts
	Cost   float64 // the same, and it covers embedding and reranking too
}

// replacedBy returns b with the entries that other sets.
func (b Budget) replacedBy(other Budget) Budget {
	return Budget{cmp.Or(other.Calls, b.Calls), cmp.Or(other.Tokens, b.Tokens), cmp.Or(other.Cost, b.Cost)}
}

// raisedTo returns b with each of its limits at least as high as other's.
func (b Budget) raisedTo(other Budget) Budget {
	return Budget{raised(b.Calls, other.Calls), raised(b.Tokens, other.Tokens), raised(b.Cost, other.Cost)}
}

func raised[T int | float64](limit, least T) T {
	if limit == 0 {
		return 0
	}
	return max(limit, least)
}

func writeBudget(w *wire.Writer, b Budget) {
	w.Int(b.Calls)
	w.Int(b.Tokens)
	w.Float(b.Cost)
}

func readBudget(r *wire.Reader) Budget { return Budget{r.Int(), r.Int(), r.Float()} }

// checkBudget refuses a budget that could not be kept.
func (g *Graph) checkBudget(given Budget) error {
	switch {
	case given.Calls < 0 || given.Tokens < 0 || !(given.Cost >= 0):
		return fmt.Errorf("a budget cannot be negative: %+v", given)
	case g.Budget.replacedBy(given).Cost > 0 && len(g.Unpriced) > 0:
		return fmt.Errorf("a budget for cost needs a price for every model, and none is given for %s", strings.Join(g.Unpriced, ", "))
	}
	return nil
}

// A budgetError is no [Failure], so that no node takes it for its own.
type budgetError string

func (e budgetError) Error() string   { return string(e) }
func (budgetError) ErrorKind() string { return kindBudget }

// spending is what has gone against a budget.
type spending struct {
	usage Usage
	// started counts calls as they begin, so it includes those under way, those
	// that failed and those lost in a crash. It is kept only under a limit on calls.
	started int
}

// A demand is what a request needs from a budget.
type demand uint8

const (
	forSearch  demand = iota // cost
	forSending               // tokens too; its call has been counted
	forCall                  // and one more call
)

// meet returns the entry of b that has run out, or else "" after counting the demand.
func (s *spending) meet(b Budget, d demand) (exhausted string) {
	started, tokens := max(s.started, s.usage.Calls), s.usage.InputTokens+s.usage.OutputTokens
	switch cost := s.usage.KnownCost(); {
	case b.Calls > 0 && d == forCall && started >= b.Calls:
		return "calls=" + strconv.Itoa(b.Calls)
	case b.Tokens > 0 && d != forSearch && tokens >= b.Tokens:
		return "tokens=" + strconv.Itoa(b.Tokens)
	case b.Cost > 0 && cost == nil:
		return "cost, which cannot be counted as it has called a model that has no price"
	case b.Cost > 0 && *cost >= b.Cost:
		return "cost=" + strconv.FormatFloat(b.Cost, 'f', -1, 64)
	case b.Calls > 0 && d == forCall:
		s.started = started + 1
	}
	return ""
}

// admit puts a demand to the run's budget, and to that of each subflow around w. The first refusal ends the run.
func (w *graphRun) admit(d demand) error {
	inv := w.inv
	inv.mu.Lock()
	defer inv.mu.Unlock()
	refuse := func(whose, exhausted string) error {
		inv.overBudget.CompareAndSwap(nil, new(budgetError(whose+" has reached its budget of "+exhausted)))
		return inv.budgetError()
	}
	spent := inv.run.spending
	if exhausted := spent.meet(inv.graph.Budget.replacedBy(inv.run.budget), d); exhausted != "" {
		if spent.meet(inv.run.budget, d) == exhausted {
			exhausted += ", which was given for this run"
		}
		return refuse("the run", exhausted)
	}
	subflows := make([]spending, len(w.budgeted))
	for i, sub := range w.budgeted {
		subflows[i] = sub.spending()
		if exhausted := subflows[i].meet(sub.Budget.raisedTo(inv.run.budget), d); exhausted != "" {
			return refuse("the subflow "+sub.Name, exhausted)
		}
	}
	for i, sub := range w.budgeted {
		sub.setSpending(subflows[i])
	}
	inv.runChanged = inv.runChanged || spent != inv.run.spending
	inv.run.spending = spent
	return nil
}

// refund takes back a call that was admitted and never made.
func (w *graphRun) refund() {
	inv := w.inv
	inv.mu.Lock()
	defer inv.mu.Unlock()
	inv.run.started, inv.runChanged = max(inv.run.started-1, 0), true
	for _, sub := range w.budgeted {
		spent := sub.spending()
		spent.started = max(spent.started-1, 0)
		sub.setSpending(spent)
	}
}

// budgetError returns nil unless a budget has refused a call.
func (inv *invocation) budgetError() error {
	if err := inv.overBudget.Load(); err != nil {
		return *err
	}
	return nil
}

// spend adds to the usage of the thread, its run, this invocation and the subflows around w.
func (w *graphRun) spend(u Usage) {
	inv := w.inv
	inv.mu.Lock()
	defer inv.mu.Unlock()
	inv.body.usage.Add(u)
	inv.run.usage.Add(u)
	inv.usage.Add(u)
	inv.runChanged = true
	for _, sub := range w.budgeted {
		spent := sub.spending()
		spent.usage.Add(u)
		sub.setSpending(spent)
	}
}

// A subflow has no record of its own, so its spending is in the journal.

func (w *graphRun) spending() (s spending) {
	if e := w.inv.journal.get(digest(w.parentPath, "spending")); e != nil {
		s.usage = e.response.Usage
		s.started, _ = e.response.Value.(int)
	}
	return s
}

func (w *graphRun) setSpending(s spending) {
	w.inv.journal.put(digest(w.parentPath, "spending"), &entry{response: Response{Value: s.started, Usage: s.usage}})
}
