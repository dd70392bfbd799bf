package document

import (
	"flag"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"
)

var pdfFolder = flag.String("pdfs", "", "the folder of PDFs for BenchmarkAgainstPdftotext")

var (
	// Terms are words, numbers and pairs of Han characters, so that a stray or missing space shows.
	termPattern = regexp.MustCompile(`\p{Han}+|\d+|[^\PL\p{Han}]+`)
	linkAddress = regexp.MustCompile(`\]\([^ )]+\)`)
	cellBreak   = regexp.MustCompile(` {2,}`)
	amount      = regexp.MustCompile(`^\PL*\d\PL*$`)
)

func termsOf(text string) (terms []string) {
	for _, word := range termPattern.FindAllString(norm.NFKC.String(linkAddress.ReplaceAllString(text, "")), -1) {
		runes := []rune(word)
		if runes[0] < '一' || runes[0] > '鿿' {
			terms = append(terms, word)
			continue
		}
		for ; len(runes) > 1; runes = runes[1:] {
			terms = append(terms, string(runes[:2]))
		}
	}
	return terms
}

// missingTerms returns the distinct terms of a text that another lacks, and how many it has in all.
func missingTerms(text, other string) (missing []string, all int) {
	have := slices.Compact(slices.Sorted(slices.Values(termsOf(other))))
	want := slices.Compact(slices.Sorted(slices.Values(termsOf(text))))
	all = len(want)
	return slices.DeleteFunc(want, func(term string) bool { _, ok := slices.BinarySearch(have, term); return ok }), all
}

// brokenRows returns the rows of a laid-out text that no line of another holds in order, and how many it has in all.
// A row has three or more cells, of which two are numbers, so that the lines of two columns of prose are not taken for one.
func brokenRows(layout, other string) (broken []string, all int) {
	var lines [][]string
	for line := range strings.Lines(other) {
		lines = append(lines, termsOf(line))
	}
	for line := range strings.Lines(layout) {
		cells := cellBreak.Split(strings.TrimSpace(line), -1)
		if len(cells) < 3 || len(slices.DeleteFunc(slices.Clone(cells), func(c string) bool { return !amount.MatchString(c) })) < 2 {
			continue
		}
		all++
		row := termsOf(line)
		holds := func(terms []string) bool {
			rest := row
			for _, term := range terms {
				if len(rest) > 0 && term == rest[0] {
					rest = rest[1:]
				}
			}
			return len(rest) == 0
		}
		if !slices.ContainsFunc(lines, holds) {
			broken = append(broken, strings.Join(cells, " | "))
		}
	}
	return broken, all
}

func pdftotext(t testing.TB, args ...string) string {
	t.Helper()
	text, err := exec.CommandContext(t.Context(), "pdftotext", append(args, "-")...).Output()
	if _, refused := err.(*exec.ExitError); err != nil && !refused { //nolint:errorlint // Output does not wrap it
		t.Skip("pdftotext is not installed")
	}
	return string(text)
}

// BenchmarkAgainstPdftotext logs the files whose words or rows differ from those of pdftotext -layout, for a person to read.
func BenchmarkAgainstPdftotext(b *testing.B) {
	if *pdfFolder == "" {
		b.Skip("-pdfs does not name a folder")
	}
	files, err := Find(*pdfFolder, paths("**/*.pdf"))
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		counts := map[string]int{}
		for _, f := range files {
			reference := pdftotext(b, "-layout", f.Path)
			text, fault := Text(b.Context(), f, nil)
			missing, words := missingTerms(reference, text)
			halves, _ := missingTerms(reference, pdftotext(b, f.Path)) // of words that only -layout leaves hyphenated
			missing = slices.DeleteFunc(missing, func(term string) bool { return slices.Contains(halves, term) })
			broken, rows := brokenRows(reference, text)
			counts["words"] += words
			counts["missing-words"] += len(missing)
			counts["rows"] += rows
			counts["broken-rows"] += len(broken)
			switch {
			case fault != nil:
				counts["files-with-notice"]++
				b.Log(fault)
			case len(missing)*50 > words || len(broken) > 0:
				counts["files-that-differ"]++
			default:
				counts["files-that-agree"]++
				continue
			}
			if len(missing)+len(broken) > 0 {
				b.Logf("%s lacks %d of %d words %q, and %d of %d rows %.90q", f.Source,
					len(missing), words, missing[:min(len(missing), 20)], len(broken), rows, broken[:min(len(broken), 3)])
			}
		}
		for unit, n := range counts {
			b.ReportMetric(float64(n), unit)
		}
	}
}
