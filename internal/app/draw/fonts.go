package draw

import (
	"image"
	"os"
	"path/filepath"
	"runtime"

	"github.com/fogleman/gg"
	"github.com/golang/freetype/truetype"
	"github.com/hajimehoshi/bitmapfont/v3"
	"golang.org/x/image/draw"
	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gomono"
	"golang.org/x/image/font/gofont/gomonobold"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

// systemFonts returns where this kind of system keeps outlines of Chinese.
func systemFonts() []string {
	switch runtime.GOOS {
	case "darwin":
		return []string{"/System/Library/Fonts/Hiragino Sans GB.ttc", "/System/Library/Fonts/STHeiti Light.ttc"}
	case "windows":
		folder := filepath.Join(os.Getenv("WINDIR"), "Fonts")
		return []string{filepath.Join(folder, "msyh.ttc"), filepath.Join(folder, "simhei.ttf")}
	}
	var files []string
	for _, name := range []string{"NotoSansCJK-Regular.ttc", "wqy-microhei.ttc", "wqy-zenhei.ttc", "DroidSansFallbackFull.ttf"} {
		for _, folder := range []string{"/usr/share/fonts/*/", "/usr/share/fonts/*/*/"} {
			found, _ := filepath.Glob(folder + name) // the patterns are well formed
			files = append(files, found...)
		}
	}
	return files
}

// A typeface is a font of outlines.
type typeface struct {
	has func(r rune) bool
	at  func(size float64) font.Face
}

// parseTypeface reads the face with that index, if data is a collection. Neither
// library reads all fonts: one knows no PostScript outlines, and the other
// refuses WenQuanYi's unaligned tables.
func parseTypeface(data []byte, index int) (*typeface, error) {
	if f, err := truetype.Parse(data); err == nil {
		return &typeface{
			has: func(r rune) bool { return f.Index(r) != 0 },
			at:  func(size float64) font.Face { return truetype.NewFace(f, &truetype.Options{Size: size}) },
		}, nil
	}
	collection, err := opentype.ParseCollection(data)
	if err != nil {
		return nil, err
	}
	f, err := collection.Font(index)
	return &typeface{
		has: func(r rune) bool {
			glyph, err := f.GlyphIndex(nil, r)
			return err == nil && glyph != 0
		},
		at: func(size float64) font.Face {
			face, _ := opentype.NewFace(f, &opentype.FaceOptions{Size: size, DPI: 72}) // it never fails
			return face
		},
	}, err
}

func readTypeface(file string) (*typeface, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	if filepath.Base(file) == "NotoSansCJK-Regular.ttc" {
		return parseTypeface(data, 2) // after the Japanese and Korean forms of the characters
	}
	return parseTypeface(data, 0)
}

// A typesetter takes each character from the first font that has it: Go Mono,
// then the system's, then a built-in bitmap font that covers Chinese, Japanese
// and Korean.
type typesetter struct {
	scale    float64
	bold     *typeface
	outlines []*typeface
	unread   []string // files of more outlines, read when a character needs them
	faces    map[faceKey]font.Face
}

type faceKey struct {
	*typeface // nil for the bitmaps
	size      float64
}

func newTypesetter(files []string, scale float64) (*typesetter, error) {
	regular, err := parseTypeface(gomono.TTF, 0)
	if err != nil {
		return nil, err
	}
	bold, err := parseTypeface(gomonobold.TTF, 0)
	return &typesetter{scale: scale, bold: bold, outlines: []*typeface{regular}, unread: files, faces: map[faceKey]font.Face{}}, err
}

// write centres each character in the room that the layout gave it.
func (w *typesetter) write(canvas *gg.Context, t text) {
	size := t.size * w.scale
	x, y := t.at.X*w.scale-textWidth(t.content, size)/2, t.at.Y*w.scale
	canvas.SetHexColor(t.colour)
	for _, r := range t.content {
		room := advance(r) * size
		canvas.SetFontFace(w.face(faceKey{w.typefaceFor(r, t.bold), size}))
		canvas.DrawStringAnchored(string(r), x+room/2, y, 0.5, 0)
		x += room
	}
}

func (w *typesetter) face(key faceKey) font.Face {
	if key.typeface == nil {
		return enlarged{bitmapfont.FaceSC, key.size / bitmapSize}
	}
	if w.faces[key] == nil {
		w.faces[key] = key.at(key.size)
	}
	return w.faces[key]
}

func (w *typesetter) typefaceFor(r rune, bold bool) *typeface {
	if bold && w.bold.has(r) {
		return w.bold
	}
	for i := 0; i < len(w.outlines) || w.readAnother(); i++ {
		if w.outlines[i].has(r) {
			return w.outlines[i]
		}
	}
	return nil
}

// readAnother adds the next font that can be read, and reports whether there was one.
func (w *typesetter) readAnother() bool {
	for len(w.unread) > 0 {
		f, err := readTypeface(w.unread[0])
		if w.unread = w.unread[1:]; err == nil {
			w.outlines = append(w.outlines, f)
			return true
		}
	}
	return false
}

// bitmapSize is the size that the bitmap font was drawn at, in pixels.
const bitmapSize = 12

// enlarged scales a bitmap face smoothly.
type enlarged struct {
	font.Face
	factor float64
}

func (e enlarged) Glyph(dot fixed.Point26_6, r rune) (image.Rectangle, image.Image, image.Point, fixed.Int26_6, bool) {
	from, mask, origin, width, ok := e.Face.Glyph(fixed.Point26_6{}, r)
	if !ok {
		return from, mask, origin, width, false
	}
	grow := func(p image.Point) image.Point {
		return image.Pt(int(float64(p.X)*e.factor), int(float64(p.Y)*e.factor))
	}
	large := image.NewAlpha(image.Rectangle{Max: grow(from.Size())})
	draw.CatmullRom.Scale(large, large.Rect, mask, image.Rectangle{origin, origin.Add(from.Size())}, draw.Src, nil)
	at := large.Rect.Add(grow(from.Min)).Add(image.Pt(dot.X.Round(), dot.Y.Round()))
	return at, large, image.Point{}, e.grow(width), true
}

func (e enlarged) GlyphAdvance(r rune) (fixed.Int26_6, bool) {
	width, ok := e.Face.GlyphAdvance(r)
	return e.grow(width), ok
}

func (e enlarged) grow(v fixed.Int26_6) fixed.Int26_6 { return fixed.Int26_6(float64(v) * e.factor) }
