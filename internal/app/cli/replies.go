package cli

import (
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/service"
)

// replyPrinter returns a merger that prints a run's replies, with an empty line between them.
func replyPrinter(out *stream, whole bool) *service.ReplyMerger {
	printed, midLine := false, false
	return &service.ReplyMerger{
		Whole: whole,
		Write: func(text string, first bool) {
			if first && printed {
				text = "\n" + text
			}
			printed, midLine = true, !strings.HasSuffix(text, "\n")
			out.printf("%s", out.safe(text))
		},
		End: func(error) {
			if midLine {
				out.printf("\n")
			}
		},
	}
}

// recovers reports whether a run can go on after a model's stream has broken off.
func recovers(g *engine.Graph, seen map[*engine.Graph]bool) bool {
	if seen[g] {
		return false
	}
	seen[g] = true
	return slices.ContainsFunc(g.Nodes, func(n engine.Node) bool {
		return n.Attempts > 1 || n.OnError != "" || slices.ContainsFunc(n.Subflows, func(sub *engine.Graph) bool { return recovers(sub, seen) })
	})
}
