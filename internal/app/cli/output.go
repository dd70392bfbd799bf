package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"

	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/text/phrase"
)

// notify tells the user of something that stops nothing.
func (a *app) notify(text string) {
	if a.stderr.hasBar.Load() {
		a.stderr.printf("\r\x1b[K") // the bar comes back on the next line
	}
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
func count(n int, noun string) string { return phrase.Count(n, noun) }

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

// A stream is standard output or standard error. It keeps its first error, so
// that commands need not check each write.
type stream struct {
	file     *os.File
	terminal bool
	colour   bool
	hasBar   atomic.Bool // a progress bar is on its last line

	mu  sync.Mutex
	err error
}

func newStream(file *os.File) *stream {
	terminal := term.IsTerminal(int(file.Fd()))
	return &stream{file: file, terminal: terminal, colour: terminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

func (s *stream) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	n, err := s.file.Write(p)
	if s.err == nil {
		s.err = err
	}
	return n, err
}

func (s *stream) printf(format string, args ...any) { _, _ = fmt.Fprintf(s, format, args...) }

// printJSON prints v indented.
func (s *stream) printJSON(v any) { s.encode(v, "  ") }

// printJSONLine prints v on one line.
func (s *stream) printJSONLine(v any) { s.encode(v, "") }

func (s *stream) encode(v any, indent string) {
	encoder := json.NewEncoder(s)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(v); err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.err = err
	}
}

// A style is an ANSI graphic rendition.
type style string

const (
	bold      style = "1"
	dim       style = "2"
	red       style = "1;31"
	highlight style = "1;33"
)

func (s *stream) paint(with style, text string) string {
	if !s.colour {
		return text
	}
	return "\x1b[" + string(with) + "m" + text + "\x1b[0m"
}

// safe keeps text from models, documents and users from driving a terminal.
func (s *stream) safe(text string) string {
	if !s.terminal {
		return text
	}
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return -1
		case unicode.IsControl(r) && r != '\n' && r != '\t':
			return unicode.ReplacementChar
		default:
			return r
		}
	}, text)
}

// printTable aligns rows by their width on screen, where Chinese takes two columns.
func (s *stream) printTable(header []string, rows [][]string) {
	rows = append([][]string{header}, rows...)
	widths := make([]int, len(header))
	for _, row := range rows {
		for i := range row {
			row[i] = s.safe(oneLine(row[i]))
			widths[i] = max(widths[i], runewidth.StringWidth(row[i]))
		}
	}
	var table strings.Builder
	for n, row := range rows {
		for i := range row {
			row[i] = runewidth.FillRight(row[i], widths[i])
		}
		line := strings.TrimRight(strings.Join(row, "  "), " ")
		if n == 0 {
			line = s.paint(bold, line)
		}
		table.WriteString(line + "\n")
	}
	s.printf("%s", table.String())
}
