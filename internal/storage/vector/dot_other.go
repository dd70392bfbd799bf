//go:build (!amd64 && !arm64) || purego

package vector

func dot(a, b []float32) float32 { return portableDot(a, b) }
