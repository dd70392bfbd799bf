package document

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"

	"github.com/graphrun/graphrun/internal/text/textfile"
)

func TestCSVInACodePageIsReadOnlyOnceThatIsNamed(t *testing.T) {
	for _, c := range []struct {
		name, word string
		page       encoding.Encoding
	}{{"cp949", "똠방", korean.EUCKR}, {"CP932", "①緑茶", japanese.ShiftJIS}} {
		f := inMemory("a.csv", encode(t, c.page, "a,b\n"+c.word+",1"))
		if text, err := Text(t.Context(), f, nil); text != "" || err == nil || !strings.Contains(err.Error(), "declare its encoding") {
			t.Errorf("%s, undeclared: got %q and %v", c.name, text, err)
		}
		f.Encoding, _ = textfile.ParseEncoding(c.name)
		if text, err := Text(t.Context(), f, nil); err != nil || !strings.HasSuffix(text, "| "+c.word+" | 1 |") {
			t.Errorf("%s: got %q and %v", c.name, text, err)
		}
	}
}

func TestCSV(t *testing.T) {
	const table = "| item | price |\n|---|---|\n| Tea, green | 1,50 |\n| 5\" pot | 9 |"
	clean := []string{"#L1 [] " + table}
	checkReadings(t, "a.csv", []reading{
		{name: "commas", content: "item,price\n\"Tea, green\",\"1,50\"\n\"5\"\" pot\",9\n", want: clean},
		{name: "semicolons and a bare quote", content: "item;price\r\nTea, green;1,50\r\n5\" pot;9", want: clean},
		{name: "tabs", content: "item\tprice\nTea, green\t1,50\n\"5\"\" pot\"\t9", want: clean},
		{name: "empty rows and columns", content: ";item; price;\n;;;\n\n;\"Tea,\ngreen\";1,50;\n;5\" pot;9;", want: clean},
		{name: "Excel's hint", content: "sep=;\nitem;price\nTea, green;1,50\n5\" pot;9", want: []string{"#L2 [] " + table}},
		{
			name: "a title row is not the header", content: "Prices, May;\n;\nitem;price\nTea, green;1,50\n5\" pot;9",
			want: []string{"#L1 [] Prices, May\n\n" + table},
		},
		{
			name: "parts know their line", size: 32, content: "a,b\n\"1\n1\",2\n\n3,x|y\n",
			want: []string{"#L1 [] | a | b |\n|---|---|\n| 1 1 | 2 |", "#L5 [] | a | b |\n|---|---|\n| 3 | x\\|y |"},
		},
		{
			name: "an open quote is reported", content: "a,b\n1,2\n3,\"4\n5,6\n",
			want: []string{"#L1 [] | a | b |\n|---|---|\n| 1 | 2 |"}, faults: []string{":3: a quotation mark is not closed"},
		},
	})
}
