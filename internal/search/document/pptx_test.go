package document

import (
	"context"
	"fmt"
	"image"
	"image/png"
	"strings"
	"testing"
)

// relationships takes each as "kind target", and gives them the ids r0, r1 and so on.
func relationships(all ...string) string {
	xml := "<Relationships>"
	for i, one := range all {
		kind, target, _ := strings.Cut(one, " ")
		mode := map[string]string{"hyperlink": "External"}[kind]
		xml += fmt.Sprintf(`<Relationship Id="r%d" Type="x/%s" Target=%q TargetMode=%q/>`, i, kind, target, mode)
	}
	return xml + "</Relationships>"
}

func slideShape(role string, x, y int, paragraphs ...string) string {
	xml := "<sp>"
	if role != "" {
		xml += `<nvSpPr><nvPr><ph type="` + role + `"/></nvPr></nvSpPr>`
	}
	if x >= 0 {
		xml += fmt.Sprintf(`<spPr><xfrm><off x="%d" y="%d"/><ext cx="100" cy="100"/></xfrm></spPr>`, x, y)
	}
	xml += "<txBody>"
	for _, p := range paragraphs {
		if !strings.HasPrefix(p, "<") {
			p = "<r><t>" + p + "</t></r>"
		}
		xml += "<p>" + p + "</p>"
	}
	return xml + "</txBody></sp>"
}

func slideOf(shapes ...string) string {
	return "<sld><cSld><spTree>" + strings.Join(shapes, "") + "</spTree></cSld></sld>"
}

// deck stores its slides in the opposite order of that in which they are shown. Only the first refers to other parts.
func deck(t *testing.T, slides ...string) string {
	var picture strings.Builder
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 1, 1))); err != nil {
		t.Fatal(err)
	}
	parts := map[string]string{
		fmt.Sprintf("ppt/slides/_rels/slide%d.xml.rels", len(slides)): relationships(
			"hyperlink https://a.example", "notesSlide ../notes.xml", "slideLayout /ppt/layout.xml", "chart ../chart.xml", "image ../a.png"),
		"ppt/layout.xml": slideOf(slideShape("body", 0, 500)),
		"ppt/a.png":      picture.String(),
		"ppt/chart.xml": `<chartSpace><chart><plotArea><barChart><ser><tx><v>Sales</v></tx><cat><pt idx="0"><v>May</v></pt></cat>
			<val><pt idx="0"><v>4.4000000000000004</v></pt></val></ser></barChart></plotArea></chart></chartSpace>`,
	}
	var ids string
	var targets []string
	for i, slide := range slides {
		if strings.Contains(slide, "notes") {
			parts["ppt/notes.xml"] = slideOf(slideShape("sldNum", 0, 0, "1"), slideShape("body", 0, 0, "Smile."))
		}
		name := fmt.Sprintf("slides/slide%d.xml", len(slides)-i)
		parts["ppt/"+name], targets = slide, append(targets, "slide "+name)
		ids += fmt.Sprintf(`<sldId id="%d" r:id="r%d"/>`, 256+i, i)
	}
	parts["ppt/presentation.xml"] = "<presentation><sldIdLst>" + ids + "</sldIdLst></presentation>"
	parts["ppt/_rels/presentation.xml.rels"] = relationships(targets...)
	return zipped(t, parts)
}

func TestSlides(t *testing.T) {
	box := func(x, y int, paragraphs ...string) string { return slideShape("", x, y, paragraphs...) }
	linked := func(text string) string { return `<r><rPr><hlinkClick r:id="r0"/></rPr><t>` + text + "</t></r>" }
	cell := func(attributes, text string) string {
		return "<tc " + attributes + "><txBody><p><r><t>" + text + "</t></r></p></txBody></tc>"
	}
	const numbered = `<pPr><buAutoNum type="alphaLcPeriod"/></pPr>`
	checkReadings(t, "a.pptx", []reading{
		{
			name: "order, titles, notes and hidden slides",
			content: deck(t,
				slideOf(slideShape("body", -1, 0, "one", "two"), box(0, 200, "With notes"), slideShape("title", 0, 900, "Start"), slideShape("ftr", 0, 0, "Acme")),
				`<sld show="0"><spTree>`+box(0, 0, "Draft")+"</spTree></sld>",
				slideOf("<grpSp>"+box(0, 0, "Grouped")+"</grpSp>")),
			want: []string{"#slide=1 [Start] With notes\n\n- one\n- two\n\nNotes: Smile.", "#slide=3 [Slide 3] Grouped"},
		},
		{
			name: "columns are read downwards, and labels across",
			content: deck(t,
				slideOf(box(0, 0, "Pros"), box(300, 0, "Cons"), box(0, 110, "a", "b"), box(300, 110, "c", "d")),
				slideOf(box(300, 110, "9"), box(0, 0, "Tea"), box(0, 110, "Pot"), box(300, 0, "2"))),
			want: []string{"#slide=1 [Slide 1] Pros\n\na\n\nb\n\nCons\n\nc\n\nd", "#slide=2 [Slide 2] Tea\n\n2\n\nPot\n\n9"},
		},
		{
			name: "links, numbers and powers",
			content: deck(t, slideOf(box(0, 0, numbered+linked("this ")+linked("form"),
				numbered+`<r><t>10</t></r><r><rPr baseline="30000"/><t>3</t></r><r><rPr strike="sngStrike"/><t>9</t></r>`))),
			want: []string{"#slide=1 [Slide 1] a. [this form](https://a.example)\nb. 10^3"},
		},
		{
			name: "tables and charts",
			content: deck(t, slideOf("<graphicFrame><graphicData><tbl><tr>"+cell("", "a")+cell("", "b")+"</tr><tr>"+cell("", "1")+cell("", "2")+"</tr><tr>"+
				cell(`vMerge="1"`, "")+cell("", "3")+"</tr></tbl></graphicData></graphicFrame>", `<graphicFrame><graphicData><chart r:id="r3"/></graphicData></graphicFrame>`)),
			want: []string{"#slide=1 [Slide 1] | a | b |\n|---|---|\n| 1 | 2 |\n| 1 | 3 |\n\n|  | Sales |\n|---|---|\n| May | 4.4 |"},
		},
		{name: "a damaged slide", content: deck(t, slideOf(box(0, 0, "a")), "<sld>"), want: []string{"#slide=1 [Slide 1] a"}, faults: []string{"damaged PowerPoint file"}},
		{name: "a Word file", content: wordFile(t), faults: []string{"not a PowerPoint file"}},
	})
}

func TestASlideThatIsOnlyAPicture(t *testing.T) {
	f := inMemory("a.pptx", deck(t, slideOf(`<pic><blip r:embed="r4"/></pic>`)))
	if _, err := Text(t.Context(), f, nil); err == nil || !strings.Contains(err.Error(), "no text on slide 1") {
		t.Errorf("without a model: %v", err)
	}
	got, err := Text(t.Context(), f, func(context.Context, string, []byte) (string, error) { return "# Map\nNorth", nil })
	if want := "# Slide 1\n\n## Map\n\nNorth"; got != want || err != nil {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}
