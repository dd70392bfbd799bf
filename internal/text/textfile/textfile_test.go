package textfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"testing/iotest"
	"unicode/utf16"
	"unicode/utf8"
)

const byteOrderMark = "\uFEFF"

func inUTF16(text string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func waysToSave(text string) []string {
	var ways []string
	for _, end := range []string{"\n", "\r\n", "\r"} {
		plain := strings.ReplaceAll(text, "\n", end)
		marked := byteOrderMark + plain
		ways = append(ways, plain, marked, inUTF16(marked, binary.LittleEndian), inUTF16(marked, binary.BigEndian))
	}
	return ways
}

func allLines(r io.Reader, maxLine int) []string {
	var got []string
	for line, err := range Lines(r, maxLine) {
		if err != nil {
			line.Text = err.Error()
		}
		got = append(got, fmt.Sprint(line.Number, " ", line.Text))
	}
	return got
}

func TestEveryWayOfSavingReadsTheSame(t *testing.T) {
	for _, text := range []string{"", "a", "a: 1\n\nb: 你好 😀\n", "一一一，一起退货。\n一言为定"} {
		for _, saved := range waysToSave(text) {
			if got, err := Decode([]byte(saved)); got != text || err != nil {
				t.Errorf("Decode(%q) = %q, %v; want %q", saved, got, err, text)
			}
		}
	}
	want := []string{"1 one", "4  二"}
	for _, saved := range waysToSave("one\n\n \t\n 二") {
		if got := allLines(strings.NewReader(saved), 9); !slices.Equal(got, want) {
			t.Errorf("Lines(%q) = %q", saved, got)
		}
		if got := allLines(iotest.OneByteReader(strings.NewReader(saved)), 9); !slices.Equal(got, want) {
			t.Errorf("Lines(%q), a byte at a time = %q", saved, got)
		}
	}
}

func TestAValueComesBackExactly(t *testing.T) {
	for _, text := range []string{"a\x00b\n", "\x00", "好\r\nb\r", "\uFFFD"} {
		if got, err := Verbatim([]byte(text)); got != text || err != nil {
			t.Errorf("Verbatim(%q) = %q, %v", text, got, err)
		}
	}
	if got, err := Verbatim([]byte(inUTF16(byteOrderMark+"好\r\n", binary.LittleEndian))); got != "好\r\n" || err != nil {
		t.Errorf("Verbatim of UTF-16 = %q, %v", got, err)
	}
}

func TestWhatIsNotTextIsRefusedWithItsCause(t *testing.T) {
	for _, c := range []struct{ data, place, cause string }{
		{"a\r\nb: \xc4\xe3\xba\xc3\n", "line 2, column 4", "not UTF-8 (byte 0xC4); save the file as UTF-8"},
		{"好\rcaf\xe9 au lait", "line 2, column 4", "not UTF-8 (byte 0xE9)"},
		{"caf\xe9", "line 1, column 4", "not UTF-8 (byte 0xE9)"},
		{"你\xe5\xa5", "line 1, column 2", "not UTF-8 (byte 0xE5)"},
		{"\uFFFD\xe9", "line 1, column 2", "not UTF-8 (byte 0xE9)"},
		{byteOrderMark + "caf\xe9", "line 1, column 4", "not UTF-8 (byte 0xE9)"},
		{"%PDF-1.4\n%\xe2\xe3\xcf\xd3\n", "line 1, column 1", "a PDF"},
		{inUTF16("a: 1", binary.LittleEndian), "line 1, column 2", "UTF-16 without a byte order mark"},
		{inUTF16("a: 1", binary.BigEndian), "line 1, column 1", "UTF-16 without a byte order mark"},
		{"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "line 3, column 1", "binary"},
		{"a long enough\x00text", "line 1, column 14", "binary"},
		{"\xff\xfea\x00b", "line 1, column 2", "UTF-16"},
		{"\xff\xfe\x00\x00a\x00\x00\x00", "line 1, column 1", "UTF-32"},
	} {
		_, err := Decode([]byte(c.data))
		if bad, ok := errors.AsType[*Error](err); !ok || !strings.HasPrefix(err.Error(), c.place) || !strings.Contains(bad.Msg, c.cause) {
			t.Errorf("Decode(%q): %v; want %s at %s", c.data, err, c.cause, c.place)
		}
	}
}

func TestADeclaredEncodingIsObeyed(t *testing.T) {
	for _, c := range []struct{ name, data, want string }{
		{"GBK", "\xc4\xe3\xba\xc3", "你好"},
		{"windows-1250", "\xa3\xf3d\x9f", "Łódź"},
		{"utf-16le", "a\x00", "a"},
		{"utf8", "好\uFFFD", "好\uFFFD"},
		{"big5", byteOrderMark + "好", "好"},
		{"shift_jis", "ab\x81", "line 1, column 3: the text is not SHIFT_JIS; save the file as UTF-8"},
	} {
		e, err := ParseEncoding(c.name)
		if err != nil {
			t.Fatal(err)
		}
		whole, err := e.Verbatim([]byte(c.data))
		if err != nil {
			whole = err.Error()
		}
		var byLine string
		for line, err := range e.Lines(strings.NewReader(c.data), 9) {
			if byLine += line.Text; err != nil {
				byLine += err.Error()
			}
		}
		if whole != c.want || byLine != c.want {
			t.Errorf("%q in %s is %q, and by line %q; want %q", c.data, c.name, whole, byLine, c.want)
		}
	}
	for _, name := range []string{"", "ansi", "iso-2022-kr"} {
		if _, err := ParseEncoding(name); err == nil || !strings.Contains(err.Error(), "gb18030") {
			t.Errorf("ParseEncoding(%q): %v", name, err)
		}
	}
}

func TestLinesGoOnAfterABadOne(t *testing.T) {
	text := "a\n" + strings.Repeat("x", 200_000) + "\r\nb\xff\n" + byteOrderMark + "12345\n"
	got := allLines(io.MultiReader(strings.NewReader(text), iotest.ErrReader(errors.New("unplugged"))), 8)
	want := []string{"1 a", "2 line 2, column 1: the line is longer than the limit of 8 bytes", "3 line 3, column 2: the text is not UTF-8", "4 12345", "5 unplugged"}
	if !slices.EqualFunc(got, want, strings.HasPrefix) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestALineIsYieldedBeforeTheNextArrives(t *testing.T) {
	for line, err := range Lines(io.MultiReader(strings.NewReader("a\r"), iotest.ErrReader(errors.New("read too far"))), 9) {
		if line.Text != "a" || err != nil {
			t.Errorf("got %q, %v", line.Text, err)
		}
		break
	}
}

func TestReadNamesTheFileAndTheCause(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "a.txt")
	if err := os.WriteFile(path, []byte("a\r\nb"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got, err := Read(path, 4); got != "a\nb" || err != nil {
		t.Errorf("Read = %q, %v", got, err)
	}
	if got, err := ReadVerbatim(path, 4); got != "a\r\nb" || err != nil {
		t.Errorf("ReadVerbatim = %q, %v", got, err)
	}
	for path, cause := range map[string]string{path: "limit of 3 bytes", dir: "folder", path + "x": "does not exist"} {
		if _, err := Read(path, 3); err == nil || !strings.HasPrefix(err.Error(), path) || !strings.Contains(err.Error(), cause) {
			t.Errorf("Read(%q): %v; want %q", path, err, cause)
		}
	}
	if _, err := Read(path+"x", 3); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%v does not wrap fs.ErrNotExist", err)
	}
}

func TestReadFSReadsWithinItsFileSystem(t *testing.T) {
	files, path := fstest.MapFS{"a/b.txt": {Data: []byte("text")}}, filepath.Join("a", "b.txt")
	if got, err := ReadFS(files, path, 4); string(got) != "text" || err != nil {
		t.Errorf("ReadFS = %q, %v", got, err)
	}
	if _, err := ReadFS(files, path, 3); err == nil || !strings.Contains(err.Error(), "limit of 3 bytes") {
		t.Errorf("over the limit: %v", err)
	}
	if _, err := ReadFS(files, "read.go", 4); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("outside: %v", err)
	}
}

func FuzzDecodeGivesCleanText(f *testing.F) {
	for _, saved := range waysToSave("a: 好\n\nb") {
		f.Add([]byte(saved))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		text, _ := Decode(data)
		text += strings.Join(allLines(strings.NewReader(string(data)), 16), "")
		if !utf8.ValidString(text) || strings.ContainsAny(text, "\r\x00") {
			t.Errorf("%q gave %q", data, text)
		}
	})
}
