package diag

import (
	"strings"
	"testing"
)

func written(t *testing.T, list List, format string, colour bool) string {
	t.Helper()
	var out strings.Builder
	if err := Write(&out, list, format, colour); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestTheCaretStandsUnderTheCulprit(t *testing.T) {
	x := func(n int) string { return strings.Repeat("x", n) }
	for name, c := range map[string]struct {
		source         string
		column, length int
		shown, caret   string
	}{
		"ascii":            {"when: len(state.doc)", 17, 3, "when: len(state.doc)", "                ^~~"},
		"chinese":          {"目的：地点 x", 4, 2, "目的：地点 x", "      ^~~~"},
		"tab":              {"\ta\tb", 4, 1, "    a    b", "         ^"},
		"combining accent": {"e\u0301 b", 4, 0, "e\u0301 b", "  ^"},
		"past the end":     {"ab", 9, 4, "ab", "  ^"},
		"controls":         {"\x1b[2J\u202e\u009bb", 7, 1, "␛[2J��b", "      ^"},
		"long line":        {x(500) + "y" + x(500), 501, 1, "..." + x(40) + "y" + x(79) + "...", strings.Repeat(" ", 43) + "^"},
	} {
		list := List{{Pos: Pos{"f.yaml", 51, c.column, c.length}, Severity: Error, Code: "code", Message: "message", Source: c.source}}
		_, got, _ := strings.Cut(written(t, list, "text", false), "\n")
		if want := "   51 | " + c.shown + "\n      | " + c.caret + "\n"; got != want {
			t.Errorf("%s: got\n%swant\n%s", name, got, want)
		}
	}
}

func sample() List {
	var list List
	list.Warnf(Pos{"my flows/a,b.yaml", 2, 3, 4}, "unused", "100%% <%s>\n::x", "idle")
	list.Errorf(Pos{File: "目.yaml"}, "missing", "gone")
	return list
}

func TestFormats(t *testing.T) {
	for _, c := range []struct {
		list         List
		format, want string
	}{
		{sample(), "text", "my flows/a,b.yaml:2:3: warning: 100% <idle>\n    ::x [unused]\n目.yaml: error: gone [missing]\n"},
		{sample(), "github", "::warning file=my flows/a%2Cb.yaml,line=2,col=3,endColumn=6,title=unused::100%25 <idle>%0A::x\n::error file=目.yaml,title=missing::gone\n"},
		{nil, "json", "[]\n"},
		{sample()[1:], "json", `[
  {
    "file": "目.yaml",
    "line": 0,
    "column": 0,
    "severity": "error",
    "code": "missing",
    "message": "gone"
  }
]
`},
	} {
		if got := written(t, c.list, c.format, false); got != c.want {
			t.Errorf("%s: got\n%s\nwant\n%s", c.format, got, c.want)
		}
	}
	if got := written(t, sample(), "text", true); !strings.Contains(got, "\x1b[1;31merror:\x1b[0m") {
		t.Errorf("no colour in %q", got)
	}
	if err := Write(&strings.Builder{}, nil, "xml", false); err == nil || !strings.Contains(err.Error(), "sarif") {
		t.Errorf("an unknown format gave %v", err)
	}
}

func TestSortedOrdersByPlaceAndDropsDuplicates(t *testing.T) {
	var list List
	for _, pos := range []Pos{{"b", 1, 1, 0}, {"a", 10, 1, 0}, {"a", 2, 5, 0}, {"a", 2, 1, 0}, {"a", 10, 1, 3}} {
		list.Warnf(pos, "c", "m")
	}
	want := "a:2:1: warning: m [c]\na:2:5: warning: m [c]\na:10:1: warning: m [c]\nb:1:1: warning: m [c]"
	if got := list.Sorted().Error(); got != want || list[0].File != "b" {
		t.Errorf("got\n%s\nwant\n%s, and the list left as it was", got, want)
	}
	if list.HasErrors() || !sample().HasErrors() {
		t.Error("HasErrors must tell errors from warnings")
	}
}
