package document

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/graphrun/graphrun/internal/search/document/script"
	"github.com/graphrun/graphrun/internal/text/phrase"
)

// A slideReader collects the blocks of one slide.
type slideReader struct {
	file         *officeFile
	number       int
	placeholders []*element

	title  string
	blocks []block
}

func (r *slideReader) readShapes(group *element) {
	var boxes []box
	for _, shape := range cmp.Or(group, &element{}).children {
		if shape.name == "AlternateContent" {
			shape = cmp.Or(cmp.Or(shape.child("Choice"), shape).children...)
		}
		hasContent := shape.find("t") != nil || shape.find("graphicData") != nil
		if hasContent && !isOn(shape.find("cNvPr").attr("hidden")) {
			boxes = append(boxes, r.boxOf(shape))
		}
	}
	readingOrder(boxes, 0)
	for _, b := range boxes {
		r.readShape(b.shape)
	}
}

func (r *slideReader) readShape(shape *element) {
	placeholder := shape.find("ph")
	switch role := placeholder.attr("type"); {
	case shape.name == "grpSp":
		r.readShapes(shape)
	case role == "sldNum", role == "dt", role == "ftr", role == "hdr":
	case (role == "title" || role == "ctrTitle") && r.title == "":
		r.title = phrase.OneLine(slideText(shape.child("txBody")))
	case shape.find("tbl") != nil:
		r.readTable(shape.find("tbl"))
	case shape.find("chart") != nil:
		r.readChart(r.file.xml(shape.find("chart").target).child("chart"))
	case shape.find("relIds") != nil: // SmartArt
		for _, point := range r.file.part(shape.find("relIds").target).child("ptLst").all("pt") {
			r.readParagraphs(point.child("t"), true, "")
		}
	default:
		isList := placeholder != nil && (role == "" || role == "obj" || role == "body")
		r.readParagraphs(shape.child("txBody"), isList && len(shape.child("txBody").all("p")) > 1, slideLink(shape.find("cNvPr")))
	}
}

// readParagraphs takes the address that the whole shape links to.
func (r *slideReader) readParagraphs(body *element, isList bool, address string) {
	var counts [listLevels]int
	for _, p := range body.all("p") {
		text, own := strings.TrimSpace(slideText(p)), p.child("pPr")
		if text == "" {
			continue
		}
		text, address = link(text, address), ""
		level, _ := strconv.Atoi(own.attr("lvl"))
		level = min(max(level, 0), listLevels-1)
		count, marker := 0, ""
		if numbers := own.child("buAutoNum"); numbers != nil {
			first, _ := strconv.Atoi(numbers.attr("startAt"))
			count = counts[level] + 1
			formats := map[string]string{"alphaLc": "lowerLetter", "alphaUc": "upperLetter", "romanLc": "lowerRoman", "romanUc": "upperRoman"}
			kind := numbers.attr("type")
			marker = numeral(max(first, 1)+count-1, formats[kind[:min(len(kind), len("alphaLc"))]]) + ". "
		} else if own.child("buChar") != nil || isList && own.child("buNone") == nil {
			marker = "- "
		}
		counts[level] = count
		if clear(counts[level+1:]); marker != "" {
			text = strings.Repeat("  ", level) + marker + text
		}
		r.blocks = append(r.blocks, block{kind: list, text: text, place: r.number, item: marker != ""})
	}
}

func (r *slideReader) readNotes(notes *element) {
	for _, shape := range notes.find("spTree").all("sp") {
		own := shape.find("ph")
		if text := strings.TrimSpace(slideText(shape.child("txBody"))); text != "" && (own == nil || own.attr("type") == "body") {
			r.blocks = append(r.blocks, block{kind: list, text: "Notes: " + text, place: r.number})
		}
	}
}

// readTable finds a cell for every column, even where a merged one covers it.
func (r *slideReader) readTable(table *element) {
	var rows []row
	var above row
	for _, tr := range table.all("tr") {
		current := row{place: r.number}
		for i, cell := range tr.all("tc") {
			text := slideText(cell.child("txBody"))
			if isOn(cell.attr("hMerge")) && i > 0 {
				text, current.covered = "", append(current.covered, i)
			} else if isOn(cell.attr("vMerge")) {
				text = repeatable(above.cell(i))
			}
			current.cells = append(current.cells, text)
		}
		rows, above = append(rows, current), current
	}
	r.blocks = append(r.blocks, tableBlocks(rows)...)
}

// readChart writes the numbers that a chart was drawn from as a table, with a column for each series.
func (r *slideReader) readChart(chart *element) {
	r.readParagraphs(chart.child("title").find("rich"), false, "")
	for _, plot := range cmp.Or(chart.child("plotArea"), &element{}).children {
		header := row{cells: []string{""}, place: r.number}
		var rows []row
		at := map[string]int{} // the row of each category
		for _, series := range plot.all("ser")[:min(len(plot.all("ser")), maxSpan)] {
			categories := map[string]string{}
			for _, point := range slices.Backward(chartPoints(series, "cat", "xVal")) { // the innermost level is first
				categories[point.attr("idx")] = strings.TrimSpace(categories[point.attr("idx")] + " " + point.child("v").content())
			}
			for _, point := range chartPoints(series, "val", "yVal") {
				category := categories[point.attr("idx")]
				key := point.attr("idx") + " " + category
				if _, ok := at[key]; !ok {
					at[key], rows = len(rows), append(rows, row{cells: []string{category}, place: r.number})
				}
				value := point.child("v").content()
				if n, err := strconv.ParseFloat(value, 64); err == nil { // 4.4 is stored as 4.4000000000000004
					value = strconv.FormatFloat(n, 'f', -1, 64)
				}
				rows[at[key]] = rows[at[key]].padded(len(header.cells))
				rows[at[key]].add(value, 1)
			}
			header.cells = append(header.cells, series.child("tx").find("v").content())
		}
		if len(rows) > 0 {
			r.blocks = append(r.blocks, writeTable(append([]row{header}, rows...), true)...)
		}
	}
}

func chartPoints(series *element, name, otherName string) []*element {
	return cmp.Or(series.child(name), series.child(otherName), &element{}).unwrapped("pt")
}

// slideText returns the text of a paragraph, or of several with a line for each.
func slideText(e *element) string {
	var text wordText
	start, address := 0, ""
	linkTo := func(next string) { // a link is stored with each of its runs
		if next != address {
			text.link(start, address)
			start, address = text.Len(), next
		}
	}
	var write func(*element)
	write = func(e *element) {
		switch own := e.child("rPr"); e.name {
		case "r", "fld":
			if strike := own.attr("strike"); strike == "" || strike == "noStrike" {
				linkTo(slideLink(own))
				text.add(e.child("t").content(), slideLevel(own.attr("baseline")))
			}
		case "br":
			text.WriteByte('\n')
		case "oMath":
			text.WriteString(new(wordReader).text(e))
		case "Fallback":
		default:
			for _, child := range e.children {
				write(child)
			}
			if e.name == "p" {
				linkTo("")
				text.WriteByte('\n')
			}
		}
	}
	write(cmp.Or(e, &element{}))
	return text.String()
}

// slideLink leaves out links to other slides, which have an action.
func slideLink(properties *element) string {
	if click := properties.child("hlinkClick"); click.attr("action") == "" || click.attr("action") == "ppaction://hlinkfile" {
		return click.reference()
	}
	return ""
}

func slideLevel(baseline string) script.Level {
	switch height, _ := strconv.Atoi(strings.TrimSuffix(baseline, "%")); {
	case height > 0:
		return script.Raised
	case height < 0:
		return script.Lowered
	}
	return script.Baseline
}
