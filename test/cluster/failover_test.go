//go:build unix

package cluster

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/graphrun/graphrun/internal/testkit/pgtest"
	"github.com/graphrun/graphrun/internal/testkit/servertest"
)

// A postgresServer is one that no other test uses.
type postgresServer struct {
	t     *testing.T
	state string
}

func newPostgres(t *testing.T) postgresServer {
	state, err := os.MkdirTemp("", "graphrun-postgres-")
	must(t, err)
	must(t, os.Chmod(state, 0o711)) // under root, the server runs as nobody
	p := postgresServer{t, state}
	t.Cleanup(func() {
		p.do("stop")
		os.RemoveAll(state)
	})
	return p
}

// do runs a command of scripts/services.
func (p postgresServer) do(args ...string) string {
	cmd := exec.Command("../../scripts/services", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "GRAPHRUN_SERVICES_STATE="+p.state), os.Stderr
	output, err := cmd.Output()
	must(p.t, err)
	return string(output)
}

// start runs a command that starts the server, and returns its address.
func (p postgresServer) start(args ...string) string { return strings.Split(p.do(args...), "'")[1] }

// follow makes the server a synchronous standby of the primary, so that a failover loses no commit.
func (p postgresServer) follow(primary string) (address string) {
	ctx := p.t.Context()
	address = p.start("follow-postgres", primary)
	conn, err := pgx.Connect(ctx, primary)
	must(p.t, err)
	defer conn.Close(ctx)
	for _, sql := range []string{"alter system set synchronous_standby_names = '*'", "select pg_reload_conf()"} {
		_, err = conn.Exec(ctx, sql)
		must(p.t, err)
	}
	servertest.Eventually(p.t, "a synchronous standby", func() (is bool) {
		must(p.t, conn.QueryRow(ctx, "select exists (select from pg_stat_replication where sync_state = 'sync')").Scan(&is))
		return is
	})
	return address
}

// A failover is two servers of one site, of which the first has a call in flight.
type failover struct {
	*servertest.Site
	t          *testing.T
	busy, idle servertest.Process
	run        string
	turns      int
}

func newFailover(t *testing.T, address string) *failover {
	must(t, build())
	f := &failover{Site: servertest.NewSite(t), t: t}
	f.DB = address
	f.Write("twice.yaml", servertest.Twice)
	f.busy, f.idle = f.Launch(program), f.Launch(program)
	f.run = f.busy.Begin("long", "twice", "hang")
	f.AwaitRequests(2)
	return f
}

func (f *failover) wantReady(want int) {
	f.t.Helper()
	equal(f.t, "/ready", f.idle.Try("GET /ready", "").Status, want)
}

// wantService takes a turn at the idle server, while the busy one is still to reconnect.
func (f *failover) wantService() {
	f.t.Helper()
	f.turns++
	text := fmt.Sprint("turn ", f.turns)
	contains(f.t, f.idle.Do("POST /threads/short/runs/wait", turn("twice", text)).Body, "You said "+text)
	equal(f.t, "calls for "+text, f.Asked(text), 1)
	f.wantReady(http.StatusOK)
	equal(f.t, "the busy thread", f.idle.Do("GET /threads/long", "").Get("status"), "busy")
}

// strike holds the busy server still during a fault and after it, so that the other one is the first to be back.
func (f *failover) strike(fault func()) {
	f.t.Helper()
	must(f.t, f.busy.Process.Signal(syscall.SIGSTOP))
	fault()
	f.wantService()
	time.Sleep(3 * time.Second) // the idle server looks for orphans meanwhile
	must(f.t, f.busy.Process.Signal(syscall.SIGCONT))
	equal(f.t, "/ready of the busy server", f.busy.Try("GET /ready", "").Status, http.StatusOK)
}

func (f *failover) finish() {
	f.t.Helper()
	f.Open()
	equal(f.t, "the run", ending(f.t, f.idle, f.run), "success")
	equal(f.t, "the thread", f.idle.Said("long"), `["hang","You said hang"]`)
	equal(f.t, "finished calls", f.Asked("prepare hang"), 1)
	equal(f.t, "calls in flight", f.Asked("hang"), 1)
}

func TestARunOutlastsAFailoverBetweenTwoHosts(t *testing.T) {
	pgtest.URL(t)
	t.Parallel()
	first, second := newPostgres(t), newPostgres(t)
	firstURL := first.start("start", "postgres")
	secondURL := second.follow(firstURL)
	parsed, err := url.Parse(secondURL)
	must(t, err)
	f := newFailover(t, strings.Replace(firstURL, "/postgres?", ","+parsed.Host+"/postgres?", 1))
	f.strike(func() {
		first.do("kill-postgres")
		first.start("follow-postgres", secondURL) // new connections meet a standby first
		f.wantReady(http.StatusServiceUnavailable)
		second.do("promote-postgres")
	})
	f.finish()
}

func TestARunWaitsWhileItsAddressLeadsToAStandby(t *testing.T) {
	pgtest.URL(t)
	t.Parallel()
	for name, through := range map[string]func(t *testing.T, address string) string{
		"direct": func(_ *testing.T, address string) string { return address },
		"PgBouncer": func(t *testing.T, address string) string {
			return pgtest.Pooled(t, address, "pool_mode = transaction", "server_login_retry = 1")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			first, second := newPostgres(t), newPostgres(t)
			firstURL := first.start("start", "postgres")
			secondURL := second.follow(firstURL)
			f := newFailover(t, through(t, firstURL))
			f.strike(func() {
				first.do("kill-postgres")
				second.do("promote-postgres")
				first.start("follow-postgres", secondURL)
				f.wantReady(http.StatusServiceUnavailable)
				second.do("kill-postgres")
				first.do("promote-postgres")
			})
			f.finish()
		})
	}
}

func TestWorkersStreamThroughPgBouncer(t *testing.T) {
	for _, mode := range []string{"session", "transaction"} {
		t.Run(mode, func(t *testing.T) {
			c := newCluster(t)
			c.DB = pgtest.Pooled(t, c.DB, "pool_mode = "+mode)
			c.worker(c.flow("twice"))
			_, output := c.start("run", c.flow("twice"), "-m", "hang", "--events")
			awaitLine(t, output, `"prepare"`) // before the run can end
			c.Open()
			awaitLine(t, output, "You said hang")
			equal(t, "calls", c.Asked("hang"), 1)
		})
	}
}
