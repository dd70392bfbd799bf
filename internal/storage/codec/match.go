package codec

// A span says that the n bytes or elements at position at of the new value are those at from in the old one.
type span struct{ at, from, n int }

func (s span) end() int { return s.at + s.n }

// block is the length by which the old text is indexed, and so the shortest match that is looked for.
const block = 32

// matches finds parts of text in old, in time linear in both. The spans are in
// order of their ends, and each may overlap the one before it.
func matches(old, text string) (spans []span) {
	covered, floor := commonPrefix(old, text), 0
	if covered > 0 {
		spans = append(spans, span{n: covered})
	}
	if covered == len(old) || covered == len(text) {
		return spans
	}
	index := make(map[string]int, len(old)/block)
	for from := len(old) - len(old)%block - block; from >= 0; from -= block {
		index[old[from:from+block]] = from // the first of equal blocks stays, since it has the longest run
	}
	// Probing starts inside the last match, so that a block holds the byte that ended it.
	// That byte is what tells apart the elements of a list that are otherwise alike.
	for start := max(covered-block+1, 0); start+block <= len(text) && covered < len(text); {
		best := longestMatch(index, old, text, start)
		if best.end() <= covered {
			start += block + max(start-covered, 0)/8 // new text is crossed ever faster
			continue
		}
		earliest := floor
		floor = best.at
		for best.at > earliest && best.from > 0 && text[best.at-1] == old[best.from-1] {
			best = span{best.at - 1, best.from - 1, best.n + 1}
		}
		spans, covered = append(spans, best), best.end()
		start = covered - block + 1
	}
	return spans
}

// longestMatch tries a block's length of positions, since only one of them lines up with the index.
func longestMatch(index map[string]int, old, text string, start int) (best span) {
	for at := start; at < start+block && at+block <= len(text); at++ {
		if from, found := index[text[at:at+block]]; found {
			if s := (span{at, from, commonPrefix(old[from:], text[at:])}); s.end() > best.end() {
				best = s
			}
		}
	}
	return best
}

func commonPrefix(a, b string) (n int) {
	const stride = 128 // comparing strings is many times faster than comparing their bytes
	limit := min(len(a), len(b))
	for n+stride <= limit && a[n:n+stride] == b[n:n+stride] {
		n += stride
	}
	for n < limit && a[n] == b[n] {
		n++
	}
	return n
}

// disjoint returns the spans of text without their overlaps, and drops those that are too short to spare anything.
func disjoint(spans []span, text string) (kept []span) {
	covered := 0
	for _, s := range spans {
		_, at := hashAround(text, max(covered, s.at))
		end, _ := hashAround(text, s.end())
		if s = (span{at, s.from + at - s.at, end - at}); s.n > block/4 {
			kept, covered = append(kept, s), end
		}
	}
	return kept
}

// hashAround returns the bounds of the hash that a cut at a position would divide, or else that position twice.
// A thread keeps a file only while the bytes of some record have its id, which is such a hash.
func hashAround(text string, at int) (start, end int) {
	const (
		hashSize = 64
		longest  = 2 * hashSize // the stored bytes beside it may look like digits too
	)
	isDigit := func(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c && c <= 'f' }
	start, end = at, at
	for start > 0 && at-start < longest && isDigit(text[start-1]) {
		start--
	}
	for end < len(text) && end-at < longest && isDigit(text[end]) {
		end++
	}
	if start == at || end == at || end-start < hashSize || end-start >= longest {
		return at, at
	}
	return start, end
}

func lengthOf(spans []span) (n int) {
	for _, s := range spans {
		n += s.n
	}
	return n
}

// keepsAll reports whether the new value is all of the old one, followed by something new.
func keepsAll(spans []span, oldLength int) bool {
	return len(spans) == 1 && spans[0] == span{n: oldLength}
}

// keepsEnd reports whether the new value begins with the end of the old one, as a sliding window does.
func keepsEnd(spans []span, oldLength int) bool {
	return len(spans) > 0 && spans[0].at == 0 && spans[0].from+spans[0].n == oldLength
}
