package scorecard

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/text/phrase"
)

// Markdown returns a report for a pull request or a job's summary.
func Markdown(evaluations []*Evaluation) []byte {
	const mostListed = 20
	var page []byte
	write := func(format string, args ...any) { page = fmt.Appendf(page, format, args...) }
	writeRow := func(cells []string) { write("| %s |\n", strings.Join(lists.Map(cells, escape), " | ")) }
	for _, e := range evaluations {
		faults := e.Faults()
		write("## %s: %s\n\n", escape(e.File), outcome(faults))
		for _, fault := range faults {
			write("**%s.**\n\n", escape(fault))
		}
		write("%s.\n\n", e.Headline())
		header, rows := e.Table()
		writeRow(header)
		write("%s|\n", strings.Repeat("|---", len(header)))
		for _, row := range rows {
			writeRow(row)
		}
		write("\n%s\n\n", escape(strings.Join(e.Notes(), " ")))
		for _, list := range e.Lists(mostListed) {
			write("<details><summary>%s</summary>\n\n", escape(list.Title))
			for _, item := range list.Items {
				// In code, GitHub makes no link of an address or an issue's number, and notifies nobody.
				write("- <code>%s</code>: <code>%s</code>\n", escape(item.Name), escape(item.Text))
			}
			if list.More > 0 {
				write("- and %d more\n", list.More)
			}
			write("\n</details>\n\n")
		}
	}
	return page
}

func outcome(faults []string) string {
	if faults != nil {
		return "failed"
	}
	return "passed"
}

// escape writes what Markdown or HTML would act on as character references, which both show as text.
func escape(text string) string {
	var out strings.Builder
	line := []rune(phrase.OneLine(text))
	isWord := func(i int) bool {
		return i >= 0 && i < len(line) && (unicode.IsLetter(line[i]) || unicode.IsDigit(line[i]))
	}
	for i, r := range line {
		switch {
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control):
			out.WriteRune(unicode.ReplacementChar)
		case strings.ContainsRune("<>&\\`*[]|~$@#", r),
			r == '_' && (!isWord(i-1) || !isWord(i+1)),
			r == ':' && i+1 < len(line) && line[i+1] == '/',
			r == '.' && strings.EqualFold(string(line[max(i-3, 0):i]), "www"):
			fmt.Fprintf(&out, "&#%d;", r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}
