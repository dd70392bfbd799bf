package knowledge

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/graphrun/graphrun/internal/search/searchapi"
	"github.com/graphrun/graphrun/internal/storage/postgres"
	"github.com/graphrun/graphrun/internal/testkit/pgtest"
)

// sign returns a picture in which signModel reads "sign" and the number.
func sign(t *testing.T, number int) string {
	var data strings.Builder
	must(t, png.Encode(&data, image.NewGray(image.Rect(0, 0, number, 1))))
	return data.String()
}

type signModel struct {
	calls   int
	refuses func(number int) bool
}

func (m *signModel) read(_ context.Context, _ string, picture []byte) (string, error) {
	size, err := png.DecodeConfig(bytes.NewReader(picture))
	if m.refuses != nil && m.refuses(size.Width) {
		return "", errOffline
	}
	m.calls++
	return fmt.Sprint("sign", size.Width), err
}

func (m *signModel) addTo(config Config) Config {
	config.OCR, config.OCRName = m.read, "test/signs"
	return config
}

// onBothStores gives a test a function that starts a new process.
func onBothStores(t *testing.T, test func(t *testing.T, start func(Config) *searcher)) {
	t.Run("files", func(t *testing.T) { test(t, func(c Config) *searcher { return &open(t, c).searcher }) })
	t.Run("postgres", func(t *testing.T) {
		db := postgres.Open(pgtest.URL(t))
		t.Cleanup(func() { must(t, db.Close()) })
		test(t, func(c Config) *searcher { return &NewShared(c, db).searcher })
	})
}

func indexWith(t *testing.T, s *searcher) Report {
	t.Helper()
	report, err := s.Index(t.Context(), nil)
	must(t, err)
	return report
}

func finds(t *testing.T, s *searcher, text string) bool {
	t.Helper()
	hits, err := s.Retrieve(t.Context(), searchapi.Query{Text: text, MinScore: 0.4})
	must(t, err)
	return len(hits) > 0 && strings.EqualFold(hits[0].Text, text)
}

func TestFilesThatArePassedOverAreCounted(t *testing.T) {
	onBothStores(t, func(t *testing.T, start func(Config) *searcher) {
		config := library(t, map[string]string{"a.md": "Tea", "a.png": "", "b.PNG": "", "key.json": "{}", "LICENSE": ""})
		var notices []string
		config.Notify = func(notice string) { notices = append(notices, notice) }
		finds(t, start(config), "tea")
		write(t, config, "b.md", "Coffee")
		finds(t, start(config), "tea")
		if len(notices) != 1 || !strings.Contains(notices[0], "2 .png, 1 with no extension, 1 .json; to read pictures") {
			t.Errorf("notices: %q", notices)
		}
		if got := indexWith(t, start(config)); !maps.Equal(got.Skipped, map[string]int{".png": 2, ".json": 1, "": 1}) || len(got.Problems) > 0 {
			t.Errorf("report: %+v", got)
		}
	})
}

func TestAPictureIsReadOnce(t *testing.T) {
	onBothStores(t, func(t *testing.T, start func(Config) *searcher) {
		config := library(t, map[string]string{"a.md": "Tea", "a.png": sign(t, 1), "b.png": sign(t, 2), "copy.png": sign(t, 2)})
		config.Owner, config.Files, config.Embedder = "flow/faq", paths(".", "a.png"), newWordModel()
		if got := indexWith(t, start(config)); len(got.Problems) != 1 || !strings.Contains(got.Problems[0], "`ocr`") {
			t.Errorf("without a model: %+v", got)
		}
		model := &signModel{}
		config = model.addTo(config)
		if got := indexWith(t, start(config)); got.Pictures != 2 || got.Embedded != 2 || len(got.Problems) > 0 {
			t.Errorf("with a model: %+v", got)
		}
		must(t, os.Rename(filepath.Join(config.Dir, "a.png"), filepath.Join(config.Dir, "moved.png")))
		config.Files, config.Embedder = paths("*"), nil
		indexWith(t, start(config))
		config.ChunkSize = 50
		if !finds(t, start(config), "sign1") || model.calls != 2 {
			t.Errorf("%d calls after the files and the chunks have changed", model.calls)
		}

		must(t, os.Remove(filepath.Join(config.Dir, "moved.png")))
		indexWith(t, start(config))
		for _, name := range indexFiles(t, config, "*") {
			if data, _ := os.ReadFile(name); strings.Contains(strings.ToLower(string(data)), "sign1") {
				t.Errorf("%s holds the text of a deleted picture", name)
			}
		}
		write(t, config, "back.png", sign(t, 1))
		if got := indexWith(t, start(config)); got.Pictures != 0 || !finds(t, start(config), "sign1") {
			t.Errorf("a picture that came back was read again: %+v", got)
		}
		config.OCRName = "test/other"
		if got := indexWith(t, start(config)); got.Pictures != 2 {
			t.Errorf("with another model: %+v", got)
		}
	})
}

func TestAFailedPictureIsTriedAgain(t *testing.T) {
	onBothStores(t, func(t *testing.T, start func(Config) *searcher) {
		files := map[string]string{}
		for i := 1; i <= 8; i++ {
			files[fmt.Sprint(i, ".png")] = sign(t, i)
		}
		model := &signModel{refuses: func(number int) bool { return number > 2 }}
		config := model.addTo(library(t, files))
		if _, err := start(config).Index(t.Context(), nil); !errors.Is(err, errOffline) {
			t.Fatalf("with the model gone: %v", err)
		}
		model.refuses = func(number int) bool { return number > 2 && number%2 == 0 }
		for range 2 {
			if got := indexWith(t, start(config)); len(got.Problems) != 3 || got.Chunks != 5 {
				t.Fatalf("with three pictures refused: %+v", got)
			}
		}
		server := start(config)
		finds(t, server, "sign4")
		model.refuses = nil
		if finds(t, server, "sign4") {
			t.Error("every search tries again")
		}
		server.nextListing = time.Time{}
		if !finds(t, server, "sign4") || model.calls != 8 || len(indexWith(t, start(config)).Problems) > 0 {
			t.Errorf("%d calls once the model is back", model.calls)
		}
	})
}
