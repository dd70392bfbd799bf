package document

import (
	"bufio"
	"bytes"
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
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "", "\x1a", "").Replace(string(data))
	text = strings.TrimRight(text, "\x00")
	if strings.Contains(text, "\x00") {
		return "", errors.New("binary data, not text")
	}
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
	switch {
	case mostlyUTF8(sample), bytes.HasPrefix(sample, []byte("\ufeff")), bytes.Contains(sample, []byte{0}):
		return encoding.Nop, nil
	case looksWestern(sample):
		return charmap.Windows1252, nil
	case looksChinese(sample):
		return simplifiedchinese.GB18030, nil
	}
	return nil, errors.New("not UTF-8, UTF-16, GB18030 or Windows-1252; save it as UTF-8")
}

// detectUTF16 goes by the byte order mark, or by the side on which ASCII characters have their zero byte.
func detectUTF16(start []byte) encoding.Encoding {
	var little, big, null int
	for i := 0; i+1 < len(start); i += 2 {
		switch a, b := start[i], start[i+1]; {
		case a == 0 && b == 0:
			null++
		case b == 0 && a < utf8.RuneSelf:
			little++
		case a == 0 && (b == '\n' || b == ' '): // other such pairs are also Han characters in the other order
			big++
		}
	}
	often := func(n int) bool { return null == 0 && n > len(start)/400 }
	switch {
	case bytes.HasPrefix(start, []byte{0xff, 0xfe}):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(start, []byte{0xfe, 0xff}), often(big) && big >= little:
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case often(little):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	}
	return nil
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

// looksWestern reports whether most bytes beyond ASCII stand alone, or in pairs within a word, as accents and quotation
// marks do. In other scripts they come in runs.
func looksWestern(sample []byte) bool {
	letterAt := func(i int) bool { return i >= 0 && i < len(sample) && 'a' <= sample[i]|0x20 && sample[i]|0x20 <= 'z' }
	scattered, inRuns := 0, 0
	for i := 0; i < len(sample); i++ {
		start := i
		for i < len(sample) && sample[i] >= utf8.RuneSelf {
			i++
		}
		switch n := i - start; {
		case n == 1, n == 2 && (letterAt(start-1) || letterAt(i)), n == 3 && letterAt(start-1):
			scattered += n
		default:
			inRuns += n
		}
	}
	return scattered > 2*inRuns
}

// looksChinese reports whether the sample, as GB18030, is mostly punctuation and the 3,755 common characters. Big5 and
// Shift JIS decode to rare ones, and Korean to only the first half of the common ones.
func looksChinese(sample []byte) bool {
	var all, common, secondHalf, broken int
	for i := 0; i+1 < len(sample); i++ {
		lead, trail := sample[i], sample[i+1]
		if lead < utf8.RuneSelf {
			continue
		}
		i++
		switch {
		case '0' <= trail && trail <= '9': // a character of four bytes
			i += 2
			continue
		case trail < 0x40:
			broken++
		case trail >= 0xa1 && (0xa1 <= lead && lead <= 0xa9 && lead != 0xa4 && lead != 0xa5 || 0xb0 <= lead && lead <= 0xd7):
			common++
			if lead > 0xc8 {
				secondHalf++
			}
		}
		all++
	}
	return broken*100 <= all && common*2 >= all && (secondHalf > 0 || common < 30)
}
