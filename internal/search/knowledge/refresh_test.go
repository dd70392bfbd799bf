package knowledge

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/graphrun/graphrun/internal/search/index"
	"github.com/graphrun/graphrun/internal/search/searchapi"
)

var pets = map[string]string{"cat.md": "a cat purrs", "dog.md": "a dog barks", "owl.md": "an owl hoots"}

func manyRecords(n int) map[string]string {
	var lines strings.Builder
	for i := range n {
		fmt.Fprintf(&lines, `{"id": "r%d", "text": "common record%d"}`+"\n", i, i)
	}
	return map[string]string{"records.jsonl": lines.String()}
}

// indexed runs Index as a new process would.
func indexed(t *testing.T, config Config) Report {
	t.Helper()
	base := open(t, config)
	report, err := base.Index(t.Context(), nil)
	must(t, errors.Join(err, base.Close()))
	return report
}

// settle waits until the documents are old enough to have stamps.
func settle(t testing.TB, config Config) {
	for {
		files, err := listFiles(config)
		if must(t, err); files.sum != "" {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func indexFiles(t *testing.T, config Config, pattern string) []string {
	names, err := filepath.Glob(filepath.Join(config.IndexDir, pattern))
	must(t, err)
	return names
}

func expect(t *testing.T, base *Base, query, want string) {
	t.Helper()
	if got := sources(t, base, query); got != want {
		t.Errorf("%q found %q, want %q", query, got, want)
	}
}

func TestSearchNoticesAddedChangedAndDeletedFiles(t *testing.T) {
	for _, onDisk := range []bool{true, false} {
		config := library(t, pets)
		if !onDisk {
			config.IndexDir = ""
		}
		base := open(t, config)
		expect(t, base, "barks", "dog.md")
		write(t, config, "bee.md", "a bee hums")
		write(t, config, "cat.md", "a cat meows")
		must(t, os.Remove(filepath.Join(config.Dir, "dog.md")))
		for query, want := range map[string]string{"hums": "bee.md", "meows": "cat.md", "purrs": "", "barks": "", "hoots": "owl.md"} {
			expect(t, base, query, want)
		}
	}
}

func TestSearchNoticesAnEditThatKeepsSizeAndTime(t *testing.T) {
	for _, settled := range []bool{false, runtime.GOOS != "windows"} {
		config := library(t, pets)
		if settled {
			settle(t, config)
		}
		indexed(t, config)
		path := filepath.Join(config.Dir, "cat.md")
		before, err := os.Stat(path)
		must(t, err)
		write(t, config, "cat.md", "a cat meows")
		must(t, os.Chtimes(path, before.ModTime(), before.ModTime()))
		expect(t, open(t, config), "meows", "cat.md")
	}
}

func TestTouchingAFileKeepsTheIndex(t *testing.T) {
	config := library(t, pets)
	first, second := open(t, config), open(t, config)
	expect(t, first, "purrs", "cat.md")
	write(t, config, "cat.md", pets["cat.md"])
	settle(t, config)
	expect(t, second, "purrs", "cat.md")
	if first.current.Keywords.ID != second.current.Keywords.ID || second.current.manifest.sum == "" {
		t.Error("the index was built again, or the new stamps were not saved")
	}
}

func TestIndexEmbedsOnlyWhatChanged(t *testing.T) {
	config := library(t, pets)
	config.Embedder = newWordModel()
	for _, step := range []struct {
		name string
		do   func()
		want Report
	}{
		{"first", func() {}, Report{Files: 3, Chunks: 3, Added: 3, Embedded: 3}},
		{"again", func() {}, Report{Files: 3, Chunks: 3}},
		{"edit", func() { write(t, config, "cat.md", "a cat meows") }, Report{Files: 3, Chunks: 3, Changed: 1, Embedded: 1}},
		{"rename", func() {
			must(t, os.Rename(filepath.Join(config.Dir, "owl.md"), filepath.Join(config.Dir, "bird.md")))
		}, Report{Files: 3, Chunks: 3, Added: 1, Removed: 1}},
		{"other model", func() { config.Embedder = &wordModel{name: "test/other", dimensions: 256} }, Report{Files: 3, Chunks: 3, Embedded: 3}},
		{"other size", func() { config.ChunkSize = 500 }, Report{Files: 3, Chunks: 3, Added: 3}},
	} {
		step.do()
		step.want.Problems, step.want.Skipped = []string{}, map[string]int{}
		if diff := cmp.Diff(step.want, indexed(t, config)); diff != "" {
			t.Errorf("%s: %s", step.name, diff)
		}
	}
	for _, name := range indexFiles(t, config, "*") {
		if info, err := os.Stat(name); err != nil || runtime.GOOS != "windows" && info.Mode() != fs.FileMode(0o600) {
			t.Errorf("%s is open to others (%v)", name, err)
		}
	}
}

func TestAnInterruptedIndexResumes(t *testing.T) {
	config := library(t, manyRecords(100))
	model := newWordModel()
	config.Embedder, model.failAfter = model, 2*embedBatch
	if _, err := open(t, config).Index(t.Context(), nil); !errors.Is(err, errOffline) {
		t.Fatal(err)
	}
	log := indexFiles(t, config, "*.embedded")[0]
	must(t, os.Truncate(log, int64(2*embedBatch*index.RecordSize(model.dimensions)-5))) // as a kill may leave it

	model.failAfter = 0
	var last [2]int
	base := open(t, config)
	report, err := base.Index(t.Context(), func(done, total int) { last = [2]int{done, total} })
	must(t, err)
	if left := 100 - 2*embedBatch + 1; report.Embedded != left || last != [2]int{left, left} {
		t.Errorf("embedded %d with progress %v, want %d", report.Embedded, last, left)
	}
	inMemory := config
	inMemory.IndexDir = ""
	unbroken := open(t, inMemory)
	for i := range 100 {
		query := searchapi.Query{Text: fmt.Sprint("record", i)}
		if diff := cmp.Diff(search(t, unbroken, query), search(t, base, query)); diff != "" {
			t.Error(diff)
		}
	}
	if len(indexFiles(t, config, "*.embedded")) > 0 {
		t.Error("the journal is left over")
	}
}

func TestAnotherModelUnderTheSameNameMeansNewVectors(t *testing.T) {
	for _, edit := range []bool{false, true} {
		config := library(t, pets)
		model := newWordModel()
		config.Embedder = model
		indexed(t, config)
		if model.dimensions = 128; edit {
			write(t, config, "bee.md", "a bee hums")
		}
		expect(t, open(t, config), "猫", "cat.md")
	}
}

func TestDamageNeverChangesAnAnswer(t *testing.T) {
	config := library(t, pets)
	config.Embedder = &wordModel{name: "test/words", dimensions: 8}
	settle(t, config)
	answer := func() any {
		base := New(config)
		defer func() { must(t, base.Close()) }()
		return search(t, base, searchapi.Query{Text: "cat barks"})
	}
	want := answer()
	for _, pattern := range []string{"*.files", "*.index", "*.vectors"} {
		name := indexFiles(t, config, pattern)[0]
		for at := 0; ; at += 7 {
			data, err := os.ReadFile(name)
			if must(t, err); at >= len(data) {
				break
			}
			if data[at] ^= 0x41; at%4 == 0 {
				data = data[:at]
			}
			must(t, os.WriteFile(name, data, 0o600))
			if diff := cmp.Diff(want, answer()); diff != "" {
				t.Fatalf("%s at %d: %s", pattern, at, diff)
			}
		}
	}
}

func TestDamageCostsOnlyTheVectorsThatItHits(t *testing.T) {
	config := library(t, manyRecords(200))
	config.Embedder = newWordModel()
	indexed(t, config)
	for _, name := range append(indexFiles(t, config, "*.index"), indexFiles(t, config, "*.vectors")...) {
		data, err := os.ReadFile(name)
		must(t, err)
		data[2000]++
		must(t, os.WriteFile(name, data, 0o600))
	}
	if report := indexed(t, config); report.Added != 1 || report.Embedded != 64 {
		t.Errorf("%+v, want one block embedded again", report)
	}
}

func TestManyRefreshAtOnceAndEmbedOnce(t *testing.T) {
	config := library(t, manyRecords(100))
	model := newWordModel()
	config.Embedder = model
	var group sync.WaitGroup
	for range 4 {
		base := open(t, config)
		for _, text := range []string{"record7", "record7?", "record7!"} {
			group.Go(func() {
				if hits, err := base.Retrieve(t.Context(), searchapi.Query{Text: text}); err != nil || hits[0].ID != "r7" {
					t.Error(hits, err)
				}
			})
		}
	}
	group.Wait()
	if model.texts != 100+12 {
		t.Errorf("embedded %d texts, want 100 chunks and 12 queries", model.texts)
	}
}

func TestWaitingForAnotherProcessEndsWithTheContext(t *testing.T) {
	config := library(t, pets)
	unlock, err := diskFolder(config.IndexDir).lock(t.Context(), namesOf(New(config).config).lock)
	must(t, err)
	defer unlock()
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := open(t, config).Retrieve(ctx, searchapi.Query{Text: "cat"}); !errors.Is(err, context.DeadlineExceeded) {
		t.Error(err)
	}
}

func TestAnUnwritableFolderFallsBackToMemory(t *testing.T) {
	config := library(t, pets)
	var notices []string
	config.Notify = func(notice string) { notices = append(notices, notice) }
	config.IndexDir, config.Embedder = filepath.Join(config.Dir, "cat.md", "index"), newWordModel()
	base := open(t, config)
	expect(t, base, "猫", "cat.md")
	write(t, config, "bee.md", "a bee hums")
	expect(t, base, "hums", "bee.md")
	if len(notices) != 1 || !strings.Contains(notices[0], "keeping it in memory") {
		t.Errorf("notices: %q", notices)
	}
}

func TestBadDocumentsAreNamedAndTheRestIndexed(t *testing.T) {
	config := library(t, map[string]string{"bad.jsonl": strings.Repeat("{\n", 30)})
	var notices []string
	config.Notify = func(notice string) { notices = append(notices, notice) }
	base := open(t, config)
	if _, err := base.Retrieve(t.Context(), searchapi.Query{Text: "cat"}); !strings.Contains(fmt.Sprint(err), "no document could be read: bad.jsonl") {
		t.Error(err)
	}
	write(t, config, "cat.md", pets["cat.md"])
	expect(t, base, "purrs", "cat.md")
	if problems := indexed(t, config).Problems; len(problems) == 0 || len(problems) > maxProblems+1 || !cmp.Equal(problems, notices) {
		t.Errorf("problems %q, notices %q", problems, notices)
	}
}

func TestAPatternThatMatchesNothingIsAnError(t *testing.T) {
	config := library(t, pets)
	config.Files = paths("cat.md", "manuals/*.pdf")
	_, err := open(t, config).Retrieve(t.Context(), searchapi.Query{Text: "cat"})
	if got := fmt.Sprint(err); !strings.Contains(got, `knowledge "faq"`) || !strings.Contains(got, "manuals/*.pdf") {
		t.Error(err)
	}
}
