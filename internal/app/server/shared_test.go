package server_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/graphrun/graphrun/internal/testkit/pgtest"
	"github.com/graphrun/graphrun/internal/testkit/servertest"
)

func onEachDatabase(t *testing.T, test func(*testing.T, *servertest.Site)) {
	for _, kind := range []string{"file", "postgres"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			db := filepath.Join(t.TempDir(), "test.db")
			if kind == "postgres" {
				db = pgtest.URL(t)
			}
			site := servertest.NewSite(t)
			site.DB = db
			site.Write("twice.yaml", servertest.Twice)
			test(t, site)
		})
	}
}

func TestARunIsReadJoinedAndCancelledThroughAnotherServer(t *testing.T) {
	t.Parallel()
	onEachDatabase(t, func(t *testing.T, site *servertest.Site) {
		one, other := site.Launch(program), site.Launch(program)
		joined, cancelled, replaced := one.Begin("j", "chat", "hang"), one.Begin("c", "chat", "hang"), one.Begin("r", "chat", "hang")
		site.AwaitRequests(3)
		equal(t, "the run", other.Do("GET "+joined, "").Get("status"), "running")
		equal(t, "its thread", other.Do("GET /threads/j", "").Get("status"), "busy")
		refused(t, other.Try("POST /threads/j/runs", turn("chat", "x", `"multitask_strategy": "reject"`)), http.StatusConflict, "busy")
		refused(t, other.Try("POST /threads/j/state", `{"values": {}}`), http.StatusConflict, "busy")

		other.Do("POST "+cancelled+"/cancel?wait=1", "")
		equal(t, "the cancelled run", one.Do("GET "+cancelled, "").Get("status"), "interrupted")
		other.Do("POST /threads/r/runs/wait", turn("chat", "now", `"multitask_strategy": "interrupt"`))
		equal(t, "the replaced run", ending(one, replaced), "interrupted")
		equal(t, "its thread", one.Said("r"), `["hang","now","You said now"]`)

		site.Open()
		contains(t, other.Do("GET "+joined+"/stream", "").Body, "You said hang", "event: end")
		equal(t, "the join", other.Do("GET "+joined+"/join", "").Get("messages.1.content"), "You said hang")
	})
}

func TestRunsOfAThreadKeepTheirOrderAcrossServers(t *testing.T) {
	t.Parallel()
	onEachDatabase(t, func(t *testing.T, site *servertest.Site) {
		servers := []servertest.Process{site.Launch(program), site.Launch(program)}
		last, want := servers[0].Begin("t", "chat", "hang"), `["hang","You said hang"`
		site.AwaitRequests(1)
		for i, on := range []int{0, 1, 0, 1, 1, 0} {
			last = servers[on].Begin("t", "chat", fmt.Sprint(i))
			want += fmt.Sprintf(`,"%d","You said %[1]d"`, i)
		}
		site.Open()
		equal(t, "the last run", ending(servers[0], last), "success")
		equal(t, "the thread", servers[1].Said("t"), want+"]")
	})
}

func TestOnlyTheRunsOfADeadServerAreAdopted(t *testing.T) {
	t.Parallel()
	onEachDatabase(t, func(t *testing.T, site *servertest.Site) {
		survivor, victim := site.Launch(program), site.Launch(program)
		live, orphan := survivor.Begin("live", "chat", "hang on"), victim.Begin("orphan", "chat", "hang up")
		site.AwaitRequests(2)
		behind := survivor.Begin("orphan", "chat", "behind")
		victim.Kill()
		restarted := site.Launch(program)
		restarted.Do("GET /ready", "") // it has looked for orphans by now
		site.AwaitRequests(3)

		site.Open()
		for _, run := range []string{live, orphan, behind} {
			equal(t, run, ending(restarted, run), "success")
		}
		equal(t, "the orphan's thread", survivor.Said("orphan"), `["hang up","You said hang up","behind","You said behind"]`)
		equal(t, "calls of the live run", site.Asked("hang on"), 1)
		equal(t, "calls of the orphan", site.Asked("hang up"), 2)
		equal(t, "adoptions", strings.Count(survivor.Log()+restarted.Log(), "adopted a run"), 1)
	})
}

func TestTheCommandLineSharesTheDatabase(t *testing.T) {
	t.Parallel()
	onEachDatabase(t, func(t *testing.T, site *servertest.Site) {
		s, echo := site.Launch(program), filepath.Join(site.Flows, "echo.yaml")
		busy := s.Begin("busy", "chat", "hang")
		site.AwaitRequests(1)

		s.Do("POST /threads/t/runs/wait", turn("echo", "one"))
		contains(t, command(t, site, "run", echo, "-t", "t", "-m", "two"), "echo two")
		s.Do("POST /threads/t/runs/wait", turn("echo", "three"))
		equal(t, "the thread", s.Said("t"), `["one","echo one","two","echo two","three","echo three"]`)
		contains(t, command(t, site, "threads", "list"), "busy", "running")

		command(t, site, "run", filepath.Join(site.Flows, "notes.yaml"), "--user", "ann", "-m", "I like tea")
		contains(t, s.Do("POST /runs/wait", turn("notes", "hi", `"context": {"user_id": "ann"}`)).Body, "Likes tea")

		command(t, site, "threads", "delete", "t")
		equal(t, "the deleted thread's runs", s.Try("GET /threads/t/runs", "").Status, http.StatusNotFound)
		site.Open()
		equal(t, "the run meanwhile", ending(s, busy), "success")
	})
}

