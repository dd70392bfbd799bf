package document

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestCutsFollowSentences(t *testing.T) {
	checkReadings(t, "a.txt", []reading{
		{
			name: "English", size: 44, content: "It costs 3.50 now. Ask Dr. Who, e.g. today or\nlater. \"Why?\" Because it is so.",
			want: []string{"#L1 [] It costs 3.50 now.", "#L1~2 [] Ask Dr. Who, e.g. today or\nlater. \"Why?\"", "#L2 [] Because it is so."},
		},
		{
			name: "Chinese", size: 12, content: "他说：“可以退货。”运费谁出？我们承担，不必担心！",
			want: []string{"#L1 [] 他说：“可以退货。”", "#L1~2 [] 运费谁出？", "#L1~3 [] 我们承担，不必担心！"},
		},
		{
			name: "the overlap is whole sentences", size: 32, overlap: 12, content: "First one here. Second. Third. Fourth is last.",
			want: []string{"#L1 [] First one here. Second. Third.", "#L1~2 [] Third. Fourth is last."},
		},
		{
			name: "or words, where there are no sentences", size: 15, overlap: 6, content: "aaa bbb ccc ddd eee fff",
			want: []string{"#L1 [] aaa bbb ccc ddd", "#L1~2 [] ddd eee fff"},
		},
		{
			name: "an accent stays with its letter", size: 4, content: "abcde\u0301fge\u0301",
			want: []string{"#L1 [] abcd", "#L1~2 [] e\u0301fg", "#L1~3 [] e\u0301"},
		},
	})
}

// A writer makes documents in which every Han character is unique, so that a lost one shows.
type writer struct {
	*rand.Rand
	next rune
}

func (w *writer) repeat(most int, gap string, part func() string) string {
	parts := make([]string, 1+w.IntN(most))
	for i := range parts {
		parts[i] = part()
	}
	return strings.Join(parts, gap)
}

func (w *writer) unique() string {
	w.next++
	return string(w.next)
}

func (w *writer) word() string {
	return []string{"a", "The", "naïve", "e\u0301", "👩‍👧", "3.5"}[w.IntN(6)] + w.unique() + "x"
}

func (w *writer) sentence() string { return "It " + w.repeat(12, " ", w.word) + "." }

func (w *writer) block() string {
	row := func() string { return "| " + w.word() + " | " + w.repeat(5, " ", w.word) + " |" }
	switch w.IntN(8) {
	case 0:
		return strings.Repeat("#", 1+w.IntN(3)) + " " + w.word()
	case 1:
		return w.repeat(9, "", func() string { return w.repeat(30, "", w.unique) + []string{"。", "！", "？”", "，"}[w.IntN(4)] })
	case 2:
		return row() + "\n|---|---|\n" + w.repeat(20, "\n", row)
	case 3:
		return "```go\n" + w.repeat(20, "\n\n  ", w.sentence) + "\n```"
	case 4:
		return w.repeat(300, "", w.word)
	case 5:
		return "- " + w.repeat(9, "\n- ", w.sentence)
	}
	return w.repeat(12, []string{" ", "\n"}[w.IntN(2)], w.sentence)
}

func TestNoChunkIsTooLargeAndNoTextIsLost(t *testing.T) {
	for seed := range uint64(300) {
		w := &writer{Rand: rand.New(rand.NewPCG(seed, 0)), next: '一'}
		text := w.repeat(12, "\n\n", w.block)
		size := 1 + w.IntN([]int{12, 100, 1000}[seed%3])
		name := []string{"a.md", "a.md", "a.md", "a.txt"}[seed%4]
		chunks := soundChunks(t, writeFile(t, name, text), size, w.IntN(size+5))
		seen := map[rune]bool{}
		for _, c := range chunks {
			for _, r := range c.Title + c.Text {
				seen[r] = true
			}
		}
		for r := '一' + 1; r <= w.next; r++ {
			if !seen[r] {
				t.Fatalf("seed %d, size %d: lost %c of\n%s", seed, size, r, text)
			}
		}
	}
}

func TestChunksWithoutOverlapAreTheTextAndStartOnTheirLine(t *testing.T) {
	solid := func(s string) string { return strings.Join(strings.Fields(s), "") }
	for seed := range uint64(100) {
		w := &writer{Rand: rand.New(rand.NewPCG(seed, 1)), next: '一'}
		text := w.repeat(8, "\n\n\n", w.block)
		lines := strings.Split(text, "\n")
		var all strings.Builder
		for _, c := range soundChunks(t, writeFile(t, "a.txt", text), 1+w.IntN(300), 0) {
			all.WriteString(c.Text)
			var line int
			first, _, _ := strings.Cut(c.Text, "\n")
			if _, err := fmt.Sscanf(c.ID, "a.txt#L%d", &line); err != nil || !strings.Contains(lines[line-1], first) {
				t.Fatalf("seed %d: %s starts with %q", seed, c.ID, first)
			}
		}
		if solid(all.String()) != solid(text) {
			t.Fatalf("seed %d: the chunks are not the text", seed)
		}
	}
}

func soundChunks(t *testing.T, f File, size, overlap int) []Chunk {
	t.Helper()
	chunks, _ := collect(f, size, overlap)
	checkChunks(t, chunks, size)
	return chunks
}

func checkChunks(t *testing.T, chunks []Chunk, size int) {
	t.Helper()
	ids := map[string]bool{}
	for _, c := range chunks {
		if utf8.RuneCountInString(c.Text) > size || isBlank(c.Text) || !utf8.ValidString(c.Title+c.Text) || ids[c.ID] {
			t.Fatalf("size %d: bad or repeated chunk %q", size, c)
		}
		ids[c.ID] = true
	}
}

func FuzzChunks(f *testing.F) {
	names := []string{"a.md", "a.txt", "a.html", "a.csv"}
	for i, seed := range []string{
		"---\ntitle: a\n---\n# b\n\n> c\n\n| a |\n|-|\n| b |\n\n```\nx\n```\n\n    y\n\n<div>\n\nz\n---\n***\n#\n", "One. Two。\xff",
		"<title>a</title><table><tr><td rowspan=2>a<td>b<tr><td>c</table><ul><li>d<br/><pre>e</pre></ul>", "a;b\n\"c\nd\";e",
		"a <!-- b --> `<!-- c -->`\n\n> - d\n>\t<!-- e\n> f --> g\n\n<!-- h -->",
	} {
		f.Add(seed, uint8(i), uint8(9), uint8(3))
	}
	f.Fuzz(func(t *testing.T, text string, name, size, overlap uint8) {
		soundChunks(t, writeFile(t, names[int(name)%len(names)], text), int(size), int(overlap))
	})
}

func BenchmarkMarkdown(b *testing.B) {
	section := "## Returns\n\n" + strings.Repeat("Goods may be returned within thirty days. 商品可在三十天内退货。", 40) + "\n\n"
	text := strings.Repeat(section, 1000)
	f := writeFile(b, "a.md", text)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		collect(f, 1000, 150)
	}
}
