//go:build !purego

package vector

const block = 16

func dot(a, b []float32) float32 {
	whole := len(a) / block * block
	var lanes [4]float32
	dotNEON(a[:whole], b[:whole], &lanes)
	return lanes[0] + lanes[1] + (lanes[2] + lanes[3]) + portableDot(a[whole:], b[whole:])
}

// dotNEON needs slices of one length, in whole blocks. The lanes add up to their product.
//
//go:noescape
func dotNEON(a, b []float32, lanes *[4]float32)
