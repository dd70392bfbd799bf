package cli

import (
	"os"
	"runtime"
	"runtime/debug"
)

// These are sizes that the heap may reach before garbage is first collected.
const (
	goHeap      = 4 << 20   // Go's own
	usualHeap   = 64 << 20  // most commands have ended by then
	heapPerLine = 160 << 10 // about what a line of a batch allocates for a call of a model
	largestHeap = 192 << 20
)

// delayFirstCollection leaves later collections as they are. It must come before the first.
func delayFirstCollection(heap int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(100 * (heap / goHeap))
		runtime.AddCleanup(new([]byte), func(percent int) { debug.SetGCPercent(percent) }, 100)
	}
}

// makeRoomForLines spares the start of a wide batch a collection, which would scan the stack of every line under way.
func makeRoomForLines(concurrency int) {
	var stats debug.GCStats
	debug.ReadGCStats(&stats)
	if heap := min(concurrency, largestHeap/heapPerLine) * heapPerLine; heap > usualHeap && stats.NumGC == 0 {
		delayFirstCollection(heap)
	}
}
