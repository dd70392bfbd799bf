package scorecard

import (
	"encoding/json"
	"fmt"
	"math"
	"path"
	"slices"

	"github.com/graphrun/graphrun/internal/stats"
	"github.com/graphrun/graphrun/internal/text/textfile"
)

// A Comparison is how an evaluation's cases pair with a baseline's.
type Comparison struct {
	Paired int      `json:"paired"`
	New    []string `json:"new"`
	Gone   []string `json:"gone"`
	Before Averages `json:"before"`
	After  Averages `json:"after"`

	gone   []*Case
	repeat int // the baseline's
	runs   int // of each case, that both have
}

// Averages are what one run of a paired case took.
type Averages struct {
	Tokens       float64  `json:"tokens"`
	Cost         *float64 `json:"cost"` // null unless every model has a price
	Milliseconds float64  `json:"duration_ms"`
}

// A Change is how one score differs from the baseline, on the paired cases.
type Change struct {
	Before  float64  `json:"before"`
	After   float64  `json:"after"`
	P       float64  `json:"p"` // the chance of so large a change in this direction, if nothing had changed
	Verdict Verdict  `json:"verdict"`
	Better  []string `json:"better"`
	Worse   []string `json:"worse"`

	was *Score
}

// A Verdict says whether a change is beyond chance.
type Verdict string

// The verdicts.
const (
	Same         Verdict = "same"
	WithinChance Verdict = "within chance"
	Better       Verdict = "better"
	Worse        Verdict = "worse"
)

// ReadBaseline reads what --save wrote, or --json printed.
func ReadBaseline(file string) (baseline []*Evaluation, err error) {
	const maxSize = 1 << 30
	text, err := textfile.Read(file, maxSize)
	if err != nil {
		return nil, err
	}
	isDamaged := func(e *Evaluation) bool {
		return e == nil || len(e.Scores) == 0 || len(e.Results) == 0 || slices.Contains(e.Results, nil)
	}
	if err = json.Unmarshal([]byte(text), &baseline); err != nil {
		return nil, fmt.Errorf("%s is not what graphrun eval --save writes: %w", file, err)
	} else if len(baseline) == 0 || slices.ContainsFunc(baseline, isDamaged) {
		return nil, fmt.Errorf("%s is not what graphrun eval --save writes: it lacks scores or results", file)
	}
	return baseline, nil
}

// Compare sets evaluations beside a baseline. It returns the files that it could not compare, each with the reason.
func Compare(evaluations, baseline []*Evaluation) (uncompared []string) {
	var changes []*Change
	for _, e := range evaluations {
		before := counterpart(e, evaluations, baseline)
		if before == nil {
			e.uncompared = e.File + " is not in the baseline"
			uncompared = append(uncompared, e.uncompared)
			continue
		}
		e.pair(before)
		compared := false
		for _, s := range e.order {
			if s.Change = e.change(s, before.Scores[s.Name]); s.Change != nil {
				if compared = true; s.Change.Verdict != Same {
					changes = append(changes, s.Change)
				}
			}
		}
		if !compared {
			e.uncompared = e.File + " shares no case, or no score, with the baseline"
			uncompared = append(uncompared, e.uncompared)
		}
	}
	// Each further score is a further chance of a false alarm. One in which no case changed is none.
	for _, c := range changes {
		if c.P < stats.Threshold(len(changes)) {
			c.Verdict = map[bool]Verdict{true: Worse, false: Better}[c.After < c.Before]
		}
	}
	return uncompared
}

// counterpart also finds a file that was run from another folder, or is the one file of both under another name.
func counterpart(e *Evaluation, evaluations, baseline []*Evaluation) *Evaluation {
	if i := slices.IndexFunc(baseline, func(b *Evaluation) bool { return b.File == e.File }); i >= 0 {
		return baseline[i]
	}
	if len(evaluations) == 1 && len(baseline) == 1 {
		return baseline[0]
	}
	namesakes := func(list []*Evaluation) []*Evaluation {
		return slices.DeleteFunc(slices.Clone(list), func(other *Evaluation) bool { return path.Base(other.File) != path.Base(e.File) })
	}
	if theirs := namesakes(baseline); len(theirs) == 1 && len(namesakes(evaluations)) == 1 {
		return theirs[0]
	}
	return nil
}

