// Package leaveout checks a ranking's constants on data that did not choose them.
package leaveout

import (
	"fmt"
	"io"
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

// Run prints what each other value of each constant gains on each group. Then it
// leaves out each group in turn, gives every constant the value that does best on
// the rest, and prints the figures of the group that was left out.
func Run(out io.Writer, constants []Constant, groups []string, measure Measure) {
	base := map[string]float64{}
	for _, group := range groups {
		base[group], _ = measure(group)
	}
	fmt.Fprintln(out, "gains on", groups)
	gains := make([][]map[string]float64, len(constants)) // by constant, value and group
	for i, c := range constants {
		inUse := *c.value
		for _, *c.value = range c.others {
			gain := map[string]float64{}
			fmt.Fprintf(out, "%-16s %5.3g for %5.3g:", c.name, *c.value, inUse)
			for _, group := range groups {
				merit, _ := measure(group)
				gain[group] = merit - base[group]
				fmt.Fprintf(out, " %+6.2f", gain[group])
			}
			fmt.Fprintln(out)
			gains[i] = append(gains[i], gain)
		}
		*c.value = inUse
	}
	for _, left := range groups {
		inUse, changes := make([]float64, len(constants)), ""
		for i, c := range constants {
			inUse[i] = *c.value
			if best, ok := bestWithout(left, gains[i]); ok {
				*c.value = c.others[best]
				changes += fmt.Sprintf(" %s=%g", c.name, *c.value)
			}
		}
		_, figures := measure(left)
		fmt.Fprintf(out, "left out %s, the rest change [%s ]: %s\n", left, changes, figures)
		for i, c := range constants {
			*c.value = inUse[i]
		}
	}
}

// bestWithout returns the value that gains most on all groups but one, if any gains.
func bestWithout(left string, gains []map[string]float64) (best int, ok bool) {
	most := 0.0
	for i, gain := range gains {
		sum := 0.0
		for group, g := range gain {
			if group != left {
				sum += g
			}
		}
		if sum > most {
			best, most = i, sum
		}
	}
	return best, most > 0
}
