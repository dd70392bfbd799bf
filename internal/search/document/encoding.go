package document

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
)

const sampleBytes = 64 << 10

var errBrokenText = errors.New("bytes that do not fit the encoding of the rest of the file; save it as UTF-8")

// decode returns the text of a file, with \n for every kind of line end.
func decode(data []byte) (string, error) {
	enc, err := detect(bytes.NewReader(data))
	if err != nil {
		return "", err
	}
	return decodeAs(enc, data)
}

func decodeAs(enc encoding.Encoding, data []byte) (string, error) {
	data, err := enc.NewDecoder().Bytes(data)
	if err != nil {
		return "", err
	} else if isBinary(data) {
		return "", errors.New("binary data, not text")
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "", "\x1a", "", "\x00", "").Replace(string(data))
	if !utf8.ValidString(text) {
		number := 0
		for line := range strings.Lines(text) {
			if number++; !utf8.ValidString(line) {
				return "", lineError{number, errBrokenText}
			}
		}
	}
	return text, nil
}

// detect tells UTF-8 (as encoding.Nop), UTF-16, GB18030 and Windows-1252 apart, and refuses what looks like none.
func detect(r io.Reader) (encoding.Encoding, error) {
	in := bufio.NewReaderSize(r, sampleBytes)
	start, _ := in.Peek(sampleBytes) // a read error comes again below
	if err := misnamed(string(start[:min(len(start), 8)])); err != nil {
		return nil, err
	}
	if enc := detectUTF16(start); enc != nil {
		return enc, nil
	}
	var sample []byte
	for len(sample) < sampleBytes {
		line, err := in.ReadSlice('\n')
		if !isASCII(line) {
			sample = append(sample, line...)
		}
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, err
		}
	}
	switch chinese, surely := looksChinese(sample); {
	case mostlyUTF8(sample), bytes.HasPrefix(sample, []byte("\ufeff")), isBinary(sample):
		return encoding.Nop, nil
	case !surely && looksWestern(sample):
		return charmap.Windows1252, nil
	case chinese:
		return simplifiedchinese.GB18030, nil
	}
	return nil, errors.New("not UTF-8, UTF-16, GB18030 or Windows-1252; save it as UTF-8")
}

// misnamed recognises other formats that could pass for text.
func misnamed(start string) error {
	switch {
	case strings.HasPrefix(start, "%PDF-"):
		return errors.New("holds a PDF, so name it .pdf")
	case strings.HasPrefix(start, `{\rtf`):
		return errors.New("holds rich text, so save it as text or .docx")
	case strings.HasPrefix(start, "PK\x03\x04"), strings.HasPrefix(start, "\x1f\x8b"):
		return errors.New("holds an archive or an Office file, not text")
	}
	return nil
}

// detectUTF16 goes by the byte order mark, or by the side on which ASCII characters have their zero byte. White space
// is the better witness, since a letter in one order is a Han character in the other.
func detectUTF16(start []byte) encoding.Encoding {
	orders := [2]unicode.Endianness{unicode.BigEndian, unicode.LittleEndian}
	if bytes.HasPrefix(start, []byte{0xfe, 0xff}) || bytes.HasPrefix(start, []byte{0xff, 0xfe}) {
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	var ascii, spaces [2]int // by the side of the zero
	for i, b := range start[:len(start)&^1] {
		if other := start[i^1]; b == 0 && other == 0 {
			return nil
		} else if b == 0 && other < utf8.RuneSelf {
			ascii[i%2]++
			if other <= ' ' {
				spaces[i%2]++
			}
		}
	}
	side := 0
	if cmp.Or(spaces[1]-spaces[0], ascii[1]-ascii[0]) > 0 {
		side = 1
	}
	if ascii[side] > len(start)/10 || spaces[side] > len(start)/4000 && !utf8.Valid(start) { // more than stray NULs
		return unicode.UTF16(orders[side], unicode.IgnoreBOM)
	}
	return nil
}

// isBinary lets NUL pass when it is the only control character, as exports pad their fields with it.
func isBinary(data []byte) bool {
	return bytes.IndexByte(data, 0) >= 0 && bytes.ContainsAny(data, "\x01\x02\x03\x04\x05\x06")
}

func isASCII(data []byte) bool {
	var all byte
	for _, b := range data {
		all |= b
	}
	return all < utf8.RuneSelf
}

func mostlyUTF8(sample []byte) bool {
	good, bad := 0, 0
	for len(sample) > 0 {
		r, width := utf8.DecodeRune(sample)
		if width > 1 {
			good++
		} else if r == utf8.RuneError {
			bad++
		}
		sample = sample[width:]
	}
	return good >= 2*bad
}
