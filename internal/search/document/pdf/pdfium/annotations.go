package pdfium

import (
	"cmp"
	"strings"
)

// Values of PDFium's C API.
const (
	annotLink, annotFreeText, annotWidget = 2, 3, 20
	annotHidden                           = 1 << 1

	fieldCheckBox, fieldRadio, fieldCombo, fieldList, fieldText = 2, 3, 4, 5, 6
	fieldPassword                                               = 1 << 13
)

// A Link is a part of the page that leads to a web address.
type Link struct {
	Box     Rect
	Address string
}

// A Field is a filled field of a form, a check box, or text that was typed onto the page.
type Field struct {
	Box         Rect
	Name, Value string
}

func (d *Document) readAnnotations(p *Page, page uint64) {
	loaded := false
	for i := range d.count("FPDFPage_GetAnnotCount", page) {
		annot := d.call("FPDFPage_GetAnnot", page, i)
		d.call("FPDFAnnot_GetRect", annot, d.scratch)
		field := Field{Box: d.rect()}
		switch kind := d.call("FPDFAnnot_GetSubtype", annot); {
		case d.call("FPDFAnnot_GetFlags", annot)&annotHidden != 0:
		case kind == annotLink:
			action := d.call("FPDFLink_GetAction", d.call("FPDFAnnot_GetLink", annot))
			if address := d.text("FPDFAction_GetURIPath", d.handle, action); address != "" {
				p.Links = append(p.Links, Link{field.Box, address})
			}
		case kind == annotFreeText:
			copy(d.bytes(d.scratch, scratchBytes), "Contents\x00")
			field.Value = d.wideText("FPDFAnnot_GetStringValue", annot, d.scratch)
		case kind == annotWidget:
			if !loaded { // which finds the fields that the form's own list leaves out
				d.call("FORM_OnAfterLoadPage", page, d.formHandle())
				defer d.call("FORM_OnBeforeClosePage", page, d.form)
				loaded = true
			}
			field.Value = d.fieldValue(annot)
			field.Name = cmp.Or(d.wideText("FPDFAnnot_GetFormFieldAlternateName", d.form, annot), d.wideText("FPDFAnnot_GetFormFieldName", d.form, annot))
		}
		if strings.TrimSpace(field.Value) != "" {
			p.Fields = append(p.Fields, field)
		}
		d.call("FPDFPage_CloseAnnot", annot)
	}
}

func (d *Document) formHandle() uint64 {
	if d.form == 0 {
		info := d.allocate(d.call("FPDF_FORMFILLINFO_Size"))
		d.bytes(info, 1)[0] = 1 // the version; there are no callbacks, and no script is run
		d.form = d.call("FPDFDOC_InitFormFillEnvironment", d.handle, info)
	}
	return d.form
}

func (d *Document) fieldValue(annot uint64) string {
	switch d.call("FPDFAnnot_GetFormFieldType", d.form, annot) {
	case fieldCheckBox, fieldRadio:
		if d.call("FPDFAnnot_IsChecked", d.form, annot) != 0 {
			return "☑"
		}
		return "☐"
	case fieldCombo, fieldList:
		var chosen []string // by their labels, since a value may be only a code
		for i := range d.count("FPDFAnnot_GetOptionCount", d.form, annot) {
			if d.call("FPDFAnnot_IsOptionSelected", d.form, annot, i) != 0 {
				chosen = append(chosen, d.wideText("FPDFAnnot_GetOptionLabel", d.form, annot, i))
			}
		}
		return cmp.Or(strings.Join(chosen, ", "), d.wideText("FPDFAnnot_GetFormFieldValue", d.form, annot))
	case fieldText:
		if d.call("FPDFAnnot_GetFormFieldFlags", d.form, annot)&fieldPassword == 0 {
			return d.wideText("FPDFAnnot_GetFormFieldValue", d.form, annot)
		}
	}
	return ""
}
