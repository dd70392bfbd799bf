package document

import (
	"archive/zip"
	"io"
	"strings"
	"testing"
)

func zipped(t *testing.T, parts map[string]string) string {
	t.Helper()
	var data strings.Builder
	archive := zip.NewWriter(&data)
	for name, content := range parts {
		w, err := archive.Create(name)
		if err == nil {
			_, err = io.WriteString(w, content)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return data.String()
}

func wordFile(t *testing.T, body ...string) string {
	t.Helper()
	return zipped(t, map[string]string{
		"word/document.xml": `<w:document xmlns:w="w"><w:body>` + strings.Join(body, "") + `</w:body></w:document>`,
		"word/styles.xml": `<styles><style styleId="a3"><name val="Title"/></style><style styleId="1"><name val="heading 1"/></style>
			<style styleId="Mine"><name val="Mine"/><basedOn val="1"/></style><style styleId="Loop"><basedOn val="Loop"/></style>
			<style styleId="Mark"><rPr><vertAlign val="superscript"/></rPr></style>
			<style styleId="Hidden"><rPr><vanish/></rPr></style><style styleId="Hint"><basedOn val="Hidden"/></style></styles>`,
		"word/numbering.xml": `<numbering><abstractNum abstractNumId="0"><lvl><numFmt val="chineseCounting"/><lvlText val="第%1条"/></lvl>
			<lvl><numFmt val="lowerLetter"/><lvlText val="%2)"/></lvl></abstractNum><num numId="1"><abstractNumId val="0"/></num></numbering>`,
		"word/footnotes.xml": `<footnotes><footnote id="2">` + wordParagraph("", "A note.") + `</footnote></footnotes>`,
	})
}

func wordParagraph(properties, text string) string {
	return "<w:p><w:pPr>" + properties + "</w:pPr><w:r><w:t>" + text + "</w:t></w:r></w:p>"
}

func TestWord(t *testing.T) {
	p := wordParagraph
	cell := func(properties, text string) string {
		return "<tc><tcPr>" + properties + "</tcPr>" + p("", text) + "</tc>"
	}
	item := func(level, text string) string {
		return p(`<numPr><ilvl val="`+level+`"/><numId val="1"/></numPr>`, text)
	}
	run := func(properties, text string) string { return "<r><rPr>" + properties + "</rPr><t>" + text + "</t></r>" }
	const raised, lowered = `<vertAlign val="superscript"/>`, `<vertAlign val="subscript"/>`
	checkReadings(t, "a.docx", []reading{
		{
			name: "superscripts do not change numbers",
			content: wordFile(t, "<p>", run("", "10"), run(raised, "1"), run(raised, "2"), run("", ", 30"), run(`<rStyle val="Mark"/>`, "1"),
				run("", ", 1"), run(raised, "st"), run("", " H"), run(lowered, "2"), run("", "O, "),
				"<oMath><sSup><e>", run("", "2"), "</e><sup>", run("", "8"), "</sup></sSup></oMath></p>"),
			want: []string{"#p1 [] 10^12, 30^1, 1st H2O, 2^8"},
		},
		{
			name: "symbols",
			content: wordFile(t, "<p>", run("", "10"), `<r><sym font="Symbol" char="F0B1"/></r>`, run("", "2 "), `<r><sym font="Symbol" char="F06D"/></r>`, run("", "g "),
				`<r><sym font="Wingdings" char="F0A8"/><t>是</t><sym font="Wingdings 2" char="0052"/><t>否</t><sym font="Arial" char="20AC"/>`,
				`<sym font="Symbol" char="F0D6"/><sym font="Symbol" char="F0E5"/></r></p>`),
			want: []string{"#p1 [] 10±2 μg ☐是☑否€√∑"},
		},
		{
			name: "equations keep their signs",
			content: wordFile(t, "<p><oMath>", run("", "3"), "<f><num>", run("", "a+1"), "</num><den>", run("", "21.75"), "</den></f>", run("", "×"),
				`<d><dPr><begChr val="["/><endChr val="]"/></dPr><e><rad><deg/><e>`, run("", "9"), "</e></rad></e></d></oMath></p>"),
			want: []string{"#p1 [] 3 (a+1)/21.75 ×[√9]"},
		},
		{
			name: "powers and roots stay apart from their neighbours",
			content: wordFile(t, "<p><oMath><sSup><e>", run("", "x"), "</e><sup><f><num>", run("", "1"), "</num><den>", run("", "2a"), "</den></f></sup></sSup>",
				run("", "+2"), "<rad><deg>", run("", "3"), "</deg><e>", run("", "8"), "</e></rad><f><num/><den/></f><nary><sub/><sup/><e>", run("", "x"), "</e></nary></oMath></p>"),
			want: []string{"#p1 [] x^(1/(2a))+2 8^(1/3) ∫ x"},
		},
		{
			name: "a wide cell stands in each of its columns",
			content: wordFile(t, "<tbl><tr>", cell(`<gridSpan val="2"/>`, "a"), cell("", "b"), cell("", "c"),
				"</tr><tr>", cell(`<gridSpan val="2"/>`, "1"), cell(`<gridSpan val="2"/>`, "2"), "</tr></tbl>"),
			want: []string{"#p1 [] | a | b | c |\n|---|---|---|\n| 1 | 2 | 2 |"},
		},
		{
			name: "hidden and struck text",
			content: wordFile(t, p(`<pStyle val="Hint"/>`, "a"), "<p>", run("<vanish/>", "b"), run("<strike/>", "c"), run(`<dstrike val="1"/>`, "d"),
				run(`<rStyle val="Hint"/>`, "e"), run(`<strike val="false"/>`, "Now "), run(`<rStyle val="Hint"/><vanish val="0"/>`, "$40"), "</p>"),
			want: []string{"#p2 [] Now $40"},
		},
		{
			name: "headings by style, in any language",
			content: wordFile(t, p(`<pStyle val="a3"/>`, "手册"), p(`<pStyle val="Mine"/>`, "退货"), p("", ""), p(`<pStyle val="Loop"/>`, "可以。"),
				p(`<outlineLvl val="1"/>`, "运费"), p("", "免费。")),
			want: []string{"#p4 [手册 > 退货] 可以。", "#p6 [手册 > 退货 > 运费] 免费。"},
		},
		{
			name: "changes are accepted, and fields show their result",
			content: wordFile(t, `<p><r><t>With</t></r><r><t>in </t></r><del><r><delText>14</delText></r></del><ins><r><t>30</t></r></ins>
				<r><instrText>PAGE</instrText><tab/><t>days</t><footnoteReference id="2"/></r></p>`),
			want: []string{"#p1 [] Within 30\tdays\n\nA note."},
		},
		{
			name: "a text box is read once",
			content: wordFile(t, `<p><r><t>Body</t><AlternateContent><Choice><txbxContent>`+p("", "Box")+`</txbxContent></Choice>
				<Fallback><txbxContent>`+p("", "Box")+`</txbxContent></Fallback></AlternateContent></r></p>`),
			want: []string{"#p1 [] Body\n\nBox"},
		},
		{
			name: "lists get their numbers", content: wordFile(t, item("0", "A"), item("1", "B"), item("1", "C"), item("0", "D"), item("1", "E")),
			want: []string{"#p1 [] 第一条 A\n  a) B\n  b) C\n第二条 D\n  a) E"},
		},
		{
			name: "tables", size: 30,
			content: wordFile(t, "<tbl><tr>", cell("", "a"), cell("", "b"), "</tr><tr>", cell(`<vMerge val="restart"/>`, "1"), cell("", "2"),
				"</tr><tr>", cell("<vMerge/>", ""), cell("", "3"), "</tr></tbl>"),
			want: []string{"#p1 [] | a | b |\n|---|---|\n| 1 | 2 |", "#p5 [] | a | b |\n|---|---|\n| 1 | 3 |"},
		},
		{
			name:    "the table of contents is left out",
			content: wordFile(t, `<sdt><sdtPr><docPartObj><docPartGallery val="Table of Contents"/></docPartObj></sdtPr>`, p("", "A 1"), "</sdt>", p("", "B")),
			want:    []string{"#p2 [] B"},
		},
		{name: "a scan", content: wordFile(t, "<p><r><drawing/></r></p>"), faults: []string{"pictures and no text"}},
		{name: "a password", content: "\xd0\xcf\x11\xe0\xa1\xb1", faults: []string{"encrypted"}},
		{name: "cut short", content: wordFile(t, p("", "x"))[:100], faults: []string{"damaged"}},
		{name: "bad XML", content: wordFile(t, "<p>"), faults: []string{"damaged Word file: word/document.xml"}},
		{name: "another archive", content: zipped(t, map[string]string{"xl/workbook.xml": "<a/>"}), faults: []string{"not a Word file"}},
		{name: "a bomb", content: wordFile(t, strings.Repeat(" ", maxPartBytes)), faults: []string{"unpacks to more than the limit"}},
	})
}
