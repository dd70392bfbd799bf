package dsl_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/internal/lang/inspect"
)

func calling(file string) string {
	return completed("nodes:\n  a: {type: flow, file: '" + file + "'}\n")
}

func saying(text string) string { return completed("nodes:\n  a: {type: reply, text: " + text + "}\n") }

func filesOf(texts map[string]string) fstest.MapFS {
	files := fstest.MapFS{}
	for name, text := range texts {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return files
}

func TestSubflowsAreReadThroughTheGivenFileSystem(t *testing.T) {
	t.Chdir(folderOf(t, map[string]string{"shared/leaf.yaml": saying("disk"), "app/only-on-disk.yaml": saying("disk")}))
	options := dsl.Options{FS: filesOf(map[string]string{
		"app/parts/middle.yaml": calling("../../shared/leaf.yaml"),
		"shared/leaf.yaml":      saying("memory"),
		"app/again.yaml":        calling("parts/../again.yaml"),
	})}
	source := func(file string) dsl.Source {
		return dsl.Source{Path: filepath.Join("app", "main.yaml"), Data: []byte(calling(file))}
	}
	if got := start(t, source("parts/middle.yaml"), options).send("").Reply; got != "memory" {
		t.Errorf("got %q", got)
	}
	for file, code := range map[string]string{"only-on-disk.yaml": "unknown-file", "../../outside.yaml": "unknown-file", "again.yaml": "recursion"} {
		if found := dsl.Check(source(file), options); len(found) != 1 || found[0].Code != code {
			t.Errorf("%s: want %s, got %v", file, code, found)
		}
	}
}

func TestByDefaultASubflowMayBeAnywhereOnDisk(t *testing.T) {
	folder := folderOf(t, map[string]string{"leaf.yaml": saying("disk"), "app/self.yaml": calling("link.yaml")})
	t.Chdir(filepath.Join(folder, "app"))
	for _, file := range []string{"../leaf.yaml", filepath.Join(folder, "leaf.yaml")} {
		if got := start(t, sourceOf(calling(file)), dsl.Options{}).send("").Reply; got != "disk" {
			t.Errorf("%s: got %q", file, got)
		}
	}
	must(t, os.Link("self.yaml", "link.yaml"))
	if found := check(calling("self.yaml")); len(found) != 1 || found[0].Code != "recursion" || found[0].File != "self.yaml" {
		t.Errorf("through a link: %v", found)
	}
}

func TestEachUseOfANameIsResolved(t *testing.T) {
	t.Chdir(folderOf(t, map[string]string{"faq.md": "Tea is green."}))
	texts := map[string]string{
		"flow.yaml": `version: 1
vars: {k: 2}
models:
  fast: {model: openai/a, fallback: slow}
  slow: openai/b
knowledge: {faq: {files: faq.md}}
tools: {add: {expr: state.n + vars.k}}
state: {n: int, docs: documents, messages: messages}
nodes:
  find: {type: retrieve, from: faq, into: docs, on_error: sum}
  sum: {type: call, tool: add, into: n, when: 'run.visits["find"] > 0'}
  sub: {type: flow, file: child.yaml, with: {topic: '${input}'}, into: {n: count}}
  say: {type: reply, text: '${state.missing}'}
edges: [{from: START, to: find}, {from: find, to: [sub, say]}]
`,
		"child.yaml": `version: 1
state: {topic: string, count: int}
nodes: {guess: {type: llm, model: fast, prompt: '${state.topic}', into: count}}
edges: [{from: START, to: guess}]
`,
	}
	var flow inspect.Flow
	options := dsl.Options{FS: filesOf(texts), Getenv: noEnvironment}
	inspect.Capture(&options, &flow)
	index := &inspect.Index{}
	inspect.SetIndex(&options, index)
	if found := dsl.Check(sourceOf(texts["flow.yaml"]), options); !found.HasErrors() {
		t.Fatal("the flow must have an error, since an editor needs the names then too")
	}

	var got []string
	for _, r := range index.References() {
		if r.Use == r.Declaration {
			continue
		}
		line := strings.Split(texts[r.Use.File], "\n")[r.Use.Line-1]
		if marked := line[r.Use.Column-1:][:r.Use.Length]; (marked == r.Name) != (r.Option == "") {
			t.Errorf("%+v marks %q", r, marked)
		}
		got = append(got, strings.TrimSpace(fmt.Sprintf("%s:%d %s %s -> %s %s", r.Use.File, r.Use.Line, r.Kind, r.Name, r.Declaration, r.Option)))
	}
	want := []string{
		"child.yaml:3 model fast -> flow.yaml:4:3",
		"child.yaml:3 field topic -> child.yaml:2:9",
		"child.yaml:3 field count -> child.yaml:2:24",
		"child.yaml:4 node guess -> child.yaml:3:9",
		"flow.yaml:4 model slow -> flow.yaml:5:3",
		"flow.yaml:6 file faq.md -> faq.md:1:1",
		"flow.yaml:7 field n -> flow.yaml:8:9",
		"flow.yaml:7 var k -> flow.yaml:2:8",
		"flow.yaml:10 knowledge base faq -> flow.yaml:6:13",
		"flow.yaml:10 field docs -> flow.yaml:8:17",
		"flow.yaml:10 node sum -> flow.yaml:11:3",
		"flow.yaml:11 tool add -> flow.yaml:7:9",
		"flow.yaml:11 field n -> flow.yaml:8:9",
		"flow.yaml:11 node find -> flow.yaml:10:3",
		"flow.yaml:12 file child.yaml -> child.yaml:1:1",
		"flow.yaml:12 field topic -> child.yaml:2:9",
		"flow.yaml:12 field n -> flow.yaml:8:9",
		"flow.yaml:12 field count -> child.yaml:2:24",
		"flow.yaml:14 node find -> flow.yaml:10:3",
		"flow.yaml:14 node find -> flow.yaml:10:3",
		"flow.yaml:14 node sub -> flow.yaml:12:3",
		"flow.yaml:14 node say -> flow.yaml:13:3",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
	if files := flow.Files(); !slices.Equal(files, []string{"flow.yaml", "child.yaml"}) {
		t.Errorf("the files are %v", files)
	}
}
