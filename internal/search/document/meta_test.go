package document

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/engine/value"
)

func TestMetaIsReadAsItIsWritten(t *testing.T) {
	const want = `{"day":"2026-01-31","n":2,"on":true,"owner":{"id":1.5},"product":"entry","tags":["a",7],"version":"1.10"}`
	large := strings.Repeat("x", maxMeta)
	for name, content := range map[string]string{
		"yaml.md":    "---\nn: 2\nversion: 1.10\non: True\nday: 2026-01-31\ntags: [a, 7]\nowner: {id: 1.5}\nproduct: file\nraw: " + large + "\n---\n# A\none\n# B\ntwo",
		"aliases.md": "---\nn: &n 2\nversion: '1.10'\non: true\nday: 2026-01-31\ntags: [a, 7]\nowner: {id: 1.5}\nloop: &l [*n, *l, *l]\n---\none",
		"toml.md":    "+++\nn = 2\nversion = 1.10\non = true\nday = 2026-01-31\ntags = ['a', 7]\nowner = {id = 1.5}\n+++\none",
		"a.jsonl":    `{"id": "a", "Title": "A", "text": "one", "n": 2, "version": 1.10, "on": true, "day": "2026-01-31", "tags": ["a", 7], "owner": {"id": 1.5}, "raw": "` + large + `"}`,
	} {
		file := writeFile(t, name, content)
		file.Meta = map[string]any{"product": "entry"}
		chunks, faults := collect(file, 1000, 0)
		if len(chunks) == 0 || faults != nil {
			t.Errorf("%s: %v, %q", name, chunks, faults)
		}
		for _, c := range chunks {
			if got := value.JSON(c.Meta); got != want {
				t.Errorf("%s: %.200s", name, got)
			}
		}
	}
}

func TestAJSONLineDoesNotInheritMeta(t *testing.T) {
	chunks, _ := collect(writeFile(t, "a.jsonl", `{"text": "a", "tenant": "acme"}`+"\n"+`{"text": "b"}`), 1000, 0)
	if len(chunks) != 2 || chunks[0].Meta["tenant"] != "acme" || chunks[1].Meta != nil {
		t.Errorf("got %v", chunks)
	}
}

func TestALinkCannotClaimAFile(t *testing.T) {
	dir := folder(t, "acme/a.md", "globex/secret.md")
	for link, target := range map[string]string{"acme/link.md": "../globex/secret.md", "acme/all": "../globex", "alias": "globex"} {
		if err := os.Symlink(target, filepath.Join(dir, link)); err != nil {
			t.Skip("no symbolic links:", err)
		}
	}
	for _, order := range [][]string{{"acme", "alias", "globex"}, {"globex", "alias", "acme"}} {
		patterns := paths(order...)
		for i, name := range order {
			patterns[i].Meta = map[string]any{"tenant": name, name: true}
		}
		files, err := Find(dir, patterns)
		if err != nil || sources(files) != "acme/a.md globex/secret.md" || value.JSON(files[1].Meta) != `{"globex":true,"tenant":"globex"}` {
			t.Errorf("%q: got %+v and %v", order, files, err)
		}
	}
}

func TestATableOfQuestionsGivesASectionForEach(t *testing.T) {
	const faq = "Topic;Question;Answer\nMoney;Can I pay by card?;Yes.\n;Do you deliver?;No.\nMoney;;Prices include tax.\n;Why?;\n"
	checkReadings(t, "faq.csv", []reading{{name: "rows", content: faq, want: []string{
		"#L2 [Can I pay by card?] Yes.\n\nTopic: Money", "#L3 [Do you deliver?] No.", "#L4 [] Prices include tax.\n\nTopic: Money", "#L5 [Why?] Why?",
	}}})
	if text, err := Text(t.Context(), writeFile(t, "faq.csv", faq), nil); err != nil || !strings.HasPrefix(text, "| Topic |") {
		t.Errorf("as a whole text: %q, %v", text, err)
	}
}
