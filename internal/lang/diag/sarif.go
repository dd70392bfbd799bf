package diag

import (
	"cmp"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/docs/reference"
)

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
		ID    string    `json:"id"`
		Short sarifText `json:"shortDescription"`
		Full  sarifText `json:"fullDescription"`
		Help  sarifText `json:"help"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifResult struct {
		RuleID       string          `json:"ruleId"`
		RuleIndex    int             `json:"ruleIndex"`
		Level        Severity        `json:"level"`
		Message      sarifText       `json:"message"`
		Locations    []sarifLocation `json:"locations"`
		Fingerprints struct {
			Line string `json:"primaryLocationLineHash"`
		} `json:"partialFingerprints,omitzero"`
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
	rules, fingerprints := []sarifRule{}, map[string][]string{}
	for _, d := range list {
		index := slices.IndexFunc(rules, func(rule sarifRule) bool { return rule.ID == d.Code })
		if index < 0 {
			index, rules = len(rules), append(rules, describe(d.Code))
		}
		result := sarifResult{RuleID: d.Code, RuleIndex: index, Level: d.Severity, Locations: []sarifLocation{locate(d.Pos)}}
		result.Message.Text = d.withExample()
		if _, known := fingerprints[d.File]; !known {
			fingerprints[d.File] = fileFingerprints(d.File)
		}
		if lines := fingerprints[d.File]; max(d.Line, 1) <= len(lines) {
			result.Fingerprints.Line = lines[max(d.Line, 1)-1]
		}
		run.Results = append(run.Results, result)
	}
	run.Tool.Driver = sarifDriver{Name: "graphrun", Rules: rules}
	return sarifLog{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []sarifRun{run}}
}

// describe takes a code's rule from the first paragraph of its section in the manual.
func describe(code string) sarifRule {
	_, section, _ := strings.Cut(strings.ReplaceAll(reference.Diagnostics, "\r", ""), "\n### "+code+"\n\n")
	text, _, _ := strings.Cut(section, "\n\n")
	text = regexp.MustCompile(`\[([^][]+)\]\([^)]+\)`).ReplaceAllString(strings.Join(strings.Fields(text), " "), "$1")
	text = regexp.MustCompile(`^(Error|Warning)(, given only by \S+)?\. `).ReplaceAllString(text, "")
	text = cmp.Or(text, code)
	summary, _, _ := strings.Cut(text, ". ")
	help := text + "\n\nFor an example, see " + code + " in graphrun's docs/reference/diagnostics.md."
	return sarifRule{ID: code, Short: sarifText{strings.TrimSuffix(summary, ".")}, Full: sarifText{text}, Help: sarifText{help}}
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