func TestAnErasedUsersRunsDoNotBringTheThreadBack(t *testing.T) {
	t.Parallel()
	onEachDatabase(t, func(t *testing.T, site *servertest.Site) {
		s := site.Launch(program)
		for _, text := range []string{"hang", "queued"} {
			s.Do("POST /threads/t/runs", turn("chat", text, `"context": {"user_id": "ann"}`))
			site.AwaitRequests(1)
		}
		servertest.Eventually(t, "the first commit", func() bool { return s.Said("t") == `["hang"]` })
		must(t, site.Command(program, "db", "erase", "--user", "ann").Run())
		site.Open()
		servertest.Eventually(t, "the runs' ends", func() bool { return strings.Count(s.Log(), `"msg":"run"`) == 2 })
		refused(t, s.Try("GET /threads/t", ""), http.StatusNotFound, "no thread")
		equal(t, "calls", len(site.Model.Requests()), 1)
	})
}

func TestARunHasOneIDWhoeverStartedIt(t *testing.T) {
	t.Parallel()
	onEachDatabase(t, func(t *testing.T, site *servertest.Site) {
		s, echo := site.Launch(program), filepath.Join(site.Flows, "echo.yaml")
		typed := gjson.Get(command(t, site, "run", echo, "-t", "t", "-m", "one", "--json"), "run").String()
		posted := s.Do("POST /threads/t/runs", turn("echo", "two"))
		id := posted.Get("run_id")
		s.Do("GET /threads/t/runs/"+id+"/join", "")

		equal(t, "the command line's view", gjson.Get(command(t, site, "threads", "show", "t", "--json"), "run").String(), id)
		listed := s.Do("GET /threads/t/runs", "")
		equal(t, "the runs", listed.Get("#.run_id"), `["`+id+`","`+typed+`"]`)
		equal(t, "their statuses", listed.Get("#.status"), `["success","success"]`)
		equal(t, "when it was made", listed.Get("0.created_at"), posted.Get("created_at"))
		equal(t, "the earlier run's end", s.Do("GET /threads/t/runs/"+typed+"/join", "").Get("messages.#.content"), `["one","echo one"]`)

		s.Do("DELETE /threads/t/runs/"+id, "")
		equal(t, "the deleted run", s.Try("GET /threads/t/runs/"+id, "").Status, http.StatusNotFound)
		equal(t, "the latest run left", s.Do("GET /threads/t/runs?limit=1", "").Get("#.run_id"), `["`+typed+`"]`)
		equal(t, "the thread", s.Said("t"), `["one","echo one","two","echo two"]`)
	})
}

func TestTheCommandLineDeletesAThreadAsTheServerDoes(t *testing.T) {
	t.Parallel()
	onEachDatabase(t, func(t *testing.T, site *servertest.Site) {
		s := site.Launch(program)
		for _, thread := range []string{"served", "orphaned"} {
			s.Begin(thread, "chat", "hang")
			s.Begin(thread, "chat", "queued")
		}
		site.AwaitRequests(2)
		command(t, site, "threads", "delete", "served")
		s.Kill()
		command(t, site, "threads", "delete", "orphaned")

		site.Open()
		s = site.Launch(program)
		for _, thread := range []string{"served", "orphaned"} {
			refused(t, s.Try("GET /threads/"+thread+"/runs", ""), http.StatusNotFound, "no thread")
		}
		equal(t, "calls", len(site.Model.Requests()), 2)
	})
}

func TestAThreadIsDeletedThroughAnotherServerBeforeItsFirstRunBegins(t *testing.T) {
	t.Parallel()
	onEachDatabase(t, func(t *testing.T, site *servertest.Site) {
		full, other := site.Launch(program, "--max-runs", "1"), site.Launch(program)
		first := full.Begin("first", "chat", "hang")
		site.AwaitRequests(1)
		full.Do("POST /threads/new/runs", turn("chat", "queued", `"if_not_exists": "create"`))
		other.Do("DELETE /threads/new", "")

		site.Open()
		equal(t, "the run ahead of it", ending(full, first), "success")
		refused(t, full.Try("GET /threads/new", ""), http.StatusNotFound, "no thread")
		equal(t, "calls", len(site.Model.Requests()), 1)
	})
}
