package web

import (
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestItemsAreCountedOutsideStrings(t *testing.T) {
	for text, want := range map[string]int64{
		``: 0, `1`: 0, `[ ]`: 0, `{ }`: 0, `[[], {}]`: 2, `["a,b", "[{"]`: 2, `["\",\\", 1]`: 2, `{"a": {"b": [1, 2]}, "c": ""}`: 5, `["unended \`: 1,
	} {
		if got := CountItems([]byte(text)); got != want {
			t.Errorf("%s has %d, not %d", text, want, got)
		}
	}
}

func TestAListIsSentAsItIsMade(t *testing.T) {
	w := httptest.NewRecorder()
	err := WriteList(&Request{Writer: w}, `{"sent":`, make([]int, 3), "}", func(int) (any, error) { return w.Body.Len(), nil })
	if got, want := strings.ReplaceAll(w.Body.String(), "\n", ""), `{"sent":[0,11,15]}`; err != nil || got != want {
		t.Errorf("got %s and %v, want %s", got, err, want)
	}
}

func TestAListThatFailsDoesNotSeemComplete(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r := &Request{Request: request, Writer: w, Log: slog.New(slog.DiscardHandler)}
		_ = WriteList(r, "", []error{nil, errors.New("damaged")}, "", func(err error) (any, error) { return strings.Repeat("x", 10_000), err })
	}))
	defer server.Close()
	response, err := http.Get(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if _, err := io.ReadAll(response.Body); err == nil {
		t.Error("the response ended without an error")
	}
}
