package knowledge

import (
	"fmt"

	"github.com/graphrun/graphrun/internal/search/index"
	"github.com/graphrun/graphrun/internal/search/searchapi"
	"github.com/graphrun/graphrun/internal/search/terms"
)

// Matches returns the byte ranges of text that the query's words match, in
// order and apart, for marking.
func (s *searcher) Matches(query searchapi.Query, text string) []terms.Span {
	return s.config.Language.NewQuery(query.Text, query.Expand).Spans(text)
}

// languageAdvice names a language that the chunks are plainly in and the index lacks. It is "" if there is none.
func languageAdvice(c Config, chunks *index.Keywords) string {
	const samples = 64
	var guesser terms.Guesser
	n := min(chunks.Len, samples)
	for i := range n {
		// 37 is prime to samples, so that even the first few come from all over the index.
		at := i
		if n == samples {
			at = i * 37 % samples * chunks.Len / samples
		}
		if chunk, err := chunks.Chunk(at); err == nil { // a search will report the damage
			guesser.Add(chunk.Title + "\n" + chunk.Text)
		}
	}
	code, name := guesser.Other(c.Language)
	if code == "" {
		return ""
	}
	return fmt.Sprintf("the documents seem to be in %s; add %s to the knowledge base's `language`, so that the forms of a word find each other", name, code)
}
