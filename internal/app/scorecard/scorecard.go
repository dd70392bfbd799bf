// Package scorecard holds the results of evaluations. It compares them with a
// baseline, and writes them as text, Markdown and HTML. Their JSON is what a baseline stores.
package scorecard

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/app/report"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/stats"
)

// An Evaluation is the result of one file.
type Evaluation struct {
	File       string            `json:"file"`
	Cases      int               `json:"cases"`
	Failed     int               `json:"failed"` // cases whose run or judge failed
	Repeat     int               `json:"repeat"`
	FailedRuns int               `json:"failed_runs"`
	Scores     map[string]*Score `json:"scores"`
	Effort
	JudgeUsage report.Usage `json:"judge_usage"`
	Baseline   *Comparison  `json:"baseline,omitempty"`
	Results    []*Case      `json:"results"`

	order       []*Score
	uncompared  string // why, if there is a baseline
	used, judge engine.Usage
	labels      map[string]map[Labels]int // by score
}

// Effort is what the flow took, with the kept answers counted as when they were given.
type Effort struct {
	Usage        report.Usage `json:"usage"`
	Milliseconds float64      `json:"duration_ms"` // in models and live tools
}

// A Score is one measure over all the cases.
type Score struct {
	Name      string      `json:"-"`
	Line      int         `json:"-"`
	Rule      string      `json:"rule"` // the expression or criterion
	Mean      float64     `json:"mean"`
	Low       float64     `json:"low"`
	High      float64     `json:"high"`
	Min       *float64    `json:"min,omitempty"`
	Confusion []Confusion `json:"confusion,omitempty"` // the most frequent first
	Change    *Change     `json:"baseline,omitempty"`
}

// Labels are what a case expected, and what the flow gave.
type Labels struct {
	Expected string `json:"expected"`
	Got      string `json:"got"`
}

// A Confusion counts the runs with one pair of labels.
type Confusion struct {
	Labels
	Count int `json:"count"`
}

// A Case is the result of one case. With several runs its scores are their means, and the rest shows the worst.
type Case struct {
	ID      string               `json:"id"`
	Scores  map[string]float64   `json:"scores"`
	Reply   string               `json:"reply"`
	Error   *string              `json:"error"`
	Caught  string               `json:"caught,omitempty"`  // a model's failure, after which the flow went on
	Reasons map[string]string    `json:"reasons,omitempty"` // by score
	Runs    map[string][]float64 `json:"runs,omitempty"`    // by score, if there were several
	File    string               `json:"file"`
	Line    int                  `json:"line"`
	Content string               `json:"content"` // a hash of what it sends
	Row     map[string]any       `json:"case"`
	Turns   []Turn               `json:"turns"`
	Effort

	before *Case // its pair in the baseline
}

// A Turn is one turn as people and judges see it.
type Turn struct {
	Message   string         `json:"message,omitempty"`
	Files     []string       `json:"files,omitempty"`
	Fields    map[string]any `json:"fields,omitempty"` // that were set or written
	Answers   any            `json:"answers,omitempty"`
	Calls     []Call         `json:"calls,omitempty"`
	Reply     string         `json:"reply,omitempty"`
	Questions []string       `json:"questions,omitempty"`
	State     map[string]any `json:"state,omitempty"` // if the run ended without a reply
}

// A Call is a call to a tool.
type Call struct {
	Name   string `json:"name"`
	Args   any    `json:"args"`
	Result any    `json:"result,omitempty"`
	Error  string `json:"error,omitempty"`
}

// A Trial is one run of a case. If it has an Err it has no Marks, and scores 0.
type Trial struct {
	Marks             map[string]Mark // by score
	Err, Caught       error           // see Case
	Turns             []Turn
	Usage, JudgeUsage engine.Usage
	Time              time.Duration
}

// A Mark is one score of one trial.
type Mark struct {
	Score  float64
	Reason string
	Labels *Labels // nil unless the score compares labels
}

// New returns an Evaluation with no cases. Add them, and then call Finish.
func New(file string, repeat int, scores []*Score) *Evaluation {
	e := &Evaluation{File: filepath.ToSlash(file), Repeat: repeat, Scores: map[string]*Score{}, order: scores, labels: map[string]map[Labels]int{}}
	for _, s := range scores {
		e.Scores[s.Name], e.labels[s.Name] = s, map[Labels]int{}
	}
	return e
}

func (t Trial) total() (sum float64) {
	if t.Err != nil {
		return -1
	}
	for _, name := range slices.Sorted(maps.Keys(t.Marks)) {
		sum += t.Marks[name].Score
	}
	return sum
}

// Add completes a case from its trials.
func (e *Evaluation) Add(c *Case, trials []Trial) {
	worst := slices.MinFunc(trials, func(a, b Trial) int { return cmp.Compare(a.total(), b.total()) })
	c.File, c.Turns, c.Scores, c.Reasons = filepath.ToSlash(c.File), append([]Turn{}, worst.Turns...), map[string]float64{}, map[string]string{}
	if c.Runs = map[string][]float64{}; len(c.Turns) > 0 {
		c.Reply = c.Turns[len(c.Turns)-1].Reply
	}
	if worst.Err != nil {
		c.Error = new(worst.Err.Error())
		e.Failed++
	}
	for name := range e.Scores {
		runs := lists.Map(trials, func(t Trial) float64 { return t.Marks[name].Score })
		if c.Scores[name] = stats.Mean(runs); len(runs) > 1 {
			c.Runs[name] = runs
		}
		if reason := worst.Marks[name].Reason; reason != "" {
			c.Reasons[name] = reason
		}
	}
	var used engine.Usage
	for _, t := range trials {
		if t.Err != nil {
			e.FailedRuns++
		} else if t.Caught != nil {
			c.Caught = t.Caught.Error()
		}
		used.Add(t.Usage)
		e.judge.Add(t.JudgeUsage)
		c.Milliseconds += float64(t.Time.Milliseconds())
		for name, mark := range t.Marks {
			if mark.Labels != nil {
				e.labels[name][*mark.Labels]++
			}
		}
	}
	c.Usage = report.OfUsage(used)
	e.used.Add(used)
	e.Results, e.Milliseconds = append(e.Results, c), e.Milliseconds+c.Milliseconds
}

// Finish computes the means. The unit is the case, since the runs of one are not independent.
func (e *Evaluation) Finish() {
	e.Cases, e.Usage, e.JudgeUsage = len(e.Results), report.OfUsage(e.used), report.OfUsage(e.judge)
	for _, s := range e.order {
		scores := lists.Map(e.Results, func(c *Case) float64 { return c.Scores[s.Name] })
		s.Mean = stats.Mean(scores)
		s.Low, s.High = stats.Interval(scores)
		for labels, count := range e.labels[s.Name] {
			s.Confusion = append(s.Confusion, Confusion{labels, count})
		}
		slices.SortFunc(s.Confusion, func(a, b Confusion) int {
			return cmp.Or(b.Count-a.Count, cmp.Compare(a.Expected, b.Expected), cmp.Compare(a.Got, b.Got))
		})
	}
}

// InOrder returns the scores as the file lists them.
func (e *Evaluation) InOrder() []*Score { return e.order }

func (s *Score) isBelowMin() bool { return s.Min != nil && s.Mean < *s.Min-stats.Epsilon }
