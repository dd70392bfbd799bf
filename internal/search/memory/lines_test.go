package memory

import (
	"slices"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
)

func TestABadLineIsNamed(t *testing.T) {
	for line, want := range map[string]string{
		`{"text": "a"`:                          "one JSON object a line",
		`[{"text": "a"}]`:                       "one JSON object a line",
		`{"key": "a"}`:                          "needs a text or a value",
		`{"text": 7}`:                           "text: ",
		`{"text": "a", "namespace": []}`:        "namespace is empty",
		`{"text": "a", "namespace": ["a", 1]}`:  "namespace: ",
		`{"text": "a", "created_at": "1/2/24"}`: `created_at: "1/2/24" is not a time`,
		"{\"text\": \"\xff\"}":                  "UTF-8",
	} {
		_, err := ReadLines(strings.NewReader("{\"text\": \"good\"}\r\n\r\n"+line), ann, "")
		if err == nil || !strings.HasPrefix(err.Error(), "line 3") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestAListingCanBeImported(t *testing.T) {
	from, to := newClient(), newClient().later("r9")
	write(t, from, "", Change{Key: "k", Text: "old"})
	listed := write(t, from.later("r1"), "", Change{Key: "k", Kind: "size", Value: 1 << 60, Expires: start.AddDate(1, 0, 0)})
	line := value.JSON(listed[0])
	imported := write(t, to, "", must(ReadLines(strings.NewReader(line), nil, ""))...)
	if got := value.JSON(imported[0]); got != line {
		t.Errorf("got  %s\nwant %s", got, line)
	}
}

func TestANamespaceIsReadAsItIsWritten(t *testing.T) {
	for _, ns := range []store.Namespace{{"users", "小明"}, {"a/b", "c"}, {`["a"]`}, {"[x"}, {"7"}} {
		if got := must(ParseNamespace(FormatNamespace(ns))); !slices.Equal(got, ns) {
			t.Errorf("%q came back as %q", ns, got)
		}
	}
}
