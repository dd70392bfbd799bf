package pdf

import (
	"bytes"
	"compress/zlib"
	"context"
	"errors"
	"fmt"
	"image/png"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/graphrun/graphrun/internal/search/document/pdf/pdfium"
)

const (
	good   = "(Good) Tj"
	scan   = "ET q 600 0 0 800 0 0 cm /Image Do Q BT "
	opaque = "/Opaque 10 Tf <002100220023002400250026> Tj"

	catalog  = "<< /Type /Catalog /Pages 2 0 R >>"
	onePage  = "<< /Type /Pages /Kids [3 0 R] /Count 1 >>"
	pageDict = "<< /Type /Page /Parent 2 0 R /Contents 4 0 R /Resources << /XObject << /Next 5 0 R >> >> >>"
)

func packed(t *testing.T, content string) string {
	t.Helper()
	var data bytes.Buffer
	w := zlib.NewWriter(&data)
	if _, err := w.Write([]byte(content)); err != nil || w.Close() != nil {
		t.Fatal("cannot compress")
	}
	return data.String()
}

func TestFaultsAreReported(t *testing.T) {
	var lines string
	for n := range 200 {
		lines += fmt.Sprintf("%% %d\n", n*n*n)
	}
	whole := packed(t, "BT /F 10 Tf "+at(50, 700, "Good")+lines+at(50, 600, "Lost")+"ET")
	key := strings.Repeat("ab", 32)
	for _, c := range []struct {
		name  string
		data  []byte
		kept  int
		fault string
	}{
		{"a scan", book(scan, scan, good, scan), 1, "pages 1-2, 4: a picture with no text, so it was not read; name a model that can read it with `ocr`"},
		{"a scan with a stamp", book(scan + at(50, 20, "Scanned with a telephone on the third of May") + at(200, 400, "PAID")), 2, "page 1: a picture"},
		{"a scan with a text layer", book(scan + "3 Tr " + at(50, 400, "Goods that are unused may always be returned.")), 1, ""},
		{"a cover", book(scan+at(200, 400, "Manual"), good, good), 3, ""},
		{"a blank page", book(good, ""), 1, ""},
		{"nothing", book(""), 0, "no text"},
		{"unknown glyphs", book(good, opaque), 1, "page 2: text is left out"},
		{"a font that names the wrong characters", book(good, `(!"#$ %"& '#\(\) *!$+ ,"%-) Tj`), 1, "page 2: text is left out"},
		{"a form within itself", book(good + " /Loop Do"), 1, ""},
		{"a page tree within itself", assemble("", catalog, "<< /Type /Pages /Kids [2 0 R] /Count 1 >>"), 0, "damaged"},
		{"a missing page", bytes.Replace(book(good, good), []byte("10 0 R ]"), []byte("99 0 R ]"), 1), 1, "page 2: damaged"},
		{"a broken stream", assemble("", catalog, onePage, pageDict, stream("/Filter /FlateDecode", "nonsense")), 0, "page 1: damaged"},
		{"half a stream", assemble("", catalog, onePage, pageDict, stream("/Filter /FlateDecode", whole[:len(whole)/2])), 1, "text may be missing"},
		{"a whole stream", assemble("", catalog, onePage, pageDict, stream("/Filter /FlateDecode", whole)), 2, ""},
		{"cut short", book(good)[:200], 0, "damaged"},
		{"too many pages", assemble("", catalog, "<< /Type /Pages /Kids [3 0 R] /Count 10001 >>", pageDict), 0, "limit of 10000"},
		{"a password", assemble("/Encrypt 4 0 R /ID [<01> <01>]", catalog, onePage, "<< /Type /Page >>",
			"<< /Filter /Standard /V 1 /R 2 /P -4 /O <"+key+"> /U <"+key+"> >>"), 0, "encrypted"},
	} {
		got, err := Read(t.Context(), c.data, nil)
		if len(got) != c.kept || (err == nil) != (c.fault == "") || !strings.Contains(fmt.Sprint(err), c.fault) {
			t.Errorf("%s: got %+v and %v, want %d paragraphs and %q", c.name, got, err, c.kept, c.fault)
		}
	}
}

