package classify

// A counter numbers and counts the features of the examples. That is most of a cold
// start, so it takes each distinct word apart only once, and allocates little.
type counter struct {
	numbers *numbering
	tallies []tally             // by number
	inWord  map[feature][]int32 // the numbers of a word's features
	parts   []int32             // holds those
	entries []entry             // of all the examples
}

type tally struct {
	examples int32 // that have it
	latest   int32 // its place in entries
}

// newCounter makes room for texts of that many bytes. English has about two features to
// a byte, and most of them recur.
func newCounter(size int) *counter {
	return &counter{
		numbers: newNumbering(size / 3), tallies: make([]tally, 0, size/3),
		inWord: map[feature][]int32{}, parts: make([]int32, 0, size/3), entries: make([]entry, 0, 2*size),
	}
}

func (c *counter) number(f feature) int32 {
	number := c.numbers.add(f)
	if int(number) == len(c.tallies) {
		c.tallies = append(c.tallies, tally{latest: -1})
	}
	return number
}

func (c *counter) numbersIn(word string, own feature) []int32 {
	numbers, known := c.inWord[own]
	if !known {
		start := len(c.parts)
		eachInWord(word, own, func(f feature) { c.parts = append(c.parts, c.number(f)) })
		numbers = c.parts[start:]
		c.inWord[own] = numbers
	}
	return numbers
}

// count returns how often each of its features occurs in an example.
func (c *counter) count(text string) []entry {
	start := len(c.entries)
	add := func(number int32) {
		t := &c.tallies[number]
		if int(t.latest) < start {
			t.examples, t.latest, c.entries = t.examples+1, int32(len(c.entries)), append(c.entries, entry{number: number})
		}
		c.entries[t.latest].weight++
	}
	eachWord(text, func(word string, own, pair feature) {
		for _, number := range c.numbersIn(word, own) {
			add(number)
		}
		if pair != 0 {
			add(c.number(pair))
		}
	})
	return c.entries[start:]
}
