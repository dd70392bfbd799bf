package cli

import (
	"os"
	"runtime"
	"runtime/debug"
)

// delayFirstCollection lets the heap reach 64 MB, in place of 4, before garbage
// is first collected. Most commands have ended by then.
func delayFirstCollection() {
	if os.Getenv("GOGC") == "" {
		usual := debug.SetGCPercent(1600)
		runtime.AddCleanup(new([]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
	}
}
