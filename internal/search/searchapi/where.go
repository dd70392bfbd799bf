package searchapi

import (
	"math"
	"path"
	"slices"

	"github.com/graphrun/graphrun/engine/value"
)

// FolderKey is the key of Query.Where that is about a passage's source, and not its meta.
const FolderKey = "folder"

// Admits reports whether a passage matches Where.
func (q Query) Admits(passage value.Document) bool {
	for key, wanted := range q.Where {
		held := MetaTexts(passage.Meta[key])
		if key == FolderKey {
			held = Folders(passage.Source)
		}
		if !slices.ContainsFunc(held, func(text string) bool { return slices.Contains(wanted, text) }) {
			return false
		}
	}
	return true
}

// MetaTexts returns the texts that a value of meta matches: a scalar's own, or those of a list's scalars.
func MetaTexts(v any) (texts []string) {
	list, isList := value.Elements(v)
	if !isList {
		list = []any{v}
	}
	for _, element := range list {
		switch element.(type) {
		case string, int, float64, bool:
			texts = append(texts, value.Text(element))
		}
		if f, isFloat := element.(float64); isFloat && f == math.Trunc(f) { // data frames export 2 as 2.0
			texts = append(texts, value.Text(f)+".0")
		}
	}
	return texts
}

// Folders returns the folders that hold a source, at any depth, as clean slash paths.
func Folders(source string) (folders []string) {
	for at := path.Clean(source); path.Base(at) != ".." && at != path.Dir(at); {
		at = path.Dir(at)
		folders = append(folders, at)
	}
	return folders
}
