package document

import (
	"strings"

	"gopkg.in/yaml.v3"
)

// frontMatter returns the title and description of a YAML or TOML header, and the text after it. What does not parse
// as fields is no header, and stays in the text.
func frontMatter(text string) (blocks []block, body string) {
	first, rest, _ := strings.Cut(strings.TrimLeft(text, "\n"), "\n")
	fence := strings.TrimSpace(first)
	if fence != "---" && fence != "+++" {
		return nil, text
	}
	above := strings.Count(text[:len(text)-len(rest)], "\n")
	length := 0
	for line := range strings.Lines(rest) {
		if mark := strings.TrimRight(line, " \t\n"); mark == fence || mark == "..." {
			fields := headerFields(rest[:length], fence)
			if len(fields) == 0 {
				break
			}
			title, about := fields["title"], fields["description"]
			return []block{
				{kind: heading, text: oneLine(title.Value), place: above + title.Line},
				{text: strings.TrimSpace(about.Value), place: above + about.Line},
			}, rest[length+len(line):]
		}
		length += len(line)
	}
	return nil, text
}

func headerFields(header, fence string) map[string]yaml.Node {
	fields := map[string]yaml.Node{}
	if fence == "---" {
		if yaml.Unmarshal([]byte(header), &fields) != nil {
			return nil
		}
		return fields
	}
	for i, line := range strings.Split(header, "\n") {
		if strings.HasPrefix(line, "[") { // a table, whose keys are not the page's
			break
		}
		var value string // TOML quotes a string as YAML does
		if key, quoted, ok := strings.Cut(line, "="); ok && yaml.Unmarshal([]byte(quoted), &value) == nil {
			fields[strings.TrimSpace(key)] = yaml.Node{Value: value, Line: i + 1}
		}
	}
	return fields
}
