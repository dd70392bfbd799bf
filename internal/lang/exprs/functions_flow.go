package exprs

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/text/answer"
	"github.com/graphrun/graphrun/internal/text/clause"
	"github.com/graphrun/graphrun/internal/text/tokens"
)

// flowFunctions are the ones that expr does not have.
func flowFunctions() map[string]function {
	return map[string]function{
		"tokens":         {params: takes(kindAny), result: gives(intType), run: countTokens, cost: costDeep, readsAsText: true},
		"has_tool_calls": {params: takes(kindList), result: gives(boolType), run: hasToolCalls},
		"contains_any": {params: takes(kindText|kindNull, kindList|kindText), result: gives(boolType),
			run: containsAny, cost: costDeep, work: searchWork},
		"clauses":     {params: takes(kindText), result: gives(listOf(textType)), work: readingWork, run: func(args []any) any { return boxed(clause.Split(as[string](args[0]))) }},
		"is_question": {params: takes(kindText), result: gives(boolType), work: readingWork, run: func(args []any) any { return clause.Asks(as[string](args[0])) }},
		"dates":       {params: takes(kindText), result: gives(listOf(textType)), work: readingWork, run: dates},
	}
}

func readingWork(args []any) int { return len(as[string](args[0])) / 4 }

func dates(args []any) any {
	days, err := answer.Dates(as[string](args[0]))
	if err != nil {
		return []any{}
	}
	return days
}

// countTokens counts messages as a request carries them, and all else as text.
func countTokens(args []any) any {
	total, list := 0, args
	if kindOf(args[0]) == kindList {
		list = elements(args[0])
	}
	for _, element := range list {
		m, isMessage := element.(value.Message)
		if !isMessage {
			return tokens.Count(value.Text(args[0]))
		}
		total += tokens.Message(m)
	}
	return total
}

func hasToolCalls(args []any) any {
	last := get(args[0], -1)
	role := get(last, "role")
	return (role == value.RoleAssistant || role == "ai") && length(get(last, "tool_calls")) > 0
}

// searchWork charges for the text once for each word, at a lower rate than other work
// because searching bytes is fast.
func searchWork(args []any) int {
	const searchedPerUnit = 4 * bytesPerUnit
	return len(as[string](args[0])) * len(flatten(nil, args[1:])) / searchedPerUnit
}

func containsAny(args []any) any {
	text, words := fold(as[string](args[0])), flatten(nil, args[1:])
	return slices.ContainsFunc(words, func(v any) bool {
		word := fold(value.Text(v))
		return word != "" && strings.Contains(text, word)
	})
}

// fold removes differences of case and width. Going through upper case joins
// letters with two lower forms, such as σ and ς.
func fold(text string) string {
	if utf8.RuneCountInString(text) == len(text) { // ASCII
		return strings.ToLower(text)
	}
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, width.Fold.String(text))
}
