package document

import (
	"archive/zip"
	"fmt"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

// sheetRows writes a row for each line, whose cells are set apart by commas. A cell is a number, a text, a formula,
// or the inside of its tag. A line may begin with attributes and a ">".
func sheetRows(lines ...string) string {
	xml := "<sheetData>"
	for i, line := range lines {
		attributes, cells, ok := strings.Cut(line, "> ")
		if !ok {
			attributes, cells = "", line
		}
		xml += fmt.Sprintf(`<row r="%d" %s>`, i+1, attributes)
		for column, cell := range strings.Split(cells, ",") {
			switch {
			case cell == "":
				continue
			case strings.Contains(cell, ">"):
			case cell[0] == '=':
				cell = "><f>" + strings.ReplaceAll(cell[1:], ";", ",") + "</f>"
			case strings.Trim(cell, "0123456789.") == "":
				cell = "><v>" + cell + "</v>"
			default:
				cell = `t="inlineStr"><is><t>` + cell + "</t></is>"
			}
			name, _ := excelize.CoordinatesToCellName(column+1, i+1)
			xml += `<c r="` + name + `" ` + cell + "</c>"
		}
		xml += "</row>"
	}
	return xml + "</sheetData>"
}

// workbook names its sheets A, B and so on, and hides the second.
func workbook(t *testing.T, sheets ...string) string {
	const main, links = `xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"`, `xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"`
	namespaced := strings.NewReplacer("<Relationships>", `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">`,
		`Type="x/`, `Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/`)
	parts := map[string]string{
		"_rels/.rels":                         namespaced.Replace(relationships("officeDocument xl/workbook.xml")),
		"xl/worksheets/_rels/sheet0.xml.rels": relationships("hyperlink https://a.example"),
		"xl/sharedStrings.xml":                "<sst " + main + "><si><r><t>Wal</t></r><r><t>nut</t></r><rPh><t>x</t></rPh></si></sst>",
		"xl/styles.xml": "<styleSheet " + main + `><numFmts><numFmt numFmtId="164" formatCode="# ##0.00;[Red]# ##0.00"/></numFmts>
			<fonts><font/><font><b/></font></fonts><cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="10"/><xf numFmtId="164"/><xf numFmtId="31"/><xf fontId="1"/></cellXfs></styleSheet>`,
	}
	var list string
	var targets []string
	for i, sheet := range sheets {
		name := fmt.Sprintf("worksheets/sheet%d.xml", i)
		parts["xl/"+name], targets = "<worksheet "+main+" "+links+">"+sheet+"</worksheet>", append(targets, "worksheet "+name)
		list += fmt.Sprintf(`<sheet name="%c" sheetId="%d" r:id="r%d" state=%q/>`, 'A'+i, i+1, i, map[bool]string{true: "hidden", false: "visible"}[i == 1])
	}
	parts["xl/workbook.xml"] = "<workbook " + main + " " + links + "><sheets>" + list + `</sheets><calcPr fullCalcOnLoad="1"/></workbook>`
	parts["xl/_rels/workbook.xml.rels"] = namespaced.Replace(relationships(targets...))
	return zipped(t, parts)
}

func TestSheets(t *testing.T) {
	const two = "|\n|---|---|\n"
	var far strings.Builder
	for i := range 600 {
		fmt.Fprintf(&far, `<row r="%d"><c r="XFD%[1]d"><v>1</v></c></row>`, i+1)
	}
	checkReadings(t, "a.xlsx", []reading{
		{
			name: "ids name the sheet and the row", size: 36, content: workbook(t, sheetRows("", "a,b", "x,1", "y,2"), sheetRows("Secret"), sheetRows("Note")),
			want: []string{"#A!A2 [A] | a | b " + two + "| x | 1 |", "#A!A4 [A] | a | b " + two + "| y | 2 |", "#C!A1 [C] Note"},
		},
		{
			name:    "values as they are shown",
			content: workbook(t, sheetRows(`t="s"><v>0</v>`, `s="1"><v>45356</v>`, `s="2"><v>0.256</v>`, `s="3"><v>-1234.5</v>`, `s="4"><v>45356</v>`, `t="b"><v>1</v>`, "0.30000000000000004")),
			want:    []string{"#A!A1 [A] Walnut\n\n2024-03-05\n\n25.60%\n\n-1,234.50\n\n2024-03-05\n\nTRUE\n\n0.3"},
		},
		{
			name: "merged cells",
			content: workbook(t, sheetRows("Sales", "Area,Year", ",Q1,Q2", "EU,1,5", "left over,2,7")+
				`<mergeCells><mergeCell ref="A1:C1"/><mergeCell ref="A2:A3"/><mergeCell ref="B2:C2"/><mergeCell ref="A4:A5"/></mergeCells>`),
			want: []string{"#A!A1 [A] Sales\n\n| Area | Year Q1 | Year Q2 |\n|---|---|---|\n| EU | 1 | 5 |\n| EU | 2 | 7 |"},
		},
		{
			name: "what is hidden goes, and what is folded or filtered stays",
			content: workbook(t, `<cols><col min="2" max="2" hidden="1"/></cols>`+
				sheetRows("a,cost,b", `hidden="1"> filtered,9,1`, `hidden="1"> secret,9,2`, `hidden="1" outlineLevel="1"> folded,9,3`)+
				`<autoFilter ref="A1:C2"><filterColumn colId="0"/></autoFilter>`),
			want: []string{"#A!A1 [A] | a | b " + two + "| filtered | 1 |\n| folded | 3 |"},
		},
		{
			name: "a bold row starts a table", content: workbook(t, sheetRows("a,b", "c,d", "", `s="5" t="s"><v>0</v>,e`, "f,g")),
			want: []string{"#A!A1 [A] | a | b " + two + "| c | d |\n\n| Walnut | e " + two + "| f | g |"},
		},
		{
			name:    "links",
			content: workbook(t, sheetRows("form", "top", `t="str"><f>HYPERLINK("b.pdf"&#44;"b")</f><v>b</v>`)+`<hyperlinks><hyperlink ref="A1" r:id="r0"/><hyperlink ref="A2" location="A!A1"/></hyperlinks>`),
			want:    []string{"#A!A1 [A] [form](https://a.example)\n\ntop\n\n[b](b.pdf)"},
		},
		{name: "formulas without results", content: workbook(t, sheetRows("3", "=A1*2", "><f>SUM(A1:A2)</f><v>0</v>")), want: []string{"#A!A1 [A] 3\n\n6\n\n9"}},
		{
			name: "a formula that is too costly", content: workbook(t, sheetRows("3", "=SUM(B1:XFD999999)")),
			want: []string{"#A!A1 [A] 3\n\n=SUM(B1:XFD999999)"}, faults: []string{"no result is saved for 1 of its formulas, the first in A!A2"},
		},
		{
			name: "a cell far away", content: workbook(t, `<sheetData><row r="1048576"><c r="XFD1048576"><v>1</v></c></row></sheetData><mergeCells><mergeCell ref="A1:XFC1048576"/></mergeCells>`),
			want: []string{"#A!A1048576 [A] 1"},
		},
		{name: "too many far away", content: workbook(t, "<sheetData>"+far.String()+"</sheetData>"), faults: []string{"8 million cells"}},
		{name: "a damaged sheet", content: workbook(t, "<sheetData><row><c><v>1</v></row>"), faults: []string{"damaged Excel file: xl/worksheets/sheet0.xml"}},
		{name: "a password", content: "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", faults: []string{"save it as .xlsx without a password"}},
	})
}

func TestAWorkbookThatUnpacksToTooMuchIsRefused(t *testing.T) {
	small := workbook(t, sheetRows("a"))
	parts, _ := zip.NewReader(strings.NewReader(small), int64(len(small)))
	var data strings.Builder
	archive := zip.NewWriter(&data)
	for _, part := range parts.File {
		if part.Name == "xl/sharedStrings.xml" {
			part.UncompressedSize64 = 1 << 40
		}
		if err := archive.Copy(part); err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := Text(t.Context(), inMemory("a.xlsx", data.String()), nil); err == nil || !strings.Contains(err.Error(), "more than the limit") {
		t.Errorf("got %v", err)
	}
}
