package classify

import "unicode/utf8"

// A text's features are its words, its pairs of neighbouring words, and the runs of
// three and four characters in each word, which match other forms and misspellings.
const (
	shortestRun, longestRun = 3, 4

	// A character that is a word of its own has no runs. Without this weight, one
	// English word in a Chinese text would outweigh five characters.
	characterWeight = 2
)

// A feature is the hash of a word, a pair or a run. Its lowest bit says whether it
// takes characterWeight.
type feature uint64

const (
	hashStart feature = 14695981039346656037 // FNV-1a
	hashPrime feature = 1099511628211
)

func (f feature) with(part feature) feature { return (f ^ part) * hashPrime }

func (f feature) finished(ofCharacters bool) feature {
	if ofCharacters {
		return f<<1 | 1
	}
	return f << 1
}

func (f feature) ofCharacters() bool { return f&1 == 1 }

// eachWord calls visit for each word of text, with its feature and that of the pair
// which it ends. The first word's pair is 0.
func eachWord(text string, visit func(word string, own, pair feature)) {
	var previous feature
	for word := range wordsOf(text) {
		own, alone := hashStart.with(utf8.MaxRune+1), false // so that no word equals a run
		for _, r := range word {
			own, alone = own.with(feature(r)), standsAlone(r)
		}
		own = own.finished(alone)
		var pair feature
		if previous != 0 {
			pair = hashStart.with(previous).with(own).finished(alone && previous.ofCharacters())
		}
		visit(word, own, pair)
		previous = own
	}
}

// eachInWord calls visit for a word's own feature and for its runs. A space marks each of its ends.
func eachInWord(word string, own feature, visit func(feature)) {
	if visit(own); own.ofCharacters() {
		return
	}
	letters := []rune(" " + word + " ")
	for start := range letters {
		hash := hashStart
		for i, r := range letters[start:min(start+longestRun, len(letters))] {
			if hash = hash.with(feature(r)); i+1 >= shortestRun {
				visit(hash.finished(false))
			}
		}
	}
}
