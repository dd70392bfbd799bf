package dsl_test

import (
	"strings"
	"testing"

	"github.com/graphrun/graphrun/dsl"
)

func FuzzCheck(f *testing.F) {
	for _, s := range samples(f) {
		f.Add(s.text)
	}
	f.Add(ordinaryFlow)
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "file") || strings.Contains(text, "flow") {
			return // a made-up path could name any file on this machine
		}
		found := check(text)
		for _, d := range found {
			if d.Line < 1 || d.Code == "" || strings.Contains(d.Message, "%!") && !strings.Contains(text, "%") {
				t.Errorf("a faulty finding: %#v", d)
			}
		}
		flow, err := dsl.Compile(sourceOf(text), dsl.Options{Getenv: noEnvironment, NoWarnings: true})
		if (err != nil) != found.HasErrors() {
			t.Fatalf("Compile gives %v, and Check %v", err, found)
		}
		if err != nil {
			return
		}
		must(t, flow.Close())
		if change, err := dsl.Diff(sourceOf(text), sourceOf(text), dsl.Options{Getenv: noEnvironment}); err != nil || len(change.Findings) > 0 {
			t.Errorf("the flow differs from itself: %v, %v", change, err)
		}
	})
}
