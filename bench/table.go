package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A line of the table compares graphrun with another side, if there is one.
type line struct {
	work        string // empty for the same as the line above
	measure     measure
	ours, other *side
	target      target
}

// A measure is a cost: less is better.
type measure struct {
	of         func(s sample, units float64) float64
	format     func(float64) string
	less, more string
}

var (
	wholeTime = measure{func(s sample, _ float64) float64 { return s.seconds }, formatSeconds, "faster", "as long"}
	timeEach  = measure{func(s sample, units float64) float64 { return s.seconds / units }, formatSeconds, "faster", "as long"}
	rate      = measure{timeEach.of, func(seconds float64) string { return formatNumber(1 / seconds) }, "as many", "fewer"}
	memory    = measure{func(s sample, _ float64) float64 { return s.memory }, formatBytes, "less", "as much"}
	disk      = measure{func(s sample, _ float64) float64 { return s.disk }, formatBytes, "less", "as much"}
	diskEach  = measure{func(s sample, units float64) float64 { return s.disk / units }, formatBytes, "less", "as much"}
)

// A target says what graphrun's median must be. The zero target is none.
type target struct {
	text  string
	holds func(ours, other float64) bool
}

func timesLess(factor float64) target {
	text := fmt.Sprintf("at least %g×", factor)
	if factor == 1 {
		text = "faster"
	}
	return target{text, func(ours, other float64) bool { return ours*factor <= other }}
}

func withinTimes(factor float64) target {
	return target{fmt.Sprintf("within %g×", factor), func(ours, other float64) bool { return ours <= other*factor }}
}

func atMost(limit float64, text string) target {
	return target{"at most " + text, func(ours, _ float64) bool { return ours <= limit }}
}

// A spread is the quartiles of some samples. With up to four they are the extremes.
type spread struct{ low, median, high float64 }

func (m measure) spread(s *side) spread {
	values := make([]float64, len(s.samples))
	for i, sample := range s.samples {
		values[i] = m.of(sample, float64(s.units))
	}
	slices.Sort(values)
	last := len(values) - 1
	return spread{values[last/4], (values[last/2] + values[(last+1)/2]) / 2, values[last-last/4]}
}

// ratio puts the larger side first. Its range pairs one side's good runs with the other's bad ones.
func (m measure) ratio(ours, other spread) string {
	larger, smaller, word := other, ours, m.less
	if ours.median > other.median {
		larger, smaller, word = ours, other, m.more
	}
	text := formatNumber(larger.median/smaller.median) + "× " + word
	if low, high := formatNumber(larger.low/smaller.high), formatNumber(larger.high/smaller.low); low != high {
		text += " (" + low + "–" + high + ")"
	}
	return text
}

// table leaves out the sides that were not run. Unless judge is set it leaves out the targets too.
func table(lines []line, judge bool) string {
	var out strings.Builder
	out.WriteString("| Work | graphrun | Compared with | | Ratio (spread) | Target |\n|---|--:|---|--:|---|---|\n")
	for _, l := range lines {
		var own, name, theirs, ratio, verdict string
		ours, other := l.measure.spread(l.ours), spread{}
		if l.work != "" {
			own = l.measure.format(ours.median)
		}
		compared := l.other != nil && len(l.other.samples) > 0
		if compared {
			other = l.measure.spread(l.other)
			name, theirs, ratio = l.other.name, l.measure.format(other.median), l.measure.ratio(ours, other)
		}
		if judge && l.target.holds != nil && (compared || l.other == nil) {
			if verdict = l.target.text + ": met"; !l.target.holds(ours.median, other.median) {
				verdict = l.target.text + ": **missed**"
			}
		}
		if cmp.Or(own, name) != "" {
			fmt.Fprintf(&out, "| %s |\n", strings.Join([]string{l.work, own, name, theirs, ratio, verdict}, " | "))
		}
	}
	return out.String()
}

// formatNumber keeps two or three digits.
func formatNumber(n float64) string {
	if n < 9.95 {
		return strconv.FormatFloat(n, 'f', 1, 64)
	}
	unit := math.Pow(10, max(0, math.Floor(math.Log10(n))-2))
	return formatCount(int(math.Round(n/unit) * unit))
}

func formatCount(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", formatCount(n/1000), n%1000)
}

func formatSeconds(s float64) string { return scaled(s*1e6, 1000, "µs", "ms", "s") }
func formatBytes(b float64) string   { return scaled(b/1024, 1024, "KiB", "MiB", "GiB") }

func scaled(n, step float64, units ...string) string {
	for n >= step && len(units) > 1 {
		n, units = n/step, units[1:]
	}
	return formatNumber(n) + " " + units[0]
}
