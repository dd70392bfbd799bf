package document

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strconv"
	"strings"
)

const (
	maxPartBytes = 64 << 20 // of the XML of a Word file, unpacked
	maxElements  = 2 << 20
	maxXMLDepth  = 200
)

var errTooLarge = errors.New("unpacks to more than the limit of 64 MiB or 2 million elements of XML; split it")

func docxBlocks(_ context.Context, data []byte, _ OCR) ([]block, error) {
	if bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")) {
		return nil, errors.New("encrypted, or in Word's old format; save it as .docx without a password")
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, fmt.Errorf("damaged, or not a Word file: %w", err)
	}
	p := wordPackage{archive: archive}
	main := "word/document.xml"
	for _, link := range p.part("_rels/.rels").all("Relationship") {
		if strings.HasSuffix(link.attr("Type"), "/officeDocument") {
			main = strings.TrimPrefix(link.attr("Target"), "/")
		}
	}
	beside := func(name string) *element { return p.part(path.Join(path.Dir(main), name)) }
	body := p.part(main).child("body")
	r := newWordReader(beside("styles.xml"), beside("numbering.xml"), beside("footnotes.xml"), beside("endnotes.xml"))
	title := p.part("docProps/core.xml").child("title")
	switch {
	case p.err != nil:
		return nil, p.err
	case body == nil:
		return nil, errors.New("not a Word file: it has no document body")
	}
	r.read(body)
	switch {
	case len(r.blocks) == 0 && (body.find("drawing") != nil || body.find("pict") != nil):
		return nil, errors.New("pictures and no text; if it is a scan, run OCR on it first")
	case r.err == nil && title != nil && !r.titled && string(title.text) != "Word Document": // the last is a template's
		return append([]block{{kind: heading, text: oneLine(string(title.text)), place: 1}}, r.blocks...), nil
	}
	return r.blocks, r.err
}

// A wordPackage reads the parts of a Word file, and keeps the first fault.
type wordPackage struct {
	archive *zip.Reader
	err     error
}

// part returns nil for a part that is not there.
func (p *wordPackage) part(name string) *element {
	file, err := p.archive.Open(name)
	if errors.Is(err, fs.ErrNotExist) || p.err != nil {
		return nil
	}
	var root *element
	if err == nil {
		defer func() { _ = file.Close() }()
		root, err = parseXML(file)
	}
	if p.err = err; err != nil && !errors.Is(err, errTooLarge) {
		p.err = fmt.Errorf("damaged Word file: %s: %w", name, err)
	}
	return root
}

// An element is a node of XML, known by its local name. A nil element is empty.
type element struct {
	name     string
	text     []byte
	attrs    []xml.Attr
	children []*element
}

func parseXML(file fs.File) (*element, error) {
	if info, err := file.Stat(); err == nil && uint64(info.Size()) > maxPartBytes { // the archive refuses to give more than it declares
		return nil, errTooLarge
	}
	d := xml.NewDecoder(file)
	open := []*element{{}}
	for count := 0; ; {
		token, err := d.Token()
		if errors.Is(err, io.EOF) && len(open[0].children) > 0 {
			return open[0].children[0], nil
		} else if err != nil {
			return nil, err
		}
		parent := open[len(open)-1]
		switch token := token.(type) {
		case xml.StartElement:
			if count++; count > maxElements || len(open) > maxXMLDepth {
				return nil, errTooLarge
			}
			e := &element{name: token.Name.Local, attrs: token.Attr}
			parent.children, open = append(parent.children, e), append(open, e)
		case xml.EndElement:
			open = open[:len(open)-1]
		case xml.CharData:
			if len(parent.children) == 0 {
				parent.text = append(parent.text, token...)
			}
		}
	}
}

func (e *element) all(name string) []*element {
	var found []*element
	for _, child := range cmp.Or(e, &element{}).children {
		if child.name == name {
			found = append(found, child)
		}
	}
	return found
}

func (e *element) child(name string) *element { return cmp.Or(e.all(name)...) }

// find returns the first descendant of that name.
func (e *element) find(name string) *element {
	for _, child := range e.children {
		if child.name == name {
			return child
		} else if found := child.find(name); found != nil {
			return found
		}
	}
	return nil
}

func (e *element) attr(name string) string {
	for _, a := range cmp.Or(e, &element{}).attrs {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// setting returns the val of a child, which is how Word stores properties.
func (e *element) setting(name string) string { return e.child(name).attr("val") }

func (e *element) number(name string, fallback int) int {
	if n, err := strconv.Atoi(e.setting(name)); err == nil {
		return n
	}
	return fallback
}
