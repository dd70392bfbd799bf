//go:build unix

package pdfium

import (
	"context"

	"github.com/samyfodil/wazy/api"
	"golang.org/x/sys/unix"
)

// withMappedMemory keeps PDFium's memory outside Go's heap. It then grows without being copied, and goes back to the
// system as soon as a file is closed.
func withMappedMemory(ctx context.Context) context.Context {
	return api.WithMemoryAllocator(ctx, api.MemoryAllocatorFunc(func(_, limit uint64) api.LinearMemory {
		memory, _ := unix.Mmap(-1, 0, int(limit), unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON) // if it fails, so does Reallocate
		return mappedMemory(memory)
	}))
}

type mappedMemory []byte

func (m mappedMemory) Reallocate(size uint64) []byte {
	if size > uint64(len(m)) || unix.Mprotect(m[:size], unix.PROT_READ|unix.PROT_WRITE) != nil {
		return nil
	}
	return m[:size:size]
}

func (m mappedMemory) Free() { _ = unix.Munmap(m) }
