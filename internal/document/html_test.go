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
		{name: "code", content: "<pre>if a &lt; b:\n  <b>go</b>()</pre>", want: []string{"#L1 [] ```\nif a < b:\n  go()\n```"}},
		{
			name: "merged cells keep their columns", size: 55,
			content: "<table><tr><th>a<th>b<th>c\n<tr><td rowspan=2>1<td colspan=2>2\n<tr><td>3<td><p>4<p>5</table>",
			want:    []string{"#L1 [] | a | b | c |\n|---|---|---|\n| 1 | 2 |  |", "#L3 [] | a | b | c |\n|---|---|---|\n| 1 | 3 | 4 5 |"},
		},
		{
			name: "a table that lays out the page", content: "<table><tr><td>Menu<td><h1>News</h1>Open<tr><td>a<td>b</table>",
			want: []string{"#L1 [] Menu", "#L1~2 [News] Open\n\na\n\nb"},
		},
		{name: "XHTML", content: `<title/><script src="a.js"/><p>Kept<br/>too</p>`, want: []string{"#L1 [] Kept\ntoo"}},
		{name: "a declared charset", content: encode(t, traditionalchinese.Big5, "<meta charset=big5>退貨"), want: []string{"#L1 [] 退貨"}},
		{name: "a stale declaration", content: "<meta charset=gb2312>退货", want: []string{"#L1 [] 退货"}},
		{name: "endless nesting", content: strings.Repeat("<div>", 5000), faults: []string{"damaged HTML"}},
	})
}
