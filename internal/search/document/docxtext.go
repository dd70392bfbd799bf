package document

import (
	"bytes"
	"strings"

	"github.com/graphrun/graphrun/internal/search/document/script"
)

// A wordText collects runs of text, and marks links and where the runs leave the baseline.
type wordText struct {
	bytes.Buffer
	level  script.Level // of the last run
	fields []wordField  // that are open
}

// A wordField is text that Word computes from an instruction, such as HYPERLINK "address".
type wordField struct {
	instruction []byte
	start       int
}

func (t *wordText) add(run string, level script.Level) {
	if run == "" {
		return
	}
	if level != t.level {
		const enough = 16
		t.WriteString(script.Separator(string(t.Bytes()[max(t.Len()-enough, 0):]), run, level))
	}
	t.WriteString(run)
	t.level = level
}

// link makes a link of the text since start.
func (t *wordText) link(start int, address string) {
	if address == "" || start > t.Len() {
		return
	}
	text := string(t.Bytes()[start:])
	t.Truncate(start)
	t.WriteString(link(text, address))
}

func (t *wordText) followField(e *element) {
	last := len(t.fields) - 1
	switch mark := e.attr("fldCharType"); {
	case mark == "begin":
		t.fields = append(t.fields, wordField{start: t.Len()})
	case last < 0:
	case mark == "end":
		t.link(t.fields[last].start, fieldLink(string(t.fields[last].instruction)))
		t.fields = t.fields[:last]
	default:
		t.fields[last].instruction = append(t.fields[last].instruction, e.text...)
	}
}

// wordLink returns the address of an element that is a link.
func wordLink(e *element) string {
	switch e.name {
	case "hyperlink":
		return withFragment(e.target, e.attr("anchor"))
	case "fldSimple":
		return fieldLink(e.attr("instr"))
	}
	return ""
}

func fieldLink(instruction string) string {
	rest, isLink := strings.CutPrefix(strings.TrimSpace(instruction), "HYPERLINK")
	if !isLink {
		return ""
	}
	_, fragment, _ := strings.Cut(rest, ` \l `)
	return withFragment(firstArgument(rest), firstArgument(fragment))
}

func firstArgument(text string) string {
	text, end := strings.TrimSpace(text), " "
	if strings.HasPrefix(text, `\`) { // a switch
		return ""
	} else if strings.HasPrefix(text, `"`) {
		text, end = text[1:], `"`
	}
	argument, _, _ := strings.Cut(text, end)
	return strings.ReplaceAll(argument, `\\`, `\`)
}
