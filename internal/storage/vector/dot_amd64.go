//go:build !purego

package vector

import "golang.org/x/sys/cpu"

func dot(a, b []float32) float32 {
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		return dotAVX2(a, b)
	}
	return portableDot(a, b)
}

// dotAVX2 needs slices of one length.
//
//go:noescape
func dotAVX2(a, b []float32) float32