// pair matches the cases by id or, if one of the two has none of its own, by content.
func (e *Evaluation) pair(before *Evaluation) {
	c, taken := &Comparison{New: []string{}, Gone: []string{}}, map[*Case]bool{}
	for _, key := range []func(*Case) string{func(c *Case) string { return c.ID }, func(c *Case) string { return c.Content }} {
		free := map[string]*Case{}
		for _, old := range before.Results {
			if !taken[old] {
				free[key(old)] = old
			}
		}
		for _, now := range e.Results {
			if old := free[key(now)]; old != nil && now.before == nil && (old.ID == now.ID || !old.hasID() || !now.hasID()) {
				now.before, taken[old] = old, true
			}
		}
	}
	var olds, nows []*Case
	for _, now := range e.Results {
		if now.before == nil {
			c.New = append(c.New, now.ID)
		} else {
			olds, nows = append(olds, now.before), append(nows, now)
		}
	}
	for _, old := range before.Results {
		if !taken[old] {
			c.Gone, c.gone = append(c.Gone, old.ID), append(c.gone, old)
		}
	}
	c.Paired, c.Before, c.After = len(nows), average(olds, before.Repeat), average(nows, e.Repeat)
	e.Baseline, c.repeat, c.runs = c, before.Repeat, max(min(e.Repeat, before.Repeat), 1)
}

func average(cases []*Case, repeat int) Averages {
	runs, a := float64(max(len(cases), 1)*max(repeat, 1)), Averages{Cost: new(0.0)}
	for _, c := range cases {
		a.Tokens, a.Milliseconds = a.Tokens+float64(c.Usage.TotalTokens)/runs, a.Milliseconds+c.Milliseconds/runs
		if c.Usage.Cost == nil {
			a.Cost = nil
		} else if a.Cost != nil {
			*a.Cost += *c.Usage.Cost / runs
		}
	}
	return a
}

// change returns nil if there is nothing to compare.
func (e *Evaluation) change(s, was *Score) *Change {
	if was == nil || e.Baseline.Paired == 0 {
		return nil
	}
	c := &Change{Better: []string{}, Worse: []string{}, Verdict: Same, was: was}
	var olds, nows, differences []float64
	for _, now := range e.Results {
		if now.before == nil {
			continue
		}
		d := now.gain(s.Name)
		olds, nows = append(olds, now.before.Scores[s.Name]), append(nows, now.Scores[s.Name])
		differences = append(differences, now.meanOfFirst(e.Baseline.runs, s.Name)-now.before.meanOfFirst(e.Baseline.runs, s.Name))
		if d > 0 {
			c.Better, c.Verdict = append(c.Better, now.ID), WithinChance
		} else if d < 0 {
			c.Worse, c.Verdict = append(c.Worse, now.ID), WithinChance
		}
	}
	c.Before, c.After, c.P = stats.Mean(olds), stats.Mean(nows), stats.SignFlip(differences)
	if stats.Mean(differences)*(c.After-c.Before) < 0 { // the runs that were tested point the other way
		c.P = 1
	}
	return c
}

// meanOfFirst lets the test compare equal numbers of runs. A mean of many less
// a single run is often a little below 0 and seldom far above, which would look like a loss.
func (c *Case) meanOfFirst(runs int, score string) float64 {
	if all := c.Runs[score]; len(all) > runs {
		return stats.Mean(all[:runs])
	}
	return c.Scores[score]
}

// Merge returns evaluations, and those of a baseline for files that were not evaluated.
func Merge(evaluations, baseline []*Evaluation) []*Evaluation {
	others := slices.Clone(baseline)
	for _, e := range evaluations {
		replaced := counterpart(e, evaluations, baseline)
		others = slices.DeleteFunc(others, func(b *Evaluation) bool { return b == replaced && e.uncompared == "" || b.File == e.File })
	}
	return slices.Concat(evaluations, others)
}

// gain returns by how much a case scores above its pair, or 0 if it has none with that score.
func (c *Case) gain(score string) float64 {
	if c.before == nil {
		return 0
	}
	was, scored := c.before.Scores[score]
	if d := c.Scores[score] - was; scored && math.Abs(d) > stats.Epsilon {
		return d
	}
	return 0
}

func (c *Case) hasID() bool { return c.ID != c.Content }
