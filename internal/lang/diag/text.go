package diag

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

const (
	maxExcerpt = 120 // runes of a source line that are shown
	leadIn     = 40  // of which this many come before the caret, if the line is cut
	tab        = "    "
)

// A palette holds terminal escape sequences. The zero palette has no colour.
type palette struct{ bold, dim, red, yellow, reset string }

func newPalette(colour bool) palette {
	if !colour {
		return palette{}
	}
	return palette{bold: "\x1b[1m", dim: "\x1b[2m", red: "\x1b[1;31m", yellow: "\x1b[1;33m", reset: "\x1b[0m"}
}

func (p palette) of(severity Severity) string {
	if severity == Error {
		return p.red
	}
	return p.yellow
}

func text(list List, p palette) string {
	var out strings.Builder
	for _, d := range list {
		out.WriteString(headline(d, p) + "\n")
		if d.Line > 0 && d.Source != "" {
			quote(&out, d, p)
		}
		for line := range strings.Lines(d.Example) {
			out.WriteString(tab + escapeControls(strings.TrimSuffix(line, "\n")) + "\n")
		}
	}
	return out.String()
}

// quote writes the source line, and marks the place in it.
func quote(out *strings.Builder, d Diagnostic, p palette) {
	before, marked, after := excerpt(d)
	number := fmt.Sprintf("%5d", d.Line)
	fmt.Fprintf(out, "%s%s |%s %s%s%s\n", p.dim, number, p.reset, before, marked, after)
	if d.Column > 0 {
		underline := "^" + strings.Repeat("~", max(displayWidth(marked)-1, 0))
		fmt.Fprintf(out, "%s%*s |%s %s%s%s%s\n", p.dim, len(number), "", p.reset,
			strings.Repeat(" ", displayWidth(before)), p.of(d.Severity), underline, p.reset)
	}
}

func headline(d Diagnostic, p palette) string {
	place := ""
	if d.File != "" || d.Line > 0 {
		place = p.bold + escapeControls(d.Pos.String()) + ":" + p.reset + " "
	}
	lines := strings.Split(d.Message, "\n")
	for i, line := range lines {
		lines[i] = escapeControls(line)
	}
	return fmt.Sprintf("%s%s%s:%s %s %s[%s]%s", place, p.of(d.Severity), d.Severity, p.reset,
		strings.Join(lines, "\n"+tab), p.dim, d.Code, p.reset)
}

// excerpt returns the printable source line in three parts, cut to a window around the caret.
func excerpt(d Diagnostic) (before, marked, after string) {
	line := []rune(d.Source)
	start := min(max(d.Column-1, 0), len(line))
	from := max(min(start-leadIn, len(line)-maxExcerpt), 0)
	to := min(from+maxExcerpt, len(line))
	end := min(start+max(d.Length, 1), to)
	before, marked, after = string(line[from:start]), string(line[start:end]), string(line[end:to])
	if from > 0 {
		before = "..." + before
	}
	if to < len(line) {
		after += "..."
	}
	return escapeControls(before), escapeControls(marked), escapeControls(after)
}

// escapeControls replaces what would move a terminal's cursor or reorder its text.
func escapeControls(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r < ' ':
			return '␀' + r // the block of pictures for control characters
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			return unicode.ReplacementChar
		default:
			return r
		}
	}, strings.ReplaceAll(s, "\t", tab))
}

// displayWidth returns how wide s is on a terminal.
func displayWidth(s string) int {
	n := 0
	for _, r := range s {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			n += 2
		default:
			n++
		}
	}
	return n
}
