package document

import (
	"cmp"
	"context"
	"errors"
	"path"

	"github.com/graphrun/graphrun/internal/text/phrase"
)

func docxBlocks(ctx context.Context, data []byte, ocr OCR) ([]block, error) {
	file, err := openOffice(data, "Word", ".docx")
	if err != nil {
		return nil, err
	}
	main := cmp.Or(file.related("", "officeDocument"), "word/document.xml")
	beside := func(name string) *element { return file.part(path.Join(path.Dir(main), name)) }
	body := file.part(main).child("body")
	r := newWordReader(beside("styles.xml"), beside("numbering.xml"), beside("footnotes.xml"), beside("endnotes.xml"))
	title := file.xml("docProps/core.xml").child("title").content()
	switch {
	case file.err != nil:
		return nil, file.err
	case body == nil:
		return nil, errors.New("not a Word file: it has no document body")
	}
	r.read(body)
	switch {
	case len(r.blocks) == 0 && ocr != nil && len(body.pictures()) > 0:
		return file.readPictures(ctx, body.pictures(), 1, ocr)
	case len(r.blocks) == 0 && (body.find("drawing") != nil || body.find("pict") != nil):
		return nil, errors.New("pictures and no text; if it is a scan, name a model that can read it with `ocr`")
	case r.err == nil && !r.titled && title != "Word Document": // the last is a template's
		return append([]block{{kind: heading, text: phrase.OneLine(title), place: 1}}, r.blocks...), nil
	}
	return r.blocks, r.err
}
