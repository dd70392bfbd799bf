package document

import (
	"context"
	"fmt"

	"github.com/graphrun/graphrun/internal/search/document/pdf"
	"github.com/graphrun/graphrun/internal/text/media"
)

// pdfBlocks starts a chunk on each page, so that a citation names the right one.
func pdfBlocks(ctx context.Context, data []byte, ocr OCR) ([]block, error) {
	var readPage pdf.OCR
	if ocr != nil {
		readPage = func(page int, picture []byte) (string, error) {
			text, err := ocr(ctx, media.PNG, picture)
			if err != nil {
				return "", OCRError{fmt.Errorf("page %d: %w", page, err)}
			}
			return text, nil
		}
	}
	paragraphs, err := pdf.Read(ctx, data, readPage)
	var blocks []block
	for _, p := range paragraphs {
		for _, b := range paragraphBlocks(p) {
			b.place, b.verbatim, b.rowPlaces = p.Page, false, nil
			b.newPage = len(blocks) > 0 && blocks[len(blocks)-1].place != p.Page
			blocks = append(blocks, b)
		}
	}
	return blocks, err
}

func paragraphBlocks(p pdf.Paragraph) []block {
	switch {
	case p.Table != nil:
		rows := make([]row, len(p.Table))
		for i, cells := range p.Table {
			rows[i].cells = cells
		}
		return writeTable(rows, p.HasHeader)
	case p.Markdown != "":
		if blocks, err := markdownBlocks(p.Markdown); err == nil {
			return blocks
		}
		return paragraphs(p.Markdown)
	case p.Level > 0:
		return []block{{kind: heading, text: p.Text, level: p.Level}}
	}
	return []block{{kind: list, text: p.Text}}
}
