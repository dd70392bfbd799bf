package diag

import (
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"slices"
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

// The part of SARIF 2.1.0 that code-scanning services read.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		ColumnKind string        `json:"columnKind"`
		Results    []sarifResult `json:"results"`
	}
	sarifDriver struct {
		Name  string      `json:"name"`
		Rules []sarifRule `json:"rules"`
	}
	sarifRule struct {
		ID string `json:"id"`
	}
	sarifResult struct {
		RuleID    string   `json:"ruleId"`
		RuleIndex int      `json:"ruleIndex"`
		Level     Severity `json:"level"`
		Message   struct {
			Text string `json:"text"`
		} `json:"message"`
		Locations []sarifLocation `json:"locations"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region sarifRegion `json:"region,omitzero"`
		} `json:"physicalLocation"`
	}
	sarifRegion struct {
		StartLine   int `json:"startLine"`
		StartColumn int `json:"startColumn,omitzero"`
		EndColumn   int `json:"endColumn,omitzero"`
	}
)

func newSARIF(list List) sarifLog {
	run := sarifRun{ColumnKind: "unicodeCodePoints", Results: []sarifResult{}}
	rules := []sarifRule{}
	for _, d := range list {
		index := slices.Index(rules, sarifRule{d.Code})
		if index < 0 {
			index, rules = len(rules), append(rules, sarifRule{d.Code})
		}
		result := sarifResult{RuleID: d.Code, RuleIndex: index, Level: d.Severity, Locations: []sarifLocation{locate(d.Pos)}}
		result.Message.Text = d.withExample()
		run.Results = append(run.Results, result)
	}
	run.Tool.Driver = sarifDriver{Name: "graphrun", Rules: rules}
	return sarifLog{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []sarifRun{run}}
}

func locate(pos Pos) sarifLocation {
	var location sarifLocation
	location.Physical.Artifact.URI = fileURI(pos.File)
	region := &location.Physical.Region
	region.StartLine = pos.Line
	if pos.Line > 0 && pos.Column > 0 {
		region.StartColumn, region.EndColumn = pos.Column, pos.Column+max(pos.Length, 1)
	}
	return location
}

func fileURI(path string) string {
	uri := url.URL{Path: filepath.ToSlash(path)}
	if filepath.IsAbs(path) {
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
	}
	return uri.String()
}
