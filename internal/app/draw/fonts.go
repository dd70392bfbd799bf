package draw

import (
	"encoding/binary"
	"image"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/hajimehoshi/bitmapfont/v3"
	"golang.org/x/image/draw"
	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gomono"
	"golang.org/x/image/font/gofont/gomonobold"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

// systemFonts returns where this kind of system keeps fonts for Chinese.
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

// readFont returns nil for a file that cannot be read.
func readFont(file string) *opentype.Font {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil
	}
	index := 0
	if name := filepath.Base(file); name == "NotoSansCJK-Regular.ttc" {
		index = 2 // after the Japanese and Korean forms of the characters
	} else if strings.HasPrefix(name, "wqy-") {
		data = alignTables(data)
	}
	collection, err := opentype.ParseCollection(data)
	if err != nil {
		return nil
	}
	f, _ := collection.Font(index)
	return f
}

// alignTables copies the tables of a collection's first font to offsets that are
// multiples of four. The library insists on that, and WenQuanYi's fonts ignore it.
func alignTables(data []byte) []byte {
	bytesAt := func(offset, length uint32) []byte { // cut short where a damaged file ends
		size := uint64(len(data))
		return data[min(uint64(offset), size):min(uint64(offset)+uint64(length), size)]
	}
	numberAt := func(offset uint32) uint32 {
		var number [4]byte
		copy(number[:], bytesAt(offset, 4))
		return binary.BigEndian.Uint32(number[:])
	}
	const maxTables = 64
	header := numberAt(12)
	for i := range min(numberAt(header+4)>>16, maxTables) {
		entry := header + 12 + 16*i // a tag, a checksum, an offset and a length
		table := bytesAt(numberAt(entry+8), numberAt(entry+12))
		data = append(data, make([]byte, -len(data)&3)...)
		copy(bytesAt(entry+8, 4), binary.BigEndian.AppendUint32(nil, uint32(len(data))))
		data = append(data, table...)
	}
	return data
}

// A fontSet takes each character from the first font that has it: Go Mono,
// then the system's, then a built-in bitmap font that covers Chinese, Japanese
// and Korean.
type fontSet struct {
	regular, bold *opentype.Font
	system        []func() *opentype.Font // each is read when a character first needs it
	faces         map[faceKey]font.Face
}

type faceKey struct {
	font *opentype.Font
	size float64
}

func newFontSet(files []string) *fontSet {
	s := &fontSet{faces: map[faceKey]font.Face{}}
	s.regular, _ = opentype.Parse(gomono.TTF) // the built-in fonts always parse
	s.bold, _ = opentype.Parse(gomonobold.TTF)
	for _, file := range files {
		s.system = append(s.system, sync.OnceValue(func() *opentype.Font { return readFont(file) }))
	}
	return s
}

// write centres each character in the room that the layout gave it.
func (s *fontSet) write(c *canvas, t text) {
	size := t.size * c.scale
	x, y := t.at.X*c.scale-textWidth(t.content, size)/2, t.at.Y*c.scale
	drawer := font.Drawer{Dst: c.RGBA, Src: paint(t.colour)}
	for _, r := range t.content {
		room := advance(r) * size
		drawer.Face = s.face(r, t.bold, size)
		drawer.Dot = fixed.Point26_6{X: fixed.Int26_6((x+room/2)*64) - drawer.MeasureString(string(r))/2, Y: fixed.I(int(y + 0.5))}
		drawer.DrawString(string(r))
		x += room
	}
}

func (s *fontSet) face(r rune, bold bool, size float64) font.Face {
	key := faceKey{s.regular, size}
	if bold {
		key.font = s.bold
	}
	for i := 0; !hasGlyph(key.font, r); i++ {
		if i == len(s.system) {
			return enlarged{bitmapfont.FaceSC, size / bitmapSize}
		}
		key.font = s.system[i]()
	}
	if s.faces[key] == nil {
		s.faces[key], _ = opentype.NewFace(key.font, &opentype.FaceOptions{Size: size, DPI: 72}) // it never fails
	}
	return s.faces[key]
}

func hasGlyph(f *opentype.Font, r rune) bool {
	if f == nil {
		return false
	}
	glyph, err := f.GlyphIndex(nil, r)
	return err == nil && glyph != 0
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
