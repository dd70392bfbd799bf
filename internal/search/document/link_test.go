package document

import "testing"

func TestLinksInHTML(t *testing.T) {
	checkReadings(t, "a.html", []reading{
		{
			name: "addresses are kept", content: `Use<a href=" https://a.example/x (1).pdf"> this <b>form</b> </a>or <a href="../b.html#c">that</a>.`,
			want: []string{"#L1 [] Use [this form](https://a.example/x%20%281%29.pdf) or [that](../b.html#c)."},
		},
		{
			name:    "those that add nothing are not",
			content: `<a href="#top">a</a> <a href="JavaScript:go()">b</a> <a href="mailto:c@a.example">c@a.example</a> <a href="/logo"><img></a><pre><a href="/d">d</a></pre>`,
			want:    []string{"#L1 [] a b c@a.example\n\n```\nd\n```"},
		},
		{
			name: "a title has none", content: `<base href="https://a.example/help/"><a href="pay"><h2>Paying</h2><p>By card</p></a>`,
			want: []string{"#L1 [Paying] [Paying](https://a.example/help/pay)\n\nBy card"},
		},
		{
			name: "a cut falls outside an address", size: 50, content: `Claim all of your costs with <a href="https://a.example/f?a=1.B">this</a> today`,
			want: []string{"#L1 [] Claim all of your costs with", "#L1~2 [] [this](https://a.example/f?a=1.B) today"},
		},
	})
}

func TestLinksInWord(t *testing.T) {
	run := func(text string) string { return "<r><t>" + text + "</t></r>" }
	mark := func(kind string) string { return `<r><fldChar fldCharType="` + kind + `"/></r>` }
	field := func(instruction, text string) string {
		return mark("begin") + "<r><instrText>" + instruction + "</instrText></r>" + mark("separate") + run(text) + mark("end")
	}
	checkReadings(t, "a.docx", []reading{{
		name: "links and fields",
		content: zipped(t, map[string]string{
			"word/_rels/document.xml.rels": relationships("hyperlink https://a.example/form"),
			"word/document.xml": `<document><body><p><hyperlink r:id="r0" anchor="b">` + run("one ") + `</hyperlink><hyperlink anchor="top">` + run("two ") +
				`</hyperlink>` + field(` HYPERLINK "https://b.example" \o "tip"`, "three ") + field(`HYPERLINK \l "top"`, "four ") + field("PAGE", "5 ") +
				`<fldSimple instr="HYPERLINK c.docx">` + run("six") + `</fldSimple></p></body></document>`,
		}),
		want: []string{"#p1 [] [one](https://a.example/form#b) two [three](https://b.example) four 5 [six](c.docx)"},
	}})
}
