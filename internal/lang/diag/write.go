package diag

import (
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strings"
)

// Write prints list in the format "text", "json", "sarif" or "github".
// Only text has colour.
func Write(w io.Writer, list List, format string, colour bool) (err error) {
	switch format {
	case "text":
		_, err = io.WriteString(w, text(list, newPalette(colour)))
	case "json":
		err = writeJSON(w, append(List{}, list...))
	case "sarif":
		err = writeJSON(w, newSARIF(list))
	case "github":
		_, err = io.WriteString(w, annotations(list))
	default:
		err = fmt.Errorf("unknown format %q; the formats are text, json, sarif and github", format)
	}
	return err
}

func writeJSON(w io.Writer, v any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(v)
}

// annotations returns one GitHub Actions workflow command for each finding.
func annotations(list List) string {
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	var out strings.Builder
	for _, d := range list {
		fmt.Fprintf(&out, "::%s file=%s", d.Severity, property.Replace(filepath.ToSlash(d.File)))
		if d.Line > 0 {
			fmt.Fprintf(&out, ",line=%d", d.Line)
		}
		if d.Line > 0 && d.Column > 0 {
			fmt.Fprintf(&out, ",col=%d,endColumn=%d", d.Column, d.Column+max(d.Length, 1)-1)
		}
		fmt.Fprintf(&out, ",title=%s::%s\n", property.Replace(d.Code), escapeControls(data.Replace(d.withExample())))
	}
	return out.String()
}
