package document

import (
	"context"
	"errors"

	"github.com/graphrun/graphrun/internal/text/media"
)

// pictureBlocks takes a picture for a document of one page.
func pictureBlocks(ctx context.Context, data []byte, ocr OCR) ([]block, error) {
	if ocr == nil {
		return nil, errors.New("a picture, so it was not read; name a model that can read it with `ocr`")
	}
	picture, err := media.Describe("the file", media.PNG, data)
	if err != nil {
		return nil, err
	}
	text, err := ocr(ctx, picture.MediaType, data)
	if err != nil {
		return nil, OCRError{err}
	}
	blocks, err := markdownBlocks(text)
	for i := range blocks {
		blocks[i].place, blocks[i].verbatim = 1, false
	}
	return blocks, err
}
