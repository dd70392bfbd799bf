// Package filetest makes files for tests.
package filetest

import (
	"bytes"
	"image"
	"image/png"
	"math/rand/v2"
)

// Picture returns a PNG of exactly size bytes, which is at least 100. Noise after
// its end fills it up, so that it does not compress.
func Picture(size int) []byte {
	var small bytes.Buffer
	_ = png.Encode(&small, image.NewGray(image.Rect(0, 0, 40, 30))) // a buffer takes every write
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // never fails
	copy(data, small.Bytes())
	return data
}
