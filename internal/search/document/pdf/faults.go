package pdf

import (
	"bytes"
	"compress/flate"
	"context"
	"encoding/binary"
	"errors"
	"hash/adler32"
	"io"
	"strconv"
	"strings"
)

const maxCheckedBytes = 512 << 20 // of streams, unpacked

// hasBrokenStream reports whether some compressed drawing instructions do not unpack. PDFium draws what it can of
// them, and does not say that the rest is lost.
func hasBrokenStream(ctx context.Context, data []byte) bool {
	unpacker, left, buffer := flate.NewReader(nil), int64(maxCheckedBytes), make([]byte, 32<<10)
	for left > 0 && ctx.Err() == nil {
		head, rest, _ := bytes.Cut(data, []byte("stream"))
		body, rest, found := bytes.Cut(rest, []byte("endstream"))
		if data = rest; !found {
			break
		}
		if body = bytes.TrimLeft(body, " \r\n"); len(body) < 3 || !holdsInstructions(head[bytes.LastIndex(head, []byte("obj"))+1:]) {
			continue
		}
		packed, sum := bytes.NewReader(body[2:]), adler32.New() // after zlib's header
		_ = unpacker.(flate.Resetter).Reset(packed, nil)        // it cannot fail
		n, err := io.CopyBuffer(sum, io.LimitReader(unpacker, left), buffer)
		left -= n
		// Some writers leave out the last block or the checksum.
		unfinished := bytes.HasSuffix(bytes.TrimRight(body, "\r\n"), []byte{0, 0, 0xff, 0xff})
		trailer := body[len(body)-packed.Len():]
		if left > 0 && !unfinished && (err != nil || len(trailer) >= 4 && binary.BigEndian.Uint32(trailer) != sum.Sum32()) {
			return true
		}
	}
	return false
}

// holdsInstructions tells the dictionary of a page's or form's stream from that of a picture, font or attachment.
func holdsInstructions(dict []byte) bool {
	has := func(key string) bool { return bytes.Contains(dict, []byte(key)) }
	return has("/FlateDecode") && !has("/ASCII") && (has("/Form") || !has("/Subtype") && !has("/Type") && !has("/Length1"))
}

// pageFaults gathers the pages that share a cause, so that a long scan makes one message.
type pageFaults []pageFault

type pageFault struct {
	cause string
	pages []int
}

func (f *pageFaults) add(page int, err error) {
	if err == nil {
		return
	}
	for i, known := range *f {
		if known.cause == err.Error() {
			(*f)[i].pages = append((*f)[i].pages, page)
			return
		}
	}
	*f = append(*f, pageFault{err.Error(), []int{page}})
}

func (f pageFaults) err() error {
	var parts []string
	for _, fault := range f {
		parts = append(parts, pageRanges(fault.pages)+": "+fault.cause)
	}
	if parts == nil {
		return nil
	}
	return errors.New(strings.Join(parts, "; "))
}

func pageRanges(pages []int) string {
	if len(pages) == 1 {
		return "page " + strconv.Itoa(pages[0])
	}
	var ranges []string
	for i := 0; i < len(pages); i++ {
		first := i
		for i+1 < len(pages) && pages[i+1] == pages[i]+1 {
			i++
		}
		text := strconv.Itoa(pages[first])
		if i > first {
			text += "-" + strconv.Itoa(pages[i])
		}
		ranges = append(ranges, text)
	}
	return "pages " + strings.Join(ranges, ", ")
}