func TestScansGoToTheOCRInOrder(t *testing.T) {
	data := book(scan+at(300, 20, "1"), good, "", opaque+"\f/Rotate 90", scan)
	var sizes []string
	var pictures [][]byte
	ocr := func(page int, picture []byte) (string, error) {
		config, err := png.DecodeConfig(bytes.NewReader(picture))
		sizes, pictures = append(sizes, fmt.Sprint(page, config.Width, config.Height)), append(pictures, picture)
		return map[int]string{1: "# One", 4: "Four"}[page], err
	}
	got, err := Read(t.Context(), data, ocr)
	want := []Paragraph{{Markdown: "# One", Page: 1}, {Text: "Good", Page: 2}, {Markdown: "Four", Page: 4}}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("error %v, paragraphs (-want +got):\n%s", err, diff)
	}
	if want := []string{"1 1500 2000", "4 2000 1500", "5 1500 2000"}; !slices.Equal(sizes, want) {
		t.Fatalf("pages and pixels %q, want %q", sizes, want)
	}
	picture, _ := png.Decode(bytes.NewReader(pictures[2]))
	if gray, _, _, _ := picture.At(700, 900).RGBA(); gray>>8 != 'x' {
		t.Errorf("the picture's grey is %d, want %d", gray>>8, 'x')
	}
	busy, calls := errors.New("busy"), 0
	got, err = Read(t.Context(), data, func(_ int, picture []byte) (string, error) {
		if calls++; !bytes.Equal(picture, pictures[0]) {
			t.Error("the same page gave other bytes")
		}
		return "", busy
	})
	if !errors.Is(err, busy) || got != nil || calls != 1 {
		t.Errorf("got %v and %v after %d calls, want only the first failure", got, err, calls)
	}
}

// All the readers wait in their OCR for each other, which they could not if each held one of PDFium's instances.
func TestMoreReadersThanInstances(t *testing.T) {
	const readers = 6
	var done, waiting sync.WaitGroup
	waiting.Add(readers)
	for n := range readers {
		done.Go(func() {
			name := fmt.Sprint("File ", n)
			got, err := Read(t.Context(), book("("+name+") Tj", scan+"\f/MediaBox [0 0 600 6]"), func(int, []byte) (string, error) {
				waiting.Done()
				waiting.Wait()
				return "Scan", nil
			})
			if !slices.Equal(outline(got), []string{name, "Scan"}) || err != nil {
				t.Errorf("%s: got %v and %v", name, got, err)
			}
		})
	}
	done.Wait()
}

func TestALongFileKeepsItsOrder(t *testing.T) {
	var pages, want []string
	for n := range 2*sharePages + 1 {
		pages, want = append(pages, at(50, 400, fmt.Sprint("Item ", n))), append(want, fmt.Sprint("Item ", n))
	}
	if got, err := Read(t.Context(), book(pages...), nil); !slices.Equal(outline(got), want) || err != nil {
		t.Errorf("got %q and %v", outline(got), err)
	}
}

// Each form draws the next one ten times, so the page would take for ever.
func TestAnEndlessPageIsInterruptedAndSpoilsNoOther(t *testing.T) {
	objects := []string{catalog, onePage, pageDict, stream("", "/Next Do")}
	for n := 6; n < 20; n++ {
		objects = append(objects, stream(fmt.Sprintf("/Subtype /Form /Resources << /XObject << /Next %d 0 R >> >>", n), strings.Repeat("/Next Do ", 10)))
	}
	stopped := errors.New("stopped")
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	endless := file{data: assemble("", objects...)}
	err := endless.withDocument(ctx, func(_ context.Context, doc *pdfium.Document) error {
		defer time.AfterFunc(time.Millisecond, func() { cancel(stopped) }).Stop()
		for {
			if _, err := doc.Page(0); err != nil {
				return err
			}
		}
	})
	if !errors.Is(err, stopped) {
		t.Errorf("got %v, want the cause of the interruption", err)
	}
	if got, err := Read(ctx, book(good), nil); !errors.Is(err, stopped) || got != nil {
		t.Errorf("after the interruption, got %v and %v", got, err)
	}
	if got, err := Read(t.Context(), book(good), nil); len(got) != 1 || err != nil {
		t.Errorf("the next file gave %v and %v", got, err)
	}
}

func FuzzContent(f *testing.F) {
	f.Add(`[(a-) 9 (b\1)] TJ T* /Mapped 20 Tf <00010007> ' q 1 0 0 1 2 3 cm /Form Do Q /Span << /ActualText (x) >> BDC /GBK 9 Tf 1 2 (a) " EMC`)
	f.Add(grid([]float64{45, 145, 245}, []float64{712, 696, 680, 660}) + rowsAt([]float64{50, 150}, 700, 16, "a:|b", "1|2", "|c"))
	f.Fuzz(func(t *testing.T, content string) {
		if _, err := Read(t.Context(), book(content), nil); errors.Is(err, errLayout) {
			t.Error(err)
		}
	})
}
