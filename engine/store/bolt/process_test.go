package bolt

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/dump"
	"github.com/graphrun/graphrun/internal/testkit/storetest"
)

const childVariable = "GRAPHRUN_TEST_STORE_CHILD"

// The test binary doubles as the other processes.
func TestMain(m *testing.M) {
	if os.Getenv(childVariable) == "" {
		os.Exit(m.Run())
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // ends with the parent
		os.Exit(1)
	}()
	if err := play(context.Background(), Open(os.Args[1]), os.Args[2], os.Args[3]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// play acts a role until it is killed, and prints a number after each success.
func play(ctx context.Context, db *DB, role, thread string) (err error) {
	if role == "server" {
		for i := range 16 {
			go func() { panic(play(ctx, db, "silent writer", strconv.Itoa(i))) }()
		}
	}
	for n := 0; ; {
		switch role {
		case "holder":
			_, err = db.Lock(ctx, thread, nil)
		case "compactor":
			err = db.Compact(ctx)
		default:
			n, err = storetest.Append(ctx, db, thread, make([]byte, n%5*5000))
		}
		if err != nil {
			return err
		}
		if role != "silent writer" {
			fmt.Println(n)
		}
	}
}

type child struct {
	*exec.Cmd
	out  *bufio.Scanner
	last int
}

func start(t *testing.T, path, role, thread string) *child {
	c := &child{Cmd: exec.CommandContext(t.Context(), os.Args[0], path, role, thread)}
	c.Env, c.Stderr = append(os.Environ(), childVariable+"=1"), os.Stderr
	_, err := c.StdinPipe()
	must(t, err)
	out, err := c.StdoutPipe()
	must(t, err)
	must(t, c.Start())
	c.out = bufio.NewScanner(out)
	t.Cleanup(func() { c.kill() })
	return c
}

func (c *child) await(t *testing.T, successes int) {
	t.Helper()
	for range successes {
		if !c.out.Scan() {
			t.Errorf("%v ended", c.Args[1:])
			return
		}
		c.last, _ = strconv.Atoi(c.out.Text())
	}
}

// kill returns the last number that the child printed.
func (c *child) kill() int {
	_ = c.Process.Kill() // it may be dead already
	for c.out.Scan() {
		c.last, _ = strconv.Atoi(c.out.Text())
	}
	_ = c.Wait() // reports the kill
	return c.last
}

func wantTurns(t *testing.T, db *DB, thread string, acknowledged int) {
	t.Helper()
	c, err := dump.Load(t.Context(), db, thread)
	if acknowledged > 0 || !isNotFound(err) {
		must(t, err)
	}
	if c.Thread.Revision < acknowledged || len(c.Put) != c.Thread.Revision {
		t.Errorf("%d turns were acknowledged, but revision %d has %d records", acknowledged, c.Thread.Revision, len(c.Put))
	}
}

func TestAKillLosesNothingAcknowledged(t *testing.T) {
	for round := range scaled(24, 1000) {
		path := tempPath(t)
		writer, compactor := start(t, path, "writer", "a"), start(t, path, "compactor", "")
		writer.await(t, round%4) // with none, the kill may come during creation
		time.Sleep(rand.N(8 * time.Millisecond))
		compactor.kill()
		acknowledged := writer.kill()
		db := open(t, path)
		wantTurns(t, db, "a", acknowledged)
		wantSound(t, db)
		appendTo(t, db, "a", nil)
	}
}

func TestCompactionAmongWritersLosesNoTurn(t *testing.T) {
	path := tempPath(t)
	var writers []*child
	for i := range scaled(8, 50) {
		writers = append(writers, start(t, path, "writer", strconv.Itoa(i%5)))
	}
	writers[0].await(t, 1)
	compactor := start(t, path, "compactor", "")
	compactor.await(t, 5)
	var stopped sync.WaitGroup
	for _, writer := range writers {
		stopped.Go(func() {
			writer.await(t, 10)
			writer.kill()
		})
	}
	stopped.Wait()
	db := open(t, path)
	for i, writer := range writers {
		wantTurns(t, db, strconv.Itoa(i%5), writer.last)
	}
	wantSound(t, db)
}

func TestABusyProcessLetsOthersIn(t *testing.T) {
	path := tempPath(t)
	server := start(t, path, "server", "own")
	server.await(t, 3)
	for range 10 {
		db := Open(path)
		appendTo(t, db, "a", nil)
		must(t, db.Close())
	}
	server.await(t, 3)
	wantTurns(t, open(t, path), "a", 10)
}

func TestAThreadLockDiesWithItsProcess(t *testing.T) {
	path := tempPath(t)
	holder := start(t, path, "holder", "a")
	holder.await(t, 1)
	db := open(t, path)
	locked, err := db.Locked(t.Context(), "a")
	must(t, err)
	storetest.Equal(t, true, locked)
	appendTo(t, db, "b", nil)
	waited := false
	w, err := db.Lock(t.Context(), "a", func() {
		waited = true
		holder.kill()
	})
	must(t, err)
	storetest.Equal(t, true, waited)
	must(t, w.Commit(t.Context(), store.Commit{Thread: store.Thread{ID: "a"}}))
}
