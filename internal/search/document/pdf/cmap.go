package pdf

import (
	"slices"
	"strings"
	"unicode/utf16"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
)

// A cmap maps codes to text or to CIDs. An empty one is the identity on codes of two bytes.
type cmap struct {
	spaces []span
	single map[int]token
	ranges []span
}

// A span is the codes from low to high. The first stands for start, and the rest count on from it.
type span struct {
	low, high string
	start     token
}

func codeValue(code string) int {
	value := 0
	for i := range min(len(code), 4) {
		value = value<<8 | int(code[i])
	}
	return value
}

func parseCMap(stream object) *cmap {
	m := &cmap{single: map[int]token{}}
	data, _ := stream.stream() // without it, the glyphs are reported as undecodable
	for op, t := range instructions(data) {
		switch op {
		case "endcodespacerange":
			for ; len(t) >= 2; t = t[2:] {
				m.spaces = append(m.spaces, span{low: t[0].text, high: t[1].text})
			}
		case "endbfchar", "endcidchar":
			for ; len(t) >= 2; t = t[2:] {
				m.single[codeValue(t[0].text)] = t[1]
			}
		case "endbfrange", "endcidrange":
			m.addRanges(t)
		}
	}
	return m
}

func (m *cmap) addRanges(t []token) {
	for len(t) >= 3 {
		s := span{t[0].text, t[1].text, t[2]}
		if t = t[3:]; s.start.kind != bracketToken {
			m.ranges = append(m.ranges, s)
			continue
		}
		for code := codeValue(s.low); len(t) > 0 && t[0].kind != bracketToken; code, t = code+1, t[1:] {
			m.single[code] = t[0]
		}
		t = t[min(1, len(t)):]
	}
}

func (m *cmap) lookUp(code string) (start token, offset int, ok bool) {
	value := codeValue(code)
	if t, ok := m.single[value]; ok {
		return t, 0, true
	}
	for _, s := range slices.Backward(m.ranges) {
		if low := codeValue(s.low); low <= value && value <= codeValue(s.high) {
			return s.start, value - low, true
		}
	}
	return token{}, 0, false
}

func (m *cmap) text(code string) string {
	start, offset, _ := m.lookUp(code)
	if start.kind != stringToken {
		return ""
	}
	return fromUTF16(start.text, offset)
}

func (m *cmap) cid(code string) int {
	if start, offset, ok := m.lookUp(code); ok {
		return int(start.number) + offset
	}
	return codeValue(code)
}

func (m *cmap) codeLength(s string) int {
	for _, space := range m.spaces {
		if space.low != "" && space.high != "" && space.low[0] <= s[0] && s[0] <= space.high[0] {
			return len(space.low)
		}
	}
	return 2
}

// fromUTF16 decodes big-endian text, after adding offset to its last unit.
func fromUTF16(data string, offset int) string {
	var units []uint16
	for ; data != "" && len(units) < 16; data = data[min(2, len(data)):] {
		units = append(units, uint16(codeValue(data[:min(2, len(data))])))
	}
	if len(units) > 0 {
		units[len(units)-1] += uint16(offset)
	}
	return string(utf16.Decode(units))
}

// A charset stands in for one of Adobe's named CMaps, whose codes are those of a common text encoding.
type charset struct{ legacy encoding.Encoding } // nil for UTF-16

func namedCMap(name string) *charset {
	switch {
	case strings.Contains(name, "-UCS2-"), strings.Contains(name, "-UTF16-"):
		return &charset{}
	case strings.HasPrefix(name, "GB"):
		return &charset{simplifiedchinese.GB18030}
	case strings.Contains(name, "B5"):
		return &charset{traditionalchinese.Big5}
	case strings.Contains(name, "RKSJ"):
		return &charset{japanese.ShiftJIS}
	case strings.HasPrefix(name, "KSC"):
		return &charset{korean.EUCKR}
	}
	return nil
}

func (c *charset) codeLength(s string) int {
	switch {
	case c.legacy == nil && s[0]&0xfc == 0xd8:
		return 4
	case c.legacy == nil:
		return 2
	case s[0] <= 0x80, c.legacy == japanese.ShiftJIS && 0xa0 <= s[0] && s[0] < 0xe0:
		return 1
	case len(s) > 1 && '0' <= s[1] && s[1] <= '9':
		return 4
	}
	return 2
}

func (c *charset) text(code string) string {
	if c.legacy == nil {
		return fromUTF16(code, 0)
	}
	text, _ := c.legacy.NewDecoder().String(code) // a bad code becomes U+FFFD
	return text
}

// gb1Text names a glyph of the Adobe-GB1 collection, as Chinese LaTeX uses it without a ToUnicode map. The collection
// holds the rows of GB 2312 in order, so the common characters need no table.
func gb1Text(cid int) string {
	var first, row int
	switch {
	case 1 <= cid && cid <= 95:
		return string(rune(cid + 31))
	case cid == 817:
		return "￥"
	case 814 <= cid && cid <= 907:
		return string(rune(cid - 814 + '!'))
	case 96 <= cid && cid <= 189:
		first, row = 96, 0xa1
	case 190 <= cid && cid <= 239:
		first, row = 190-16, 0xa2
	case 240 <= cid && cid <= 249:
		first, row = 190-18, 0xa2
	case 250 <= cid && cid <= 261:
		first, row = 190-20, 0xa2
	case 262 <= cid && cid <= 355:
		first, row = 262, 0xa3
	case 940 <= cid && cid <= 4694:
		first, row = 940, 0xb0
	case 4695 <= cid && cid <= 7702:
		first, row = 4695, 0xd8
	case cid == 7716:
		return " "
	default:
		return ""
	}
	code := []byte{byte(row + (cid-first)/94), byte(0xa1 + (cid-first)%94)}
	return (&charset{simplifiedchinese.GB18030}).text(string(code))
}
