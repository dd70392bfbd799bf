package flowtest

import (
	"encoding/xml"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/graphrun/graphrun/internal/app/scorecard"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lists"
)

type junitTotals struct {
	Tests    int     `xml:"tests,attr"`
	Failures int     `xml:"failures,attr"`
	Errors   int     `xml:"errors,attr"`
	Time     seconds `xml:"time,attr"`
}

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	junitTotals
	Suites []*junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitTotals
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr"`
	Line    int           `xml:"line,attr,omitempty"`
	Time    seconds       `xml:"time,attr"`
	Failure *junitFailure `xml:"failure"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

type seconds time.Duration

func (s seconds) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%.3f", time.Duration(s).Seconds()), nil
}

func (t *junitTotals) add(r Result) {
	t.Tests++
	t.Time += seconds(r.Duration)
	if !r.Passed {
		t.Failures++
	}
}

// JUnit returns results in the XML that CI systems read, with a suite for each file.
func JUnit(results []Result) ([]byte, error) {
	var report junitReport
	var suite *junitSuite
	for _, r := range results {
		file := filepath.ToSlash(r.File)
		if suite == nil || suite.Name != file {
			suite = &junitSuite{Name: file}
			report.Suites = append(report.Suites, suite)
		}
		c := junitCase{Name: r.Name, Class: file, File: file, Line: r.Line, Time: seconds(r.Duration)}
		for _, failure := range r.Failures {
			if c.Failure == nil {
				headline, _, _ := strings.Cut(failure.Message, "\n")
				c.Failure = &junitFailure{Message: headline}
			}
			c.Failure.Text += failure.String() + "\n"
		}
		suite.Cases = append(suite.Cases, c)
		suite.add(r)
		report.add(r)
	}
	data, err := xml.MarshalIndent(report, "", "  ")
	return fmt.Appendf(nil, "%s%s\n", xml.Header, data), err
}

// EvalJUnit has a test for each score, which fails as it would fail the evaluation,
// and one for each case, which fails if the case failed or got 0 for a score.
func EvalJUnit(cards []*scorecard.Evaluation) ([]byte, error) {
	var results []Result
	for _, card := range cards {
		add := func(name string, at diag.Pos, took time.Duration, faults []string) {
			failures := lists.Map(faults, func(fault string) Failure { return Failure{Pos: at, Message: fault} })
			results = append(results, Result{File: card.File, Name: name, Passed: len(faults) == 0, Failures: failures, Duration: took})
			if at.File == card.File {
				results[len(results)-1].Line = at.Line
			}
		}
		for _, s := range card.InOrder() {
			add("score "+s.Name, diag.Pos{File: card.File, Line: s.Line}, 0, s.Faults())
		}
		for _, c := range card.Results {
			add("case "+c.Name(), diag.Pos{File: c.File, Line: c.Line}, time.Duration(c.Milliseconds)*time.Millisecond, c.Faults())
		}
	}
	return JUnit(results)
}
