package document

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
)

func encode(t *testing.T, enc encoding.Encoding, text string) string {
	t.Helper()
	data, err := enc.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestEveryEncodingGivesTheSameText(t *testing.T) {
	universal := []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM, simplifiedchinese.GB18030,
		unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
		unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
	}
	western := []string{"Café crème, 5 €", "Don’t say “naïve” – it’s £3…", "informação e Größe", "Müller", "It’s fine — “really”"}
	chinese := []string{"退货", "一件商品可在30天内退货。", "請在三十天內辦理退貨，運費由我們負擔。", "用Go写的API，价格€5 😀𠀀", "See 中文 here"}
	files := map[string]string{"a.txt": "%s\r\n", "a.md": "%s\r", "a.csv": "%s\t\n", "a.html": "<p>%s</p>\n", "a.jsonl": `{"text":"%s"}` + "\r\n"}
	for i, text := range append(western, chinese...) {
		encodings := universal
		if i < len(western) {
			encodings = append(encodings, charmap.Windows1252)
		}
		for _, enc := range encodings {
			for name, frame := range files {
				chunks, faults := collect(writeFile(t, name, encode(t, enc, fmt.Sprintf(frame, text))), 100, 0)
				if len(chunks) != 1 || chunks[0].Text != text || faults != nil {
					t.Errorf("%s in %v: got %q and %q, want %q", name, enc, chunks, faults, text)
				}
			}
		}
	}
}

func TestOtherEncodingsAreRefused(t *testing.T) {
	refused := []string{"save it as UTF-8"}
	checkReadings(t, "a.txt", []reading{
		{name: "Big5", content: encode(t, traditionalchinese.Big5, "請在三十天內辦理退貨，運費由我們負擔。"), faults: refused},
		{name: "Shift JIS", content: encode(t, japanese.ShiftJIS, "商品は三十日以内に返品できます。"), faults: refused},
		{name: "EUC-KR", content: encode(t, korean.EUCKR, strings.Repeat("상품은 삼십 일 이내에 반품할 수 있습니다. ", 3)), faults: refused},
		{name: "Cyrillic", content: encode(t, charmap.Windows1251, "Товар можно вернуть в течение месяца."), faults: refused},
		{name: "mixed", content: "退货退款\ncaf\xe9\n", faults: []string{":2: bytes that do not fit"}},
	})
}

func TestPaddingIsNoSignOfUTF16(t *testing.T) {
	checkReadings(t, "a.txt", []reading{{name: "NUL", content: "Café hours, every day\x00\n", want: []string{"#L1 [] Café hours, every day"}}})
}

func TestEncodingShowsLateInALongFile(t *testing.T) {
	text := strings.Repeat(`{"text":"plain"}`+"\n", 10_000) + `{"text":"可以退货"}`
	chunks, _ := collect(writeFile(t, "a.jsonl", encode(t, simplifiedchinese.GB18030, text)), 100, 0)
	if got := chunks[len(chunks)-1].Text; got != "可以退货" {
		t.Errorf("last record is %q", got)
	}
}
