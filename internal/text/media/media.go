// Package media tells what kind of file some bytes are, and holds the limits on files in flows.
package media

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"image"
	_ "image/gif" // the formats that every provider takes
	_ "image/jpeg"
	_ "image/png"
	"mime"
	"net/http"
	"path"
	"slices"
	"strings"

	_ "golang.org/x/image/webp" // likewise

	"github.com/graphrun/graphrun/engine/value"
)

const (
	// MaxSize is the most bytes in a file that a flow holds or a model is shown.
	MaxSize = 32 << 20
	// MaxPixels is the most pixels in a picture.
	MaxPixels = 64_000_000
)

// The media types that code tests for.
const (
	PDF     = "application/pdf"
	PNG     = "image/png"
	Unknown = "application/octet-stream"
)

type kind struct{ extension, mediaType string }

// kinds is fixed, since the system's table differs between machines. A media type's usual extension comes first.
var kinds = []kind{
	{".png", PNG}, {".jpg", "image/jpeg"}, {".jpeg", "image/jpeg"}, {".gif", "image/gif"}, {".webp", "image/webp"},
	{".pdf", PDF},
	{".docx", "application/vnd.openxmlformats-officedocument.wordprocessingml.document"},
	{".xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"},
	{".pptx", "application/vnd.openxmlformats-officedocument.presentationml.presentation"},
	{".txt", "text/plain"}, {".md", "text/markdown"}, {".markdown", "text/markdown"},
	{".html", "text/html"}, {".htm", "text/html"}, {".xhtml", "application/xhtml+xml"},
	{".csv", "text/csv"}, {".tsv", "text/tab-separated-values"},
	{".json", "application/json"}, {".jsonl", "application/jsonl"}, {".ndjson", "application/jsonl"},
	{".yaml", "application/yaml"}, {".yml", "application/yaml"},
	{".tif", "image/tiff"}, {".tiff", "image/tiff"}, {".bmp", "image/bmp"}, {".heic", "image/heic"},
}

// IsPicture reports whether a media type is that of a picture that models take.
func IsPicture(mediaType string) bool {
	return slices.Contains([]string{PNG, "image/jpeg", "image/gif", "image/webp"}, mediaType)
}

// ByName returns the media type that a name's extension stands for, or "".
func ByName(name string) string {
	extension := strings.ToLower(path.Ext(name))
	if i := slices.IndexFunc(kinds, func(k kind) bool { return k.extension == extension }); i >= 0 {
		return kinds[i].mediaType
	}
	return ""
}

// Extension returns the usual extension of a media type, with its dot, or "".
func Extension(mediaType string) string {
	if i := slices.IndexFunc(kinds, func(k kind) bool { return k.mediaType == mediaType }); i >= 0 {
		return kinds[i].extension
	}
	return ""
}

// Describe checks data against the limits, and returns the File that names it.
// name and declared, the media type that its sender gave, may be empty.
func Describe(name, declared string, data []byte) (value.File, error) {
	sum := sha256.Sum256(data)
	f := value.File{MediaType: typeOf(name, declared, data), Size: len(data), ID: hex.EncodeToString(sum[:])}
	f.Name = cmp.Or(strings.ToValidUTF8(name, "\uFFFD"), "file"+Extension(f.MediaType))
	switch {
	case len(data) == 0:
		return f, fmt.Errorf("%s is empty", f.Name)
	case len(data) > MaxSize:
		return f, fmt.Errorf("%s is larger than the limit of %d MiB for a file", f.Name, MaxSize>>20)
	case !IsPicture(f.MediaType):
		return f, nil
	}
	picture, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return f, fmt.Errorf("%s is damaged, or is not a picture: %w", f.Name, err)
	}
	if int64(picture.Width)*int64(picture.Height) > MaxPixels {
		return f, fmt.Errorf("%s has %d × %d pixels, which is more than the limit of %d million", f.Name, picture.Width, picture.Height, MaxPixels/1_000_000)
	}
	return f, nil
}

// typeOf believes the bytes of a picture or PDF, since providers refuse one
// under the wrong type. Other formats look alike, so their names decide.
func typeOf(name, declared string, data []byte) string {
	sniffed, _, _ := mime.ParseMediaType(http.DetectContentType(data))
	if IsPicture(sniffed) || sniffed == PDF {
		return sniffed
	}
	if declared, _, _ = mime.ParseMediaType(declared); declared == Unknown {
		declared = ""
	}
	return cmp.Or(ByName(name), declared, sniffed)
}
