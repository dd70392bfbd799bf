// Package leaveout checks a ranking's constants on data that did not choose them.
package leaveout

import (
	"cmp"
	"fmt"
	"io"
	"slices"
)

// A Constant is a number in use, and the others to try in its place.
type Constant struct {
	name   string
	value  *float64
	others []float64
}

// Try returns a Constant.
func Try(name string, value *float64, others ...float64) Constant {
	return Constant{name, value, others}
}

// A Measure runs one group of queries. It returns a merit, where more is better, and figures to print.
type Measure func(group string) (merit float64, figures string)

// merits has one for each group.
type merits []float64

func (measure Measure) all(groups []string) (all merits) {
	for _, group := range groups {
		merit, _ := measure(group)
		all = append(all, merit)
	}
	return all
}

func (m merits) without(left int) (sum float64) {
	for i, merit := range m {
		if i != left {
			sum += merit
		}
	}
	return sum
}

// A change is another value for a constant, and the merits with only that changed.
type change struct {
	Constant
	to     float64
	merits merits
}

// Run prints what each other value of each constant gains on each group. Then it leaves
// out each group in turn, lets the rest choose the values, and prints that group's figures.
func Run(out io.Writer, constants []Constant, groups []string, measure Measure) {
	fmt.Fprintln(out, "gains on", groups)
	base := measure.all(groups)
	var changes []change
	for _, c := range constants {
		inUse := *c.value
		for _, *c.value = range c.others {
			tried := change{c, *c.value, measure.all(groups)}
			fmt.Fprintf(out, "%-16s %5.3g for %5.3g:", c.name, tried.to, inUse)
			for i, merit := range tried.merits {
				fmt.Fprintf(out, " %+6.2f", merit-base[i])
			}
			fmt.Fprintln(out)
			changes = append(changes, tried)
		}
		*c.value = inUse
	}
	for left := range groups {
		leaveOut(out, left, base.without(left), changes, groups, measure)
	}
}

// leaveOut makes the changes that gain on the other groups, the best first, as long as each still gains.
func leaveOut(out io.Writer, left int, base float64, changes []change, groups []string, measure Measure) {
	slices.SortStableFunc(changes, func(a, b change) int { return cmp.Compare(b.merits.without(left), a.merits.without(left)) })
	best, made := base, []string{}
	for _, c := range changes {
		if c.merits.without(left) <= base {
			break
		}
		before := *c.value
		*c.value = c.to
		if merit := measure.all(groups).without(left); merit > best {
			best, made = merit, append(made, fmt.Sprint(c.name, "=", c.to))
			defer func() { *c.value = before }()
		} else {
			*c.value = before
		}
	}
	_, figures := measure(groups[left])
	fmt.Fprintf(out, "left out %s, the rest change %v: %s\n", groups[left], made, figures)
}
