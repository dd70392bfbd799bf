package document

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/graphrun/graphrun/internal/text/media"
)

const (
	maxPartBytes     = 64 << 20  // of one part of an Office file, unpacked
	maxUnpackedBytes = 512 << 20 // of all that is read of one, since many slides may name the same part
)

var errTooLarge = errors.New("unpacks to more than the limit of 64 MiB or 2 million elements of XML in a part, or 512 MiB in all; split it")

// An officeFile reads the parts of a Word, Excel or PowerPoint file, and keeps the first fault.
type officeFile struct {
	program  string
	parts    map[string]*zip.File // by name in lower case
	unpacked uint64
	err      error
}

func openOffice(data []byte, program, extension string) (*officeFile, error) {
	if bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")) {
		return nil, fmt.Errorf("encrypted, or in %s's old format; save it as %s without a password", program, extension)
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, fmt.Errorf("damaged, or not saved by %s as %s: %w", program, extension, err)
	}
	o := &officeFile{program: program, parts: map[string]*zip.File{}}
	for _, file := range archive.File {
		o.parts[strings.ToLower(strings.ReplaceAll(file.Name, `\`, "/"))] = file
	}
	return o, nil
}

// read passes a part to use, if it is there. The archive refuses to give more than a part declares.
func (o *officeFile) read(name string, limit uint64, use func(io.Reader) error) {
	part := o.parts[strings.ToLower(name)]
	if part == nil || o.err != nil {
		return
	}
	if o.unpacked += part.UncompressedSize64; part.UncompressedSize64 > limit || o.unpacked > maxUnpackedBytes {
		o.err = errTooLarge
		return
	}
	file, err := part.Open()
	if err == nil {
		err = errors.Join(use(file), file.Close())
	}
	if o.err = err; err != nil && !errors.Is(err, errTooLarge) {
		o.err = fmt.Errorf("damaged %s file: %s: %w", o.program, name, err)
	}
}

// xml returns nil for a part that is not there.
func (o *officeFile) xml(name string) (root *element) {
	o.read(name, maxPartBytes, func(file io.Reader) (err error) {
		root, err = parseXML(file)
		return err
	})
	return root
}

// relations returns what a part refers to, with each target set to a part's name or an address.
func (o *officeFile) relations(name string) []*element {
	folder, base := path.Split(name)
	relations := o.xml(folder + "_rels/" + base + ".rels").all("Relationship")
	for _, r := range relations {
		if r.target = r.attr("Target"); r.attr("TargetMode") == "External" {
			continue
		}
		if !path.IsAbs(r.target) {
			r.target = path.Join(folder, r.target)
		}
		r.target = strings.TrimPrefix(r.target, "/")
	}
	return relations
}

// related returns the first part of a kind that a part refers to. The file itself has the name "".
func (o *officeFile) related(name, kind string) string {
	for _, r := range o.relations(name) {
		if path.Base(r.attr("Type")) == kind {
			return r.target
		}
	}
	return ""
}

// targets returns what a part refers to, by id. Links within the file are left out.
func (o *officeFile) targets(name string) map[string]string {
	targets := map[string]string{}
	for _, r := range o.relations(name) {
		if path.Base(r.attr("Type")) != "hyperlink" || r.attr("TargetMode") == "External" {
			targets[r.attr("Id")] = r.target
		}
	}
	return targets
}

// part is like xml, and gives a target to each element that refers to something.
func (o *officeFile) part(name string) *element {
	root := o.xml(name)
	if root != nil && root.resolve(o.targets(name)) > maxPartBytes { // any number of links may share one long address
		o.err = errTooLarge
		return nil
	}
	return root
}

func (e *element) resolve(targets map[string]string) (size int) {
	for _, a := range e.attrs {
		if name := a.Name.Local; a.Name.Space != "" && (name == "id" || name == "embed" || name == "dm") {
			e.target = cmp.Or(targets[a.Value], e.target)
		}
	}
	for _, child := range e.children {
		size += child.resolve(targets)
	}
	return size + len(e.target)
}

// pictures returns the parts that an element shows and models take.
func (e *element) pictures() []string {
	if e == nil {
		return nil
	}
	var names []string
	if (e.name == "blip" || e.name == "imagedata") && media.IsPicture(media.ByName(e.target)) {
		names = append(names, e.target)
	}
	for _, child := range e.children {
		if child.name != "Fallback" {
			names = append(names, child.pictures()...)
		}
	}
	return names
}

// readPictures reads what stands in place of text, as in a scan that was pasted into a document.
func (o *officeFile) readPictures(ctx context.Context, names []string, place int, ocr OCR) ([]block, error) {
	var all []block
	for _, name := range names {
		var data []byte
		o.read(name, maxPartBytes, func(file io.Reader) (err error) {
			data, err = io.ReadAll(file)
			return err
		})
		if data == nil {
			continue
		}
		blocks, err := pictureBlocks(ctx, data, ocr)
		if err != nil {
			return all, err
		}
		for _, b := range blocks {
			b.place, b.level = place, b.level+1
			all = append(all, b)
		}
	}
	return all, o.err
}
