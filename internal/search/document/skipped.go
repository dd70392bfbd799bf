package document

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

func countExtensions(files map[string]string) map[string]int {
	counts := map[string]int{}
	for _, extension := range files {
		counts[extension]++
	}
	return counts
}

// DescribeSkipped puts Listing.Skipped into one line, with what would get those files read.
func DescribeSkipped(counts map[string]int) string {
	const most = 12
	extensions := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) })
	var kinds, advice []string
	others := 0
	for i, extension := range extensions {
		if i < most {
			kinds = append(kinds, fmt.Sprint(counts[extension], " ", cmp.Or(extension, "with no extension")))
		} else {
			others += counts[extension]
		}
		if next := adviceOn(extension); next != "" && !slices.Contains(advice, next) {
			advice = append(advice, next)
		}
	}
	if others > 0 {
		kinds = append(kinds, fmt.Sprint(others, " more"))
	}
	return strings.Join(append([]string{"files passed over: " + strings.Join(kinds, ", ")}, advice...), "; ")
}

func adviceOn(extension string) string {
	switch form, _ := formatOf(extension); {
	case form.isPicture:
		return "to read pictures, name a model with `ocr`"
	case form.isData:
		return `to read JSON or YAML, name it in ` + "`files`" + `, as in "FOLDER/**/*.{json,yaml,yml}"`
	case isOldOffice(extension):
		return "save old Office files as .docx, .xlsx or .pptx"
	}
	return ""
}

func isOldOffice(extension string) bool {
	return extension == ".doc" || extension == ".xls" || extension == ".ppt"
}
