package discover

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/internal/lang/grammar"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/text/textfile"
)

// A Kind is what a file is to graphrun.
type Kind uint8

// The kinds of file.
const (
	Other Kind = iota
	Flow
	Library
	Test
	Eval
)

// KindOf returns what a file is taken for when it is found in a folder. A nil fsys is the operating system's.
func KindOf(fsys fs.FS, path string) Kind {
	switch {
	case !IsYAML(path):
	case IsTest(path):
		if topKeys(fsys, path)["tests"] || exists(FlowOf(path)) {
			return Test
		}
	case looksLikeEval(fsys, path):
		return Eval
	case looksLikeFlow(fsys, path):
		return Flow
	case looksLikeLibrary(fsys, path):
		return Library
	}
	return Other
}

// SureKindOf is KindOf for an editor, which opens files that nobody would give to validate. It
// passes over another tool's tests, and over a list of nodes that does not say `version: 1`.
func SureKindOf(fsys fs.FS, path string) Kind {
	switch kind := KindOf(fsys, path); {
	case kind == Test && !exists(FlowOf(path)) && len(topKeys(fsys, path)) > 1:
		return Other
	case kind == Flow && !SaysVersion1(fsys, path) && listsNodes(fsys, path):
		return Other
	default:
		return kind
	}
}

func listsNodes(fsys fs.FS, path string) bool {
	n := rootOf(fsys, path).Get("nodes")
	return n != nil && n.Kind == syntax.List
}

// SaysVersion1 reports whether a line of a file says `version: 1`. The rest of it need not parse.
func SaysVersion1(fsys fs.FS, path string) bool {
	data, _ := textfile.ReadFS(fsys, path, syntax.MaxFileSize)
	for line := range strings.Lines(string(data)) {
		if rest, ok := strings.CutPrefix(line, "version:"); ok {
			return slices.Index(strings.Fields(rest), "1") == 0
		}
	}
	return false
}

// DraftKindOf is SureKindOf for a file that is being begun: an empty one that is named as a flow's evaluation
// is, or one with `nodes` or `version: 1` and no key that a flow does not have.
func DraftKindOf(fsys fs.FS, path string) Kind {
	if kind := SureKindOf(fsys, path); kind != Other || !IsYAML(path) {
		return kind
	}
	switch keys := topKeys(fsys, path); {
	case IsEval(path) && exists(FlowOf(path)) && hasOnly(keys, nil):
		return Eval
	case hasOnly(keys, grammar.Flow) && (len(keys) == 1 && keys["nodes"] && !listsNodes(fsys, path) || SaysVersion1(fsys, path)):
		return Flow
	}
	return Other
}
