package document

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestJSONLines(t *testing.T) {
	checkReadings(t, "a.jsonl", []reading{
		{
			name: "ids are the records' own",
			content: "\ufeff" + `{"id":"a","title":"T","text":"\u4e2d","more":[1]}` + "\r\n\r\n" +
				`{"id":12345678901234567890,"text":"b"}` + "\n" + `{"text":"c"}` + "\n" + `{"id":"d","title":"Only","text":""}`,
			want: []string{"a [T] 中", "12345678901234567890 [] b", "#L4 [] c", "d [Only] Only"},
		},
		{
			name: "lines may end in CR", content: `{"text":"a"}` + "\r\r" + `{"text":"b"}` + "\r",
			want: []string{"#L1 [] a", "#L3 [] b"},
		},
		{
			name: "a split record counts its parts", size: 12, content: `{"id":"a","title":"T","text":"One two. Three four."}`,
			want: []string{"a~1 [T] One two.", "a~2 [T] Three four."},
		},
		{
			name:    "records follow a bad line",
			content: "{\"id\":1,\n[1]\n{\"body\":\"x\"}\n{\"id\":{},\"text\":\"x\"}\n{\"a\":" + strings.Repeat("[", 1e5) + "\n{\"id\":1,\"text\":\"ok\"}",
			want:    []string{"1 [] ok"},
			faults:  []string{":1: invalid JSON", ":2: expected one JSON object", `:3: the record needs a "text"`, `:4: "id" must be`, ":5: invalid JSON"},
		},
		{
			name: "keys in any case, and nothing after the object", content: `{"ID":null,"Title":7,"TEXT":"a"}` + "\n" + `{"text":"b"}{"text":"c"}` + "\n" + `{"text":"d",}`,
			want: []string{"#L1 [7] a"}, faults: []string{":2: invalid JSON", ":3: invalid JSON"},
		},
		{name: "endless nesting", content: `{"a":` + strings.Repeat("[", maxRecordBytes-5), faults: []string{":1: the line has more than the limit"}},
		{
			name: "a repeated id is reported and its record kept", content: `{"id":1,"text":"a"}` + "\n" + `{"id":"1","text":"b"}`,
			want: []string{"1 [] a", "#L2 [] b"}, faults: []string{`:2: id "1" is already on line 1`},
		},
		{
			name: "many faults are counted", content: strings.Repeat("x\n", maxReported+5),
			faults: append(slices.Repeat([]string{"expected"}, maxReported), "5 more lines have faults"),
		},
		{
			name: "an endless line is passed over", content: strings.Repeat(" ", maxRecordBytes+1) + "x\n" + `{"id":1,"text":"a"}`,
			want: []string{"1 [] a"}, faults: []string{":1: the line is longer than the limit of 16 MiB"},
		},
	})
}

func BenchmarkJSONLines(b *testing.B) {
	var text strings.Builder
	for i := range 100_000 {
		fmt.Fprintf(&text, `{"id":"r%d","title":"Returns","text":%q}`+"\n", i, strings.Repeat("Goods may be returned within thirty days. ", 12))
	}
	f := writeFile(b, "a.jsonl", text.String())
	b.SetBytes(int64(text.Len()))
	for b.Loop() {
		for _, err := range Chunks(b.Context(), f, Options{Size: 1000, Overlap: 150}) {
			if err != nil {
				b.Fatal(err)
			}
		}
	}
}
