package document

import (
	"fmt"
	"strings"
	"testing"
)

func TestJSON(t *testing.T) {
	long := strings.Repeat("Word. ", 99) + "End."
	checkReadings(t, "a.json", []reading{
		{
			name: "values keep their paths and spelling", content: `{"plan": {"seats": 89441000301234567891, "price": 10.50, "tags": ["a", "é"], "notes": ["x, y"], "end": null}}`,
			want: []string{"#L1 [] plan.seats: 89441000301234567891\nplan.price: 10.50\nplan.tags: [a, é]\nplan.notes[0]: x, y\nplan.end: null"},
		},
		{
			name: "records stay whole", size: 30, content: "[{\"name\": \"Gold\", \"seats\": 25},\n{\"name\": \"Tin\",\n\"seats\": 3}]",
			want: []string{"#L1 [] name: Gold\nseats: 25", "#L2 [] name: Tin\nseats: 3"},
		},
		{
			name: "each part of a long record names it", size: 400, content: `{"plans": [{"seats": 5, "name": "Gold", "terms": "` + long + `"}]}`,
			want: []string{
				"#L1 [] plans[0].name: Gold\nplans[0].seats: 5",
				"#L1~2 [] plans[0].name: Gold\nplans[0].terms: " + long[:359], "#L1~3 [] plans[0].name: Gold\nplans[0].terms: " + long[359:],
			},
		},
		{name: "one record a line", content: "{\"a\": 1}\n{\"a\": 2}\n{\"a\": 3,}", want: []string{"#L1 [] a: 1\n\na: 2"}, faults: []string{":3: invalid JSON"}},
		{name: "cut short", content: "{\"a\":\n[1", faults: []string{":2: invalid JSON"}},
		{name: "endless nesting", content: strings.Repeat("[", 5000), faults: []string{"200 levels"}},
	})
}

func TestYAML(t *testing.T) {
	bomb := "a0: &a0 [" + strings.Repeat("x", 10_000) + ", y]\n"
	for i := range 30 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	checkReadings(t, "a.yml", []reading{
		{
			name: "aliases and several documents", content: "base: &b {days: 090, on: no}\neu:\n  <<: *b\n  days: 30 # law\n---\n- first\n",
			want: []string{"#L1 [] base.days: 090\nbase.on: no\neu.days: 30\neu.on: no\n\nfirst"},
		},
		{name: "only comments", content: "# nothing\n"},
		{name: "a fault", content: "a: 1\n\tb: 2", faults: []string{"invalid YAML: line 2"}},
		{name: "aliases that multiply", content: bomb, faults: []string{"more than the limit"}},
		{name: "an alias within itself", content: "a: &a [*a]", faults: []string{"more than the limit"}},
	})
}
