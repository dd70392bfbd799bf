//go:build unix

package knowledge

import (
	"time"

	"golang.org/x/sys/unix"

	"github.com/graphrun/graphrun/internal/search/document"
)

// changeTime returns when a file last changed in any way. Unlike the time of
// modification, no program can set it back.
func changeTime(file document.File) time.Time {
	var stat unix.Stat_t
	if unix.Stat(file.Path, &stat) != nil {
		return file.ModTime
	}
	return time.Unix(stat.Ctim.Unix())
}
