package manual

import (
	"fmt"
	"strings"

	"github.com/mattn/go-runewidth"
)

// A Terminal lays the manual out as plain text.
type Terminal struct {
	Heading func(string) string // gives a heading its look
}

const width = 80

// Index lists the node types, and the options that they share.
func (t Terminal) Index(pages []Page) string {
	longest := 0
	for _, page := range pages {
		longest = max(longest, len(page.Type))
	}
	var text strings.Builder
	text.WriteString(t.Heading("Node types") + "\n")
	for _, page := range pages {
		text.WriteString(wrap(fmt.Sprintf("  %-*s  ", longest, page.Type), page.Summary))
	}
	return text.String() + t.options("Options of every node", commonOptions(pages))
}

// Page describes one node type.
func (t Terminal) Page(page Page) string {
	var common []string
	for _, o := range page.Common {
		if !strings.Contains(o.Name, ".") {
			common = append(common, o.Name)
		}
	}
	return t.Heading(page.Type) + ": " + page.Summary + "\n\n" + prose(page.Description) +
		t.options("Options", page.Options) +
		"\n" + wrap("  ", "It also takes "+series(common, "and")+"; see `graphrun nodes`.") +
		"\n" + t.Heading("Example") + "\n" + page.Example
}

func (t Terminal) options(heading string, options []Option) string {
	var text strings.Builder
	text.WriteString("\n" + t.Heading(heading) + "\n")
	for _, o := range options {
		form := o.Takes
		if o.Required {
			form += "; " + o.need()
		} else if o.Default != nil {
			form += "; default " + o.need()
		}
		fmt.Fprintf(&text, "  %s (%s)\n%s", t.Heading(o.Name), strings.ReplaceAll(form, "`", ""), wrap("      ", o.Description))
	}
	return text.String()
}

// prose wraps Markdown, and turns the rows of its tables into a list.
func prose(markdown string) string {
	var text strings.Builder
	lines := strings.Split(markdown, "\n")
	for i, line := range lines {
		isRule := func(i int) bool { return i < len(lines) && strings.HasPrefix(lines[i], "|-") }
		switch {
		case isRule(i) || isRule(i+1):
		case strings.HasPrefix(line, "|"):
			text.WriteString(wrap("  - ", strings.ReplaceAll(strings.Trim(line, "| "), " | ", ": ")))
		case strings.HasPrefix(line, "- "):
			text.WriteString(wrap("  - ", line[len("- "):]))
		default:
			text.WriteString(wrap("", line))
		}
	}
	return text.String()
}

// wrap fills lines with text, the first after lead and the rest beneath it.
func wrap(lead, text string) string {
	var lines strings.Builder
	line, gap := lead, ""
	for word := range strings.FieldsSeq(text) {
		if gap != "" && runewidth.StringWidth(line+gap+word) > width {
			lines.WriteString(line + "\n")
			line, gap = strings.Repeat(" ", len(lead)), ""
		}
		line, gap = line+gap+word, " "
	}
	return lines.String() + line + "\n"
}
