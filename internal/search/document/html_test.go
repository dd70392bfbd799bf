package document

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/traditionalchinese"
)

func TestHTML(t *testing.T) {
	checkReadings(t, "a.html", []reading{
		{
			name: "text without code and navigation",
			content: "<title>Shop</title><style>p{}</style>\n<nav><a href=/>Home</a></nav><h1>Shop</h1>\n<h2>Re<b>turns</b><a href='#r'>¶</a></h2>\n" +
				"<p>Fish &amp;\n <i>chips</i><br>daily<script>x('<p>')</script><p>可以\n退货",
			want: []string{"#L4 [Shop > Returns] Fish & chips\ndaily\n\n可以退货"},
		},
		{
			name: "lists", content: "<ol start=3><li><p>Pack<ul><li>box<li>tape</ul><li>Send</ol>",
			want: []string{"#L1 [] 3. Pack\n  - box\n  - tape\n4. Send"},
		},
		{
			name: "lists keep their numbers", content: "<ol type=a><li>x<li value=7>y<li>z</ol><ol reversed type=I><li>x<li>y</ol>",
			want: []string{"#L1 [] a. x\ng. y\nh. z\nII. x\nI. y"},
		},
		{name: "boxes in a row", content: `<div style="display: flex"><b>5</b><b>20</b> <i>$</i><i>19</i><i>.99</i></div>`, want: []string{"#L1 [] 5 20 $19.99"}},
		{name: "code", content: "<pre>if a &lt; b:\n  <b>go</b>()</pre>", want: []string{"#L1 [] ```\nif a < b:\n  go()\n```"}},
		{
			name: "merged cells keep their columns", size: 55,
			content: "<table><tr><th>a<th>b<th>c\n<tr><td rowspan=2>1<td colspan=2>2\n<tr><td>3<td><p>4<p>5</table>",
			want:    []string{"#L1 [] | a | b | c |\n|---|---|---|\n| 1 | 2 | 2 |", "#L3 [] | a | b | c |\n|---|---|---|\n| 1 | 3 | 4 5 |"},
		},
		{
			name: "wide titles are not the header", content: "<table><tr><th colspan=2>Prices<th colspan=2>May<tr><th>a<th>b<th>c<th>d<tr><td>1<td>2<td>3<td>4</table>",
			want: []string{"#L1 [] Prices May\n\n| a | b | c | d |\n|---|---|---|---|\n| 1 | 2 | 3 | 4 |"},
		},
		{
			name: "a table that lays out the page", content: "<table><tr><td>Menu<td><h1>News</h1>Open<tr><td>a<td>b</table>",
			want: []string{"#L1 [] Menu", "#L1~2 [News] Open\n\na\n\nb"},
		},
		{
			name: "superscripts and subscripts do not change numbers",
			content: `<h1>10<sup>3</sup></h1>$40<sup>99</sup>, 30<sup><a href="#n">1</a></sup> days<sup>2</sup>, <b>10</b><sup>-<i>1</i>2</sup>, ` +
				`in 2020.<sup>4</sup> 101<sub>2</sub> 2<span style="vertical-align: super">8</span><p><sup>1</sup>30 days`,
			want: []string{"#L1 [10^3] $40^99, 30^1 days^2, 10^-12, in 2020.^4 101_2 2^8\n\n1 30 days"},
		},
		{name: "ordinals and formulas", content: "1<sup>st</sup> H<sub>2</sub>O <sup>14</sup>C 1<b>0</b>", want: []string{"#L1 [] 1st H2O 14C 10"}},
		{
			name: "hidden words and struck text go, and folded blocks stay",
			content: `<body hidden>Now <del>$50</del><s>$45</s> $40<span style="color:red; DISPLAY : none !important">a</span><i hidden>b</i>` +
				`<i style="visibility:hidden">c</i><i style="text-decoration: red line-through">d</i><div style="display:none">Folded</div>` +
				`<ol><li hidden>e<li>One</ol><table><tr><th>a<th>b<tr hidden><td>1<td>2<tr><td>3<td><del>4</del>5</table>`,
			want: []string{"#L1 [] Now $40\n\nFolded\n\n1. e\n2. One\n\n| a | b |\n|---|---|\n| 1 | 2 |\n| 3 | 5 |"},
		},
		{name: "XHTML", content: `<title/><script src="a.js"/><p>Kept<br/>too</p>`, want: []string{"#L1 [] Kept\ntoo"}},
		{name: "a declared charset", content: encode(t, traditionalchinese.Big5, "<meta charset=big5>退貨"), want: []string{"#L1 [] 退貨"}},
		{name: "declared Latin-1", content: `<meta http-equiv="Content-Type" content="text/html; charset=ISO-8859-1">` + "caf\xe9", want: []string{"#L1 [] café"}},
		{name: "no declaration", content: "<p>\ncaf\xe9", faults: []string{":2: the text is not UTF-8"}},
		{name: "UTF-8 after a long head", content: "<!--" + strings.Repeat(" ", 2000) + "-->café", want: []string{"#L1 [] café"}},
		{name: "a stale declaration", content: "<meta charset=gb2312>退货", want: []string{"#L1 [] 退货"}},
		{name: "endless nesting", content: strings.Repeat("<div>", 5000), faults: []string{"damaged HTML"}},
	})
}
