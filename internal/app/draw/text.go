package draw

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"

	"github.com/graphrun/graphrun/internal/text/phrase"
)

// Lines are wrapped at these widths, where a Chinese character counts as two.
const (
	boxColumns   = 36
	labelColumns = 32
	maxLines     = 12
)

// columns does not depend on the locale, so a picture is the same everywhere.
func columns(r rune) int {
	return (&runewidth.Condition{StrictEmojiNeutral: true}).RuneWidth(r)
}

// textWidth is an upper bound for any monospaced font.
func textWidth(text string, size float64) (width float64) {
	for _, r := range text {
		width += advance(r) * size
	}
	return width
}

// advance returns a character's width in ems.
func advance(r rune) float64 {
	switch n := columns(r); {
	case n < 2:
		return 0.605 * float64(n)
	case unicode.IsSymbol(r): // emoji
		return 1.3
	default:
		return 1
	}
}

// printable replaces what XML forbids or a terminal would obey.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == 0xFFFE || r == 0xFFFF {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

func oneLine(text string) string { return printable(phrase.OneLine(text)) }

// wrap breaks text into lines, at spaces or else punctuation where it can, and
// cuts it short after maxLines.
func wrap(text string, limit int) (lines []string) {
	for rest := oneLine(text); rest != ""; {
		end := lineEnd(rest, limit)
		line := strings.TrimSpace(rest[:end])
		if rest = strings.TrimSpace(rest[end:]); rest != "" && len(lines) == maxLines-1 {
			return append(lines, line+"…")
		}
		lines = append(lines, line)
	}
	return lines
}

func lineEnd(text string, limit int) int {
	width, afterSpace, afterMark := 0, 0, 0
	for i, r := range text {
		if r == ' ' && width >= limit/3 {
			afterSpace = i + 1
		}
		if width += columns(r); width > limit {
			return cmp.Or(afterSpace, afterMark, i)
		}
		if strings.ContainsRune("([{,/", r) && width >= limit/3 {
			afterMark = i + 1
		}
	}
	return len(text)
}

// lines returns a box's text: its title, its notes, and what the run did there.
func (b *box) lines() (title, notes []string) {
	for _, note := range b.notes {
		notes = append(notes, wrap(note, boxColumns)...)
	}
	if status := b.status(); status != "" {
		notes = append(notes, "["+status+"]")
	}
	return wrap(b.title, boxColumns), notes
}

func (b *box) status() string {
	switch {
	case b.progress == caught:
		return "error caught"
	case b.progress != ran:
		return string(b.progress)
	case b.visits > 1:
		return fmt.Sprintf("ran %d times", b.visits)
	default:
		return ""
	}
}
