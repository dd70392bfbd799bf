package main

import (
	"context"
	"strings"
	"testing"
)

func timed(name string, seconds ...float64) *side {
	s := &side{name: name, units: 1000}
	for _, value := range seconds {
		s.samples = append(s.samples, sample{seconds: value})
	}
	return s
}

func TestTable(t *testing.T) {
	ours := timed("ours", 0.9, 0.010, 0.008, 0.001, 0.0125)
	got := table([]line{
		{"A turn", wholeTime, ours, timed("slow", 1, 3), timesLess(100)},
		{"", wholeTime, ours, timed("floor", 0.004), withinTimes(2)},
		{"", wholeTime, ours, timed("not run"), timesLess(1)},
		{"Turns", rate, ours, timed("slow", 2), target{}},
	}, true)
	want := `| A turn | 10 ms | slow | 2.0 s | 200× faster (80–375) | at least 100×: met |
|  |  | floor | 4.0 ms | 2.5× as long (2.0–3.1) | within 2×: **missed** |
| Turns | 100,000 | slow | 500 | 200× as many (160–250) |  |
`
	if !strings.HasSuffix(got, "|\n"+want) {
		t.Errorf("got\n%swant it to end in\n%s", got, want)
	}
}

func TestInterleave(t *testing.T) {
	var order strings.Builder
	answering := func(name, result string, runs int) *side {
		return &side{name: name, program: floor, runs: runs, want: "42", where: nowhere, run: func(context.Context, string) (sample, error) {
			order.WriteString(name)
			return sample{result: result}, nil
		}}
	}
	b := &bench{installed: map[program]bool{floor: true}}
	if err := b.interleave(t.Context(), answering("a", "42", 4), answering("b", "42", 2)); err != nil || order.String() != "aabaab" {
		t.Errorf("the sides ran as %s, with the error %v", &order, err)
	}
	err := b.interleave(t.Context(), answering("a", "42", 1), answering("b", "41", 1))
	if want := `b: the result is "41", and should be "42"`; err == nil || err.Error() != want {
		t.Errorf("got the error %v, want %s", err, want)
	}
}

func TestChoose(t *testing.T) {
	b := &bench{}
	if chosen, err := b.choose("tool,process"); err != nil || len(chosen) != 2 || chosen[0].name != "process" {
		t.Errorf("got %v and %v, want process and tool", chosen, err)
	}
	for only, want := range map[string]string{"steps": `no row "steps"`, "postgres": postgresVariable} {
		if _, err := b.choose(only); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("-rows %s: got %v, want an error with %s", only, err, want)
		}
	}
}
