//go:build !unix

package knowledge

import (
	"time"

	"github.com/graphrun/graphrun/internal/search/document"
)

func changeTime(file document.File) time.Time { return file.ModTime }
