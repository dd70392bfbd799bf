package document

import (
	"context"

	"github.com/graphrun/graphrun/internal/search/document/pdf"
)

// pdfBlocks starts a chunk on each page, so that a citation names the right one.
func pdfBlocks(_ context.Context, data []byte, _ OCR) ([]block, error) {
	paragraphs, err := pdf.Read(data)
	blocks := make([]block, len(paragraphs))
	for i, p := range paragraphs {
		blocks[i] = block{kind: list, text: p.Text, place: p.Page, level: p.Level, newPage: i > 0 && p.Page != paragraphs[i-1].Page}
		if p.Level > 0 {
			blocks[i].kind = heading
		}
	}
	return blocks, err
}
