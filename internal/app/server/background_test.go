package server_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/store/bolt"
	"github.com/graphrun/graphrun/internal/search/memory"
	"github.com/graphrun/graphrun/internal/testkit/servertest"
)

func replying(text string) string {
	return "version: 1\nstate: {messages: messages}\nnodes:\n  say:\n    type: reply\n    text: " + text + "\nedges:\n  - {from: START, to: say}\n"
}

func TestWatchFollowsEditsAndKeepsTheLastGoodVersion(t *testing.T) {
	t.Parallel()
	site, s := launch(t, "--watch")
	underWay := s.Begin("t", "chat", "hang")
	site.AwaitRequests(1)
	reply := func() string { return s.Try("POST /runs/wait", turn("new", "hi")).Get("messages.1.content") }
	mistakes := func() string { return s.Do("GET /flows", "").Get(`#(name=="new").diagnostics.#.message`) }

	site.Write("new.yaml", replying("first"))
	eventually(t, "the new flow", func() bool { return reply() == "first" })
	site.Write("new.yaml", replying("${state.mesages}"))
	eventually(t, "the diagnostics", func() bool { return strings.Contains(mistakes(), "mesages") })
	equal(t, "the reply meanwhile", reply(), "first")
	contains(t, s.Log(), "a flow has mistakes", "new.yaml:6")
	site.Write("new.yaml", replying("second"))
	eventually(t, "the repair", func() bool { return reply() == "second" })
	equal(t, "the diagnostics after it", mistakes(), "[]")

	must(t, os.Remove(filepath.Join(site.Flows, "chat.yaml")))
	eventually(t, "the withdrawal", func() bool { return s.Try("GET /assistants/chat", "").Status == http.StatusNotFound })
	site.Open()
	equal(t, "the withdrawn flow's run", ending(s, underWay), "success")
}

func TestWatchFollowsLibrariesAndPrompts(t *testing.T) {
	t.Parallel()
	site, s := launch(t, "--watch")
	reply := func() string { return s.Try("POST /runs/wait", turn("new", "hi")).Get("messages.1.content") }
	site.Write("new.yaml", replying("{file: text.md}")+"use: lib.yaml\n")
	eventually(t, "the diagnostics", func() bool { return strings.Contains(s.Do("GET /flows", "").Body, "text.md: file does not exist") })
	site.Write("lib.yaml", "version: 1\nvars: {word: first}\n")
	site.Write("text.md", "${vars.word}")
	eventually(t, "the missing files", func() bool { return reply() == "first" })
	site.Write("lib.yaml", "version: 1\nvars: {word: second}\n")
	eventually(t, "the library's edit", func() bool { return reply() == "second" })
	site.Write("text.md", "${vars.word}!")
	eventually(t, "the prompt's edit", func() bool { return reply() == "second!" })
}

func TestWithoutWatchAMistakeStopsTheStart(t *testing.T) {
	t.Parallel()
	site := servertest.NewSite(t)
	site.Write("new.yaml", replying("${state.mesages}"))
	output, err := site.Command(program, "serve", site.Flows, "--addr", "127.0.0.1:0").CombinedOutput()
	equal(t, "failed", err != nil, true)
	contains(t, string(output), "new.yaml:6", "mesages")
}

func TestWhatHasExpiredIsSwept(t *testing.T) {
	t.Parallel()
	site, then := servertest.NewSite(t), time.Now().Add(-48*time.Hour)
	db := bolt.Open(site.DB)
	for key, expires := range map[string]time.Time{"stale": then.Add(time.Hour), "fresh": then.Add(100 * time.Hour)} {
		client := memory.Client{Store: db, Now: then}
		_, err := client.Apply(t.Context(), "", memory.Change{Namespace: store.Namespace{"n"}, Key: key, Kind: "fact", Text: key, Expires: expires})
		must(t, err)
		must(t, db.PutCached(t.Context(), store.Entry{Key: key, Body: []byte(key), ExpiresAt: expires}))
	}
	must(t, db.Close())

	s := site.Launch(program)
	eventually(t, "the sweep", func() bool { return strings.Contains(s.Log(), "swept") })
	contains(t, s.Log(), `"memories":1,"cached_answers":1`)
	equal(t, "what is left", s.Do("POST /store/items/search", "").Get("items.#.key"), `["fresh"]`)
}
