package document

import (
	"context"
	"errors"
	"image"
	"image/jpeg"
	"reflect"
	"strings"
	"testing"
)

func TestPicture(t *testing.T) {
	var photo strings.Builder
	if err := jpeg.Encode(&photo, image.NewGray(image.Rect(0, 0, 8, 8)), nil); err != nil {
		t.Fatal(err)
	}
	f := inMemory("a.PNG", photo.String())
	echo := func(_ context.Context, mediaType string, _ []byte) (string, error) {
		return "\n\n# Sign\n\n" + mediaType, nil
	}
	var got []Chunk
	for chunk := range Chunks(t.Context(), f, Options{Size: 100, OCR: echo}) {
		got = append(got, chunk)
	}
	if want := (Chunk{ID: "a.PNG#page=1", Source: "a.PNG", Title: "Sign", Text: "image/jpeg"}); len(got) != 1 || !reflect.DeepEqual(got[0], want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if _, err := Text(t.Context(), f, nil); err == nil || !strings.Contains(err.Error(), "`ocr`") {
		t.Errorf("without a model: %v", err)
	}
	if _, err := Text(t.Context(), inMemory("a.png", "<html>"), echo); err == nil || !strings.Contains(err.Error(), "not a picture") {
		t.Errorf("a page named as a picture: %v", err)
	}
	_, err := Text(t.Context(), f, func(context.Context, string, []byte) (string, error) { return "", errors.New("offline") })
	if _, ok := errors.AsType[OCRError](err); !ok {
		t.Errorf("a failed model: %v", err)
	}
}
