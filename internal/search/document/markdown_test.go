package document

import (
	"strings"
	"testing"
)

func TestMarkdown(t *testing.T) {
	checkReadings(t, "a.md", []reading{
		{
			name:    "sections know their path and line",
			content: "Intro.\n\n# Shop\n\n## Returns\n\nWithin 30 days.\n\n- boxed\n- unused\n\n## Delivery\nTwo days.\n\nHelp\n====\nCall us.",
			want: []string{
				"#L1 [] Intro.", "#L7 [Shop > Returns] Within 30 days.\n\n- boxed\n- unused",
				"#L13 [Shop > Delivery] Two days.", "#L17 [Help] Call us.",
			},
		},
		{
			name:    "front matter gives the title",
			content: "---\ntitle: \"Shop: help\"\ndescription: About us.\ndraft: false\n---\n# Shop: help\n## Hours\nNine to five.",
			want:    []string{"#L3 [Shop: help] About us.", "#L8 [Shop: help > Hours] Nine to five."},
		},
		{
			name:    "TOML's own strings and tables",
			content: "+++\ntitle = 'C:\\new' # path\ntags = [\n[1]]\ndescription = \"\"\"\nTwo\nlines\"\"\"\n[menu]\ntitle = \"Other\"\n+++\nOpen.",
			want:    []string{"#L5 [C:\\new] Two\nlines\n\nOpen."},
		},
		{
			name:    "TOML front matter too",
			content: "+++\ntitle = \"Shop\"\nweight = 3\n+++\nOpen daily.",
			want:    []string{"#L5 [Shop] Open daily."},
		},
		{
			name:    "text between rules is no front matter",
			content: "---\n\nJust words\n\n---\n\nMore.",
			want:    []string{"#L3 [] Just words\n\nMore."},
		},
		{
			name:    "an empty section keeps its heading",
			content: "# FAQ\n## Soon\n## Now\nYes.\n## Last",
			want:    []string{"#L2 [FAQ > Soon] Soon", "#L4 [FAQ > Now] Yes.", "#L5 [FAQ > Last] Last"},
		},
		{
			name:    "headings lose their markup only",
			content: "## 1. The **[`Map<K>`](x.md)** &amp; snake_case_name {#map} ##\nText.",
			want:    []string{"#L2 [1. The Map<K> & snake_case_name] Text."},
		},
		{
			name:    "code has no headings, and comments are not text",
			content: "# A\n<!-- draft -->\n\n```sh\n# not a heading\n\nls\n```",
			want:    []string{"#L4 [A] ```sh\n# not a heading\n\nls\n```"},
		},
		{
			name: "comments within a block",
			content: "# A <!-- a -->\nFive days. <!-- b -->\nOne <!-- c --> or <!-->two.\n\n- box\n  <!-- d\n\n  e -->\n- tape <!-- f -->\n\n" +
				"> Quote<!-- g -->\n\n<div><!-- h -->Boxed</div>\n\n<!-- i --> After\n\n| a <!-- j --> | b |\n|---|---|\n| 1 | 2 |",
			want: []string{"#L2 [A] Five days.\nOne or two.\n\n- box\n  \n\n\n- tape\n\n> Quote\n\n<div>Boxed</div>\n\nAfter\n\n| a | b |\n|---|---|\n| 1 | 2 |"},
		},
		{
			name:    "code keeps its comments",
			content: "`<!-- a -->` ``x ` <!-- b -->`` \\<!-- c --> ` <!-- gone -->\n\n    <!-- d -->\n\n- x\n  ```\n  <!-- e -->\n  ```\n\nNo <!-- end",
			want:    []string{"#L1 [] `<!-- a -->` ``x ` <!-- b -->`` \\<!-- c --> `\n\n    <!-- d -->\n\n- x\n  ```\n  <!-- e -->\n  ```\n\nNo <!-- end"},
		},
		{
			name: "lines keep their numbers after a comment", size: 12,
			content: "<!-- a\nb --> First.\n\nSecond. <!-- c\nd -->\nThe third.",
			want:    []string{"#L2 [] First.", "#L4 [] Second.", "#L6 [] The third."},
		},
		{
			name: "a split table repeats its header", size: 45, overlap: 20,
			content: "Prices:\n| a | b |\n|---|---|\n| 1 | 2 |\n| 3 | 4 |\n| 5 | 6 |\n| 7 | 8 |",
			want: []string{
				"#L1 [] Prices:\n\n| a | b |\n|---|---|\n| 1 | 2 |",
				"#L5 [] | a | b |\n|---|---|\n| 3 | 4 |\n| 5 | 6 |", "#L7 [] | a | b |\n|---|---|\n| 7 | 8 |",
			},
		},
		{
			name: "split code keeps its fences and indentation", size: 24,
			content: "```py\nif a:\n  b()\n  c()\n  d()\n```",
			want:    []string{"#L1 [] ```py\nif a:\n  b()\n```", "#L4 [] ```py\n  c()\n  d()\n```"},
		},
		{
			name: "a block that fits stays whole, at the overlap's cost", size: 30, overlap: 15,
			content: "One two three. Four.\n\n```\nline one\nline two\n```",
			want:    []string{"#L1 [] One two three. Four.", "#L3 [] ```\nline one\nline two\n```"},
		},
		{name: "endless nesting is plain text", size: 1e6, content: strings.Repeat(">", 1e5), want: []string{"#L1 [] " + strings.Repeat(">", 1e5)}},
		{name: "an empty file has no chunks", content: "\n \n"},
	})
}
