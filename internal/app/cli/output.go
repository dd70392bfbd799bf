package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/graphrun/graphrun/internal/lang/diag"
)

// notify tells the user of something that stops nothing.
func (a *app) notify(text string) {
	a.stderr.printf("%s\n", a.stderr.paint(dim, "note: "+a.stderr.safe(text)))
}

func (a *app) printError(err error) {
	if findings, ok := errors.AsType[diag.List](err); ok {
		_ = diag.Write(a.stderr, findings, "text", a.stderr.colour)
	} else {
		a.stderr.printf("%s %s\n", a.stderr.paint(red, "error:"), a.stderr.safe(err.Error()))
	}
}

// printOutcome says what a command changed: as data, or in a sentence.
func (a *app) printOutcome(data any, format string, args ...any) {
	if a.json {
		a.stdout.printJSON(data)
	} else {
		a.stdout.printf("%s\n", a.stdout.safe(fmt.Sprintf(format, args...)))
	}
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func localTime(t time.Time) string { return t.Local().Format(time.DateTime) }

// count returns "1 thread" or "2 threads".
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// shellWord quotes text, if need be, for a hint that the user may paste.
func shellWord(text string) string {
	plain := func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("-_./:", r)
	}
	if text != "" && !strings.ContainsFunc(text, func(r rune) bool { return !plain(r) }) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// printField prints a label, padded to a width, and its text. It leaves out an empty one.
func (a *app) printField(width int, label, text string) {
	if text != "" {
		a.stdout.printf("%s %s\n", a.stdout.paint(dim, fmt.Sprintf("%-*s", width, label)), a.stdout.safe(text))
	}
}
