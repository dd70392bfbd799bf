package modeltest

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/graphrun/graphrun/internal/text/media"
)

// A File is a picture or PDF in a Message.
type File struct {
	MediaType string
	Data      []byte
}

// String returns what stands for the file in a Message's Content and a Request's Body.
func (f File) String() string { return fmt.Sprintf("[%s %d bytes]", f.MediaType, len(f.Data)) }

// A partReader reads a part of a message that is not text. It returns the
// part's file, and the JSON string that holds it.
type partReader func(part gjson.Result) (File, gjson.Result, error)

// addContent adds content, which is either text or a list of parts, to m.
func (r *Request) addContent(m *Message, content gjson.Result, textType string, read partReader) error {
	for _, part := range content.Array() {
		if part.Type == gjson.String || part.Get("type").Str == textType {
			m.Content += part.Str + part.Get("text").Str
		} else if err := r.addFile(m, part, read); err != nil {
			return err
		}
	}
	return nil
}

func (r *Request) addFile(m *Message, part gjson.Result, read partReader) error {
	file, encoded, err := read(part)
	if err != nil {
		return err
	}
	m.Content, m.Files = m.Content+file.String(), append(m.Files, file)
	r.Body = bytes.Replace(r.Body, []byte(encoded.Raw), []byte(`"`+file.String()+`"`), 1)
	return nil
}

func unknownPart(part gjson.Result) (File, gjson.Result, error) {
	return File{}, part, fmt.Errorf("invalid content part type: %s", part.Get("type").Str)
}

func isPDF(mediaType string) bool { return mediaType == media.PDF }

// decodeFile checks a file against its declared type, unless that is empty.
func decodeFile(declared, encoded string, allowed func(mediaType string) bool) (File, error) {
	data, err := base64.StdEncoding.DecodeString(encoded)
	file := File{http.DetectContentType(data), data}
	switch {
	case err != nil:
		return file, errors.New("the file is not valid base64")
	case declared != "" && declared != file.MediaType:
		return file, fmt.Errorf("the file was declared as %s, but is %s", declared, file.MediaType)
	case !allowed(file.MediaType):
		return file, fmt.Errorf("this part does not support a file of type %s", file.MediaType)
	}
	return file, nil
}

func readDataURL(url gjson.Result, allowed func(mediaType string) bool) (File, gjson.Result, error) {
	header, encoded, _ := strings.Cut(url.Str, ";base64,")
	declared, isData := strings.CutPrefix(header, "data:")
	if !isData || declared == "" {
		return File{}, url, errors.New("expected the file as a base64 data URL with a media type")
	}
	file, err := decodeFile(declared, encoded, allowed)
	return file, url, err
}

// readNamedPDF reads an object that has OpenAI's filename and file_data.
func readNamedPDF(object gjson.Result) (File, gjson.Result, error) {
	if !strings.HasSuffix(object.Get("filename").Str, ".pdf") {
		return File{}, object, errors.New("expected a filename that ends in .pdf")
	}
	return readDataURL(object.Get("file_data"), isPDF)
}
