//go:build ignore

// This program writes the sample files of the flow invoices. The companies are invented.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/hajimehoshi/bitmapfont/v3"
	"golang.org/x/image/draw"
	"golang.org/x/image/font"
	"golang.org/x/image/math/fixed"
)

// In these texts, a bar moves on to the next column.
const (
	right = `Quillmere Paper Ltd
INVOICE QP-2041

Date: 3 March 2026
Bill to: Tarnwick Books

Item|Quantity|Price|Amount
Copy paper, A4|20|4.50|90.00
Envelopes, box|5|6.00|30.00

Subtotal|||120.00
VAT 20%|||24.00
Total (GBP)|||144.00`

	// Its total should be 330.00, and it has no date.
	wrong = `Orrinvale Couriers
INVOICE 0077

Bill to: Tarnwick Books

Item|Quantity|Price|Amount
Same-day delivery|6|50.00|300.00

Subtotal|||300.00
Tax 10%|||30.00
Total (USD)|||380.00`

	letter = `Tarnwick Books

Dear customers,

The shop is closed on Monday for stocktaking.`

	chinese = `青砚溪文具有限公司
发票号码：QY-0315
开票日期：2026年3月15日
购买方：松岚里书店

项目|数量|单价|金额
笔记本|40|12.50|500.00
钢笔|10|30.00|300.00

合计|||800.00
税额 13%|||104.00
价税合计（人民币）|||904.00`
)

func main() {
	const dir = "samples/invoices"
	err := os.MkdirAll(dir, 0o777)
	for name, data := range map[string][]byte{
		"quillmere.pdf": pdf(right), "orrinvale.pdf": pdf(wrong), "notice.pdf": pdf(letter), "qingyanxi.png": picture(chinese),
	} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), data, 0o666))
	}
	if err != nil {
		log.Fatal(err)
	}
}

// layOut calls put for each cell, with its place in points from the top left corner.
func layOut(text string, put func(x, y int, cell string)) {
	for row, line := range strings.Split(text, "\n") {
		for column, cell := range strings.Split(line, "|") {
			if cell != "" {
				put([]int{20, 150, 220, 290}[column], 30+18*row, cell)
			}
		}
	}
}

const width, height = 360, 270

func pdf(text string) []byte {
	var page strings.Builder
	layOut(text, func(x, y int, cell string) { // the parentheses in these texts are balanced, so none needs an escape
		fmt.Fprintf(&page, "BT /F 11 Tf %d %d Td (%s) Tj ET\n", x, height-y, cell)
	})
	objects := []string{
		"<< /Type /Catalog /Pages 2 0 R >>",
		"<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
		fmt.Sprintf("<< /Type /Page /Parent 2 0 R /MediaBox [0 0 %d %d] /Resources << /Font << /F 4 0 R >> >> /Contents 5 0 R >>", width, height),
		"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
		fmt.Sprintf("<< /Length %d >>\nstream\n%s\nendstream", page.Len(), &page),
	}
	file := bytes.NewBufferString("%PDF-1.4\n%\x00\xff\xff\xff\n") // so that git leaves its line ends alone
	index := fmt.Sprintf("xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for i, object := range objects {
		index += fmt.Sprintf("%010d 00000 n \n", file.Len())
		fmt.Fprintf(file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	fmt.Fprintf(file, "%strailer\n<< /Size %d /Root 1 0 R >>\nstartxref\n%d\n%%%%EOF\n", index, len(objects)+1, file.Len())
	return file.Bytes()
}

func picture(text string) []byte {
	colours := color.Palette{color.White, color.Black}
	small := image.NewPaletted(image.Rect(0, 0, width, height), colours)
	layOut(text, func(x, y int, cell string) {
		(&font.Drawer{Dst: small, Src: image.Black, Face: bitmapfont.FaceSC, Dot: fixed.P(x, y)}).DrawString(cell)
	})
	large := image.NewPaletted(image.Rect(0, 0, 2*width, 2*height), colours)
	draw.NearestNeighbor.Scale(large, large.Rect, small, small.Rect, draw.Src, nil)
	var file bytes.Buffer
	if err := png.Encode(&file, large); err != nil {
		log.Fatal(err)
	}
	return file.Bytes()
}
