package classify

import (
	"cmp"
	"math"
	"slices"

	"github.com/graphrun/graphrun/internal/lists"
)

const (
	nearLabels     = 10  // the labels that are weighed against each other
	fittedExamples = 200 // shared out among them; the regression's time grows with the cube of this
	scoredExamples = 10  // of the best label, so that a label with hundreds is not near to everything
	shownExamples  = 5   // of each Candidate

	// meaningShare is the embedding's part in a similarity. The rest is that of the
	// words, which know the names and codes that a model does not.
	meaningShare = 0.75
)

// A query is one text, compared with every example.
type query struct {
	*Classifier
	index     *wordIndex
	space     *space    // nil if meanings are not compared
	byWords   []float64 // by example
	byMeaning []float64
}

// A contender is a label that may win.
type contender struct {
	label    int
	examples []int // the nearest first
	votes    float64
}

func (q *query) similarity(example int) float64 {
	if q.space == nil {
		return q.byWords[example]
	}
	return blend(q.byWords[example], q.byMeaning[example])
}

func blend(words, meaning float64) float64 { return (1-meaningShare)*words + meaningShare*meaning }

func (q *query) result() Result {
	contenders := q.contenders()
	q.vote(contenders)
	byVotes := slices.SortedStableFunc(slices.Values(contenders), func(a, b contender) int { return cmp.Compare(b.votes, a.votes) })
	best, margin := byVotes[0], byVotes[0].votes
	if len(byVotes) > 1 {
		margin -= byVotes[1].votes
	}
	// The rest stay in order of nearness, since a close rival can have the fewest votes.
	rest := slices.DeleteFunc(contenders, func(c contender) bool { return c.label == best.label })
	return Result{Nearest: lists.Map(slices.Insert(rest, 0, best), q.candidate), Score: q.score(best), Clear: margin >= clearMargin}
}

func (q *query) candidate(c contender) Candidate {
	return Candidate{q.labels[c.label], lists.Map(first(c.examples, shownExamples), func(i int) string { return q.examples[i].Text })}
}

// contenders returns the labels that have the nearest examples. Ties go to the earlier.
func (q *query) contenders() []contender {
	nearer := func(a, b int) int { return cmp.Or(cmp.Compare(q.similarity(b), q.similarity(a)), cmp.Compare(a, b)) }
	nearest := lists.Map(q.members, func(examples []int) int { return slices.MinFunc(examples, nearer) })
	slices.SortFunc(nearest, nearer)
	nearest = first(nearest, nearLabels)
	return lists.Map(nearest, func(example int) contender {
		label := q.labelOf[example]
		return contender{label: label, examples: first(slices.SortedFunc(slices.Values(q.members[label]), nearer), fittedExamples/len(nearest))}
	})
}

// vote gives each label the weight that its examples get in a regression on the text.
// What the labels have in common cancels out, so one word can tell two examples apart.
func (q *query) vote(contenders []contender) {
	var examples []int
	for _, c := range contenders {
		examples = append(examples, c.examples...)
	}
	among := q.index.among(examples)
	if q.space != nil {
		for i, row := range among {
			for j := range row {
				row[j] = blend(row[j], q.space.product(examples[i], examples[j]))
			}
		}
	}
	weights := ridge(among, lists.Map(examples, q.similarity))
	for i, c := range contenders {
		for _, weight := range weights[:len(c.examples)] {
			contenders[i].votes += weight
		}
		weights = weights[len(c.examples):]
	}
}

// score says how much of the text's wording a label's examples cover between them; for one
// example, that is the cosine. An example that is nearer than this in meaning raises it.
func (q *query) score(c contender) float64 {
	examples := first(c.examples, scoredExamples)
	cosines := lists.Map(examples, func(i int) float64 { return q.byWords[i] })
	covered := dot(cosines, ridge(q.index.among(examples), cosines))
	score := math.Sqrt(max(covered, 0) * (1 + penalty)) // the penalty had shrunk it by as much
	if q.space != nil {
		for _, i := range examples {
			score = max(score, q.byMeaning[i])
		}
	}
	return min(score, 1)
}

func first(numbers []int, n int) []int { return numbers[:min(n, len(numbers))] }
