package syntax

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzParse(f *testing.F) {
	for _, c := range faults {
		text, _ := unmark(c.source)
		f.Add([]byte(text))
	}
	for _, text := range innocent {
		f.Add([]byte(text))
	}
	f.Add([]byte("k: ”>\n\n\u3000\n  ?"))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, found := Parse("f.yaml", data)
		if file.Root == nil && !found.HasErrors() {
			t.Fatal("no tree and no error")
		}
		for _, d := range found {
			if d.Line < 1 || d.Column < 1 || !utf8.ValidString(d.Message) {
				t.Errorf("a malformed finding: %q", d)
			}
		}
		if file.Root != nil {
			checkTree(t, file, file.Root, found.HasErrors())
		}
	})
}

// checkTree checks that each character's span shows that character, or an escape.
func checkTree(t *testing.T, file *File, n *Node, hasErrors bool) {
	t.Helper()
	if n.Kind == Invalid && !hasErrors {
		t.Errorf("an invalid node at %s, and no error", n.Pos)
	}
	for offset, r := range n.Text {
		pos := n.Span(offset, 1)
		line := []rune(file.source.line(pos.Line))
		if !isBlank(r) && !hasErrors && r < maskPlane && (pos.Column > len(line) || line[pos.Column-1] != r && line[pos.Column-1] != '\\') {
			t.Errorf("%q of %q is not at %s", r, n.Text, pos)
		}
	}
	for _, item := range n.Items {
		checkTree(t, file, item, hasErrors)
	}
	for _, pair := range n.Pairs {
		checkTree(t, file, pair.Key, hasErrors)
		checkTree(t, file, pair.Value, hasErrors)
	}
}

func FuzzJSONStringsAreReadExactly(f *testing.F) {
	for _, text := range []string{`a\/b`, `\\\/\\ud83d\ude00`, `\ud83d\ude00\uD83D\uDE00`, "a\u2028\u0085\x7f\uFEFF #：", `\n\u0000`} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, inner string) {
		var want string
		quoted := `"` + inner + `"`
		if json.Unmarshal([]byte(quoted), &want) != nil || strings.ContainsFunc(want, func(r rune) bool { return r == utf8.RuneError || r >= maskPlane }) {
			return
		}
		if got := parsed(t, `{"v":`+quoted+"}").Root.Get("v").Value(); got != want {
			t.Errorf("%s is %q, want %q", quoted, got, want)
		}
	})
}
