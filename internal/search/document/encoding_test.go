package document

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/graphrun/graphrun/internal/text/textfile"
)

func encode(t *testing.T, enc encoding.Encoding, text string) string {
	t.Helper()
	data, err := enc.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// frames put a text into each format that is made of text.
var frames = map[string]string{"a.txt": "%s\r\n", "a.md": "%s\r", "a.csv": "%s\t\n", "a.html": "<p>%s</p>\n", "a.jsonl": `{"text":"%s"}` + "\r\n"}

var textsByEncoding = map[textfile.Encoding][]string{
	"windows-1252": {"Café crème, 5 €", "Don’t say “naïve” – it’s £3…", "informação e Größe", "Müller", "It’s fine — “really”"},
	"gb18030":      {"退货", "一件商品可在30天内退货。", "用Go写的API，价格€5 😀𠀀", "See 中文 here"},
	"big5":         {"請在三十天內辦理退貨，運費由我們負擔。"},
	"shift_jis":    {"商品は三十日以内に返品できます。"},
	"euc-kr":       {"상품은 삼십 일 이내에 반품할 수 있습니다."},
	"windows-1250": {"Zwrot towaru jest możliwy w ciągu miesiąca.", "Zboží můžete vrátit do třiceti dnů."},
	"windows-1251": {"Товар можно вернуть в течение месяца."},
	"windows-1254": {"Ürünü otuz gün içinde değiştirebilirsiniz."},
	"utf-16le":     {"Plain text", "Łódź", "一件商品"},
	"utf-16be":     {"Plain text", "Łódź", "一件商品"},
}

func wantText(t *testing.T, f File, text string) {
	t.Helper()
	if chunks, faults := collect(f, 100, 0); len(chunks) != 1 || chunks[0].Text != text || faults != nil {
		t.Errorf("%s in %q: got %q and %q, want %q", f.Source, f.Encoding, chunks, faults, text)
	}
}

func TestUnicodeNeedsNoDeclaration(t *testing.T) {
	const text = "Café, Łódź, 退货 😀𠀀"
	for _, enc := range []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		for name, frame := range frames {
			f := writeFile(t, name, encode(t, enc, fmt.Sprintf(frame, text)))
			wantText(t, f, text)
			if enc != unicode.UTF8 {
				f.Encoding = "gbk" // the byte order mark wins
				wantText(t, f, text)
			}
		}
	}
}

func TestOtherEncodingsAreReadOnlyIfDeclared(t *testing.T) {
	for declared, texts := range textsByEncoding {
		enc, err := htmlindex.Get(string(declared))
		if err != nil {
			t.Fatal(err)
		}
		for _, text := range texts {
			for name, frame := range frames {
				f := writeFile(t, name, encode(t, enc, fmt.Sprintf(frame, text)))
				chunks, faults := collect(f, 100, 0)
				if len(chunks) > 0 || len(faults) == 0 || !strings.HasPrefix(faults[0], name+":1: ") ||
					!strings.Contains(faults[0], "save the file as UTF-8, or declare its encoding") {
					t.Errorf("%s with %q in undeclared %s: got %q and %q", name, text, declared, chunks, faults)
				}
				f.Encoding = declared
				wantText(t, f, text)
			}
		}
	}
}

func TestBadBytesAreRefusedByLine(t *testing.T) {
	checkReadings(t, "a.txt", []reading{{name: "mixed", content: "退货退款\ncaf\xe9\n", faults: []string{":2: the text is not UTF-8 (byte 0xE9)"}}})
	checkReadings(t, "a.jsonl", []reading{{
		name: "late in a long file", content: `{"text":"a"}` + strings.Repeat("\n", 100_000) + "{\"text\":\"\xcd\xcb\xbb\xf5\"}\n" + `{"text":"b"}`,
		want: []string{"#L1 [] a", "#L100002 [] b"}, faults: []string{":100001: the text is not UTF-8"},
	}})
	f := writeFile(t, "a.txt", "one\ncaf\xe9\n")
	f.Encoding = "gbk"
	if chunks, faults := collect(f, 100, 0); len(chunks) > 0 || len(faults) != 1 || !strings.HasPrefix(faults[0], "a.txt:2: the text is not GBK") {
		t.Errorf("got %q and %q", chunks, faults)
	}
}

func TestPaddingIsRemoved(t *testing.T) {
	checkReadings(t, "a.txt", []reading{{name: "NUL", content: "Café hours\x00\x00, every day\x00\n\x1a", want: []string{"#L1 [] Café hours, every day"}}})
}
