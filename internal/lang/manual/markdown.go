package manual

import (
	"fmt"
	"strings"
)

const preface = "# Node types\n\n" +
	"<!-- Generated from the specs in nodes/ by `go generate ./schemas`. -->\n\n" +
	"`graphrun nodes [TYPE]` prints this manual in a terminal. Text and most other values may hold\n" +
	"`${…}`; an expression is written bare. See [expressions](expressions.md). Where an option takes a list,\n" +
	"you may write a single element. Durations are written `500ms`, `30s`, `2h` or `90d`.\n\n"

// Markdown returns the whole manual as one page of the docs.
func Markdown(pages []Page) string {
	var text strings.Builder
	text.WriteString(preface + "| Type | What it does |\n|---|---|\n")
	for _, page := range pages {
		fmt.Fprintf(&text, "| [`%s`](#%[1]s) | %s |\n", page.Type, page.Summary)
	}
	text.WriteString("\n## Options of every node\n\n" + optionTable(commonOptions(pages)))
	for _, page := range pages {
		fmt.Fprintf(&text, "\n## %s\n\n%s\n\n%s\n\n%s\n```yaml\n%s```\n", page.Type, page.Summary, page.Description, optionTable(page.Options), page.Example)
	}
	return text.String()
}

func optionTable(options []Option) string {
	var table strings.Builder
	table.WriteString("| Option | Takes | Default | Meaning |\n|---|---|---|---|\n")
	for _, o := range options {
		fmt.Fprintf(&table, "| `%s` | %s | %s | %s |\n", o.Name, o.Takes, o.need(), strings.ReplaceAll(o.Description, "|", `\|`))
	}
	return table.String()
}
