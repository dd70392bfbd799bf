package document

import "unicode/utf8"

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
// Shift JIS decode to rare ones, and Korean to only the first half of the common ones. It is sure if no character ends
// in an ASCII byte, as nearly every accent of Windows-1252 would.
func looksChinese(sample []byte) (likely, sure bool) {
	var all, common, firstHalf, secondHalf, broken, asciiTrails int
	for len(sample) > 0 {
		var c [4]byte
		copy(c[:], sample)
		lead, trail, width := c[0], c[1], 2
		switch {
		case lead <= 0x80: // which is the euro sign in both
			width = 1
		case lead < 0xa0 && '0' <= trail && trail <= '9' && c[2] > 0x80 && '0' <= c[3] && c[3] <= '9':
			width = 4
		case lead == 0xa8 && trail == 0x43: // the en dash
			common++
		case trail < 0x40:
			broken++
		case trail < 0x80:
			asciiTrails++
		case trail >= 0xa1 && (0xa1 <= lead && lead <= 0xa9 && lead != 0xa4 && lead != 0xa5 || 0xb0 <= lead && lead <= 0xd7):
			common++
			if lead > 0xc8 {
				secondHalf++
			} else if lead >= 0xb0 {
				firstHalf++
			}
		}
		if sample = sample[min(width, len(sample)):]; width == 2 {
			all++
		}
	}
	likely = broken*100 <= all && common*2 >= all && (secondHalf > 0 || firstHalf < 30)
	return likely, likely && (broken+asciiTrails)*10 <= all
}
