package tokens

import (
	"strings"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/text/media"
)

// Only a file's type and size are known without opening it, so these are rough.
const (
	pictureTokens       = 1200 // providers shrink a large picture to about this
	textBytesPerToken   = 4
	packedBytesPerToken = 40     // a PDF or an Office file is mostly fonts and pictures
	maxPackedTokens     = 50_000 // and more so the larger it is
)

// OfFile estimates the tokens that a file takes in a request.
func OfFile(f value.File) int {
	switch {
	case media.IsPicture(f.MediaType):
		return pictureTokens
	case f.MediaType == media.PDF || strings.Contains(f.MediaType, "officedocument"):
		return min(max(f.Size/packedBytesPerToken, pictureTokens), maxPackedTokens)
	default:
		return Count(f.Name) + max(f.Size, 0)/textBytesPerToken
	}
}
