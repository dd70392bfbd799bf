package batch

import (
	"cmp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
)

func testGraph() *engine.Graph {
	text, graph := value.Type{Kind: value.String}, &engine.Graph{}
	for _, f := range []value.Field{
		{Name: "text", Type: text},
		{Name: "price", Type: value.Type{Kind: value.Number}},
		{Name: "count", Type: value.Type{Kind: value.Int}},
		{Name: "day", Type: value.Type{Kind: value.String, Date: true}},
		{Name: "status", Type: text},
		{Name: "names", Type: value.ListOf(text)},
		{Name: "items", Type: value.ListOf(value.Type{Kind: value.Object, Fields: []value.Field{{Name: "name", Type: text}}})},
	} {
		graph.Fields = append(graph.Fields, engine.Field{Field: f})
	}
	return graph
}

func TestPipedInputIsReadAsItWasMeant(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("text\tcount\r\n你好\t2\r\n")
	for input, want := range map[string]string{
		"price\n1.234\n":                           `{"price":1.234}`,
		"price\n\"1,234\"\n":                       `failed`,
		"price\n\"1,234\"\n0.5\n":                  `{"price":1234} {"price":0.5}`,
		"price\n1.234\n0,5\n":                      `{"price":1234} {"price":0.5}`,
		"price\n1.234\n0,5\n0.5\n":                 `failed {"price":0.5} {"price":0.5}`,
		"price;text\n1.234;a\n":                    `failed`,
		"price\ttext\n1.234\ta\n":                  `failed`,
		"names\n\"Wu, Li; Roe, Jo\"\n":             `{"names":["Wu, Li","Roe, Jo"]}`,
		"price;count\n0,5;1.000\n":                 `{"count":1000,"price":0.5}`,
		"price\n($1 200.50)\n12%\n":                `{"price":-1200.5} failed`,
		"count\n\"8,000\"\n9007199254740993\n":     `{"count":8000} {"count":9007199254740993}`,
		"count\n8.000\n":                           `failed`,
		"day\n3/4/2027\n":                          `failed`,
		"day\n3/4/2027\n3/14/2027\n":               `{"day":"2027-03-04"} {"day":"2027-03-14"}`,
		"day\n3/4/2027\n14/3/2027\n3/14/2027\n":    `failed {"day":"2027-03-14"} {"day":"2027-03-14"}`,
		"text\na; b\nc, d\nnull\ntext\n":           `{"text":"a; b"} {"text":"c, d"} {"text":"null"} {"text":"text"}`,
		"text,count\na,1\ntext,count\nb,2\n":       `{"count":1,"text":"a"} {"count":2,"text":"b"}`,
		"text,count\na,1\nTotal,2\n":               `{"count":1,"text":"a"} {"count":2,"text":"Total"}`,
		"Text\ntext,count\na,1\n":                  `{"count":1,"text":"a"}`,
		"items\n[{name: a}]\n":                     `{"items":[{"name":"a"}]}`,
		"oops, no\n{\"input\": {\"text\": \"a\"}}": `failed {"text":"a"}`,
		utf16: `{"count":2,"text":"你好"}`,
	} {
		source, err := Read(strings.NewReader(input), "-", "input", testGraph())
		if err != nil {
			t.Errorf("%q: %v", input, err)
			continue
		}
		var got []string
		for l := range source.lines {
			text := "failed"
			if l.err == nil {
				text = value.JSON(l.writes)
			}
			got = append(got, text)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q gives %s, want %s", input, got, want)
		}
	}
}

func TestTableCells(t *testing.T) {
	table, err := NewTable(testGraph(), []string{"source", "status", "price", "items.name", "items"})
	if err != nil {
		t.Fatal(err)
	}
	state := map[string]any{"status": "open", "price": 1e21, "items": []any{map[string]any{"name": "a"}, map[string]any{"name": "b"}}}
	got := strings.Join(append(table.Header(), table.Row("=a.pdf", &engine.Result{Thread: "t", Status: engine.Done, State: state})...), "|")
	want := `source|thread|status|error|state.status|price|items.name|items|'=a.pdf|t|done||open|1000000000000000000000|a; b|[{"name":"a"},{"name":"b"}]`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	for cell, want := range map[string]string{"-1.5e3": "", "+7": "", "a=b": "", "-": "'-", "-1+1": "'-1+1", "\n=A1": "'\n=A1", "\t1": "'\t1", "@a": "'@a"} {
		if got := keepAsText(cell); got != cmp.Or(want, cell) {
			t.Errorf("%q becomes %q", cell, got)
		}
	}
}
