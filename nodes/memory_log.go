package nodes

import (
	"cmp"
	"fmt"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/search/memory"
	"github.com/graphrun/graphrun/internal/text/phrase"
)

const maxLogged = 200 // characters of a memory

// logChanges tells the history what was stored. Turns are only counted, as the thread has their text.
func (mem *memoryAccess) logChanges(changes []memory.Change) {
	turns := 0
	for _, c := range changes {
		text := memory.Clip(cmp.Or(c.Text, value.Text(c.Value)), maxLogged)
		switch {
		case c.Op == memory.Learnt:
		case c.Op == memory.Retract:
			mem.task.Log("Withdrew " + c.Key)
		case c.Kind == memory.KindTurn:
			turns++
		case c.Key == "":
			mem.task.Log("Remembered: " + text)
		default:
			mem.task.Log(fmt.Sprintf("Remembered as %s: %s", c.Key, text))
		}
	}
	if turns > 0 {
		mem.task.Log("Remembered " + phrase.Count(turns, "turn"))
	}
}

// logForgotten only counts, or the history would keep what was to be erased.
func (mem *memoryAccess) logForgotten(n int) {
	mem.task.Log("Forgot " + phrase.Count(n, "record"))
}
