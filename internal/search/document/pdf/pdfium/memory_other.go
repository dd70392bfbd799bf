//go:build !unix

package pdfium

import "context"

func withMappedMemory(ctx context.Context) context.Context { return ctx }
