package draw

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/image/font/gofont/gomono"
)

func TestAFontWithUnalignedTablesIsRead(t *testing.T) {
	header := []byte("ttcf\x00\x01\x00\x00\x00\x00\x00\x01\x00\x00\x00\x11\x00") // one font, at byte 17
	data := slices.Concat(header, gomono.TTF)
	for i := range int(binary.BigEndian.Uint16(gomono.TTF[4:])) {
		offset := data[len(header)+12+16*i+8:]
		binary.BigEndian.PutUint32(offset, binary.BigEndian.Uint32(offset)+uint32(len(header)))
	}
	for _, size := range []int{len(data), 100, 14, 0} {
		file := filepath.Join(t.TempDir(), "wqy-test.ttc")
		if err := os.WriteFile(file, data[:size], 0o600); err != nil {
			t.Fatal(err)
		}
		if got := hasGlyph(readFont(file), 'a'); got != (size == len(data)) {
			t.Errorf("%d of %d bytes: readable is %v", size, len(data), got)
		}
	}
}
