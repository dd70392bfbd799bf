package tokens

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestEvaluationCountIsNearTheTruth(t *testing.T) {
	data := os.Getenv("GRAPHRUN_TEST_DATA")
	if data == "" {
		t.Skip("GRAPHRUN_TEST_DATA is not set")
	}
	files, err := filepath.Glob(filepath.Join(data, "retrieval", "*", "*.jsonl"))
	if err != nil || len(files) == 0 {
		t.Fatalf("no corpora under %s: %v", data, err)
	}
	exact := exactCounter(t)
	for _, file := range files {
		var estimated, actual int
		var errors []float64
		for _, text := range readTexts(t, file) {
			got, want := Count(text), exact(text)
			estimated, actual = estimated+got, actual+want
			errors = append(errors, math.Abs(relativeError(got, want)))
		}
		slices.Sort(errors)
		name, total := filepath.Base(filepath.Dir(file))+"/"+filepath.Base(file), relativeError(estimated, actual)
		t.Logf("%-28s %5d texts, total %+5.1f%%, per text: median %4.1f%%, 95th percentile %4.1f%%",
			name, len(errors), 100*total, 100*errors[len(errors)/2], 100*errors[len(errors)*95/100])
		bound := 0.1
		if strings.HasPrefix(name, "xquad-de") { // the prices were fitted on English and Chinese
			bound = 0.15
		}
		if math.Abs(total) > bound {
			t.Errorf("%s: estimated %d tokens, but there are %d", name, estimated, actual)
		}
	}
}

func readTexts(t *testing.T, path string) []string {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	var texts []string
	for decoder := json.NewDecoder(file); decoder.More(); {
		var line struct{ Text string }
		if err := decoder.Decode(&line); err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		if line.Text != "" {
			texts = append(texts, line.Text)
		}
	}
	return texts
}
