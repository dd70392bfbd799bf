package engine_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/store/bolt"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/storage/dump"
	"github.com/graphrun/graphrun/internal/storage/filestore"
	"github.com/graphrun/graphrun/internal/storage/postgres"
	"github.com/graphrun/graphrun/internal/testkit/filetest"
	"github.com/graphrun/graphrun/internal/testkit/pgtest"
)

// An album runs a chat that answers with the bytes of all the files that it can open.
type album struct {
	*testing.T
	db      store.Store
	runner  *engine.Runner
	threads engine.Threads
}

func newAlbum(t *testing.T, db store.Store) album {
	t.Cleanup(func() { _ = db.Close() })
	weigh := func(ctx context.Context, task *engine.Task) error {
		size := 0
		for _, file := range (value.Type{Kind: value.Messages}).Files(task.Field("messages")) {
			data, err := task.OpenFile(ctx, file)
			if err != nil {
				return err
			}
			size += len(data)
		}
		task.Say(task.NewMessageID(), strconv.Itoa(size))
		return task.Write("messages", value.Message{Role: value.RoleAssistant, Content: strings.Repeat("A reply of the usual length. ", 10)})
	}
	graph := &engine.Graph{
		Name: "album", Conversation: "messages",
		Fields: []engine.Field{{Field: value.Field{Name: "messages", Type: value.Type{Kind: value.Messages}}, Reducer: engine.AddMessages}},
		Nodes:  []engine.Node{{Name: "weigh", Action: weigh}},
		Edges:  []engine.Edge{{From: []string{engine.Start}, To: []string{"weigh"}}},
	}
	return album{t, db, engine.NewRunner(graph, db), engine.NewThreads(db)}
}

func (a album) must(err error) {
	a.Helper()
	if err != nil {
		a.Fatal(err)
	}
}

func (a album) expect(input engine.Input, size int) {
	a.Helper()
	result, err := a.runner.Start(a.Context(), input, engine.Options{})
	if a.must(err); result.Reply != strconv.Itoa(size) {
		a.Fatalf("the run opened %q bytes, want %d; failure: %v", result.Reply, size, result.Failure)
	}
}

func saying(thread, user string) engine.Input {
	return engine.Input{Target: engine.Target{Thread: thread, User: user}, Message: "Look"}
}

func (a album) showing(thread, user string, size int) engine.Input {
	input := saying(thread, user)
	file, err := input.AddFile("photo.png", "", filetest.Picture(size))
	a.must(err)
	input.Attach = []value.File{file}
	return input
}

func (a album) export(user string) (*bytes.Buffer, dump.Report) {
	var out bytes.Buffer
	report, err := dump.Selection{User: user}.Export(a.Context(), a.db, &out)
	a.must(err)
	return &out, report
}

func (a album) stores(files int) {
	a.Helper()
	if out, report := a.export(""); report.Files != files || files == 0 && strings.Contains(out.String(), `"item"`) {
		a.Fatalf("the store has %d files, want %d:\n%.2000s", report.Files, files, out)
	}
}

func onEveryStore(t *testing.T, test func(album)) {
	t.Run("memory", func(t *testing.T) { test(newAlbum(t, store.InMemory())) })
	t.Run("file", func(t *testing.T) { test(newAlbum(t, bolt.Open(filepath.Join(t.TempDir(), "db")))) })
	t.Run("postgres", func(t *testing.T) { test(newAlbum(t, postgres.Open(pgtest.URL(t)))) })
}

func TestAFileIsStoredOnceHoweverLongItsThread(t *testing.T) {
	const size = 5 << 20
	path := filepath.Join(t.TempDir(), "db")
	a := newAlbum(t, bolt.Open(path))
	a.expect(a.showing("t", "ann", size), size)
	for range 100 {
		a.must(a.db.Close()) // as each command does; the file's steps of growth are set when it is opened
		a = newAlbum(t, bolt.Open(path))
		a.expect(saying("t", "ann"), size)
	}
	a.expect(a.showing("again", "ann", size), size)
	a.must(a.threads.Fork(t.Context(), "t", "", "copy"))
	info, err := os.Stat(path)
	if a.must(err); info.Size() >= 6_000_000 {
		t.Errorf("the database has %d bytes", info.Size())
	}
	t.Logf("%d bytes", info.Size())
}

func TestAFileLastsWhileAThreadHoldsIt(t *testing.T) {
	onEveryStore(t, func(a album) {
		const size = 2<<20 + 7
		ctx := a.Context()
		a.expect(saying("t", "ann"), 0)
		before, err := a.threads.Get(ctx, "t")
		a.must(err)
		a.expect(a.showing("t", "ann", size), size)
		a.must(a.threads.Fork(ctx, "t", "", "copy"))
		a.must(a.threads.Fork(ctx, "t", before.Head, "earlier"))
		a.must(a.threads.Delete(ctx, "t"))
		a.expect(saying("copy", "ann"), size)
		a.stores(1)
		a.must(a.threads.Delete(ctx, "copy"))
		a.stores(0)
	})
}

func TestPruningRemovesAFileThatNothingNames(t *testing.T) {
	onEveryStore(t, func(a album) {
		a.expect(a.showing("t", "ann", 200), 200)
		a.expect(saying("t", "ann"), 200)
		prune := func() {
			_, err := a.threads.Prune(a.Context(), "t", 1)
			a.must(err)
		}
		prune()
		a.expect(saying("t", "ann"), 200)
		afresh := saying("t", "ann")
		afresh.Set = map[string]any{"messages": []any{}}
		a.expect(afresh, 0)
		a.stores(1) // the history has it
		prune()
		a.stores(0)
	})
}

func TestFilesBelongToTheirOwner(t *testing.T) {
	onEveryStore(t, func(a album) {
		anns := a.showing("a", "ann", 200)
		a.expect(anns, 200)
		borrowed := saying("b", "bob")
		borrowed.Attach = anns.Attach
		if _, err := a.runner.Start(a.Context(), borrowed, engine.Options{}); !errors.Is(err, engine.ErrRefused) {
			a.Fatalf("bob named ann's file: %v", err)
		}
		if _, err := a.threads.As("bob").File(a.Context(), "a", anns.Attach[0].ID); !errors.Is(err, engine.ErrNotOwner) {
			a.Fatalf("bob read ann's file: %v", err)
		}
		a.expect(a.showing("b", "bob", 200), 200)
		a.stores(2)

		moved := newAlbum(a.T, store.InMemory())
		out, _ := a.export("ann")
		_, err := dump.Import(a.Context(), moved.db, out)
		a.must(err)
		moved.stores(1)
		moved.expect(saying("a", "ann"), 200)

		a.must(a.db.Erase(a.Context(), "ann"))
		a.stores(1)
		a.expect(saying("b", "bob"), 200)
	})
}

func TestARefusedInputLeavesNoFile(t *testing.T) {
	a := newAlbum(t, store.InMemory())
	a.expect(saying("t", "ann"), 0)
	if _, err := a.runner.Start(t.Context(), a.showing("t", "bob", 200), engine.Options{}); err == nil {
		t.Fatal("bob wrote to ann's thread")
	}
	a.stores(0)
}

func TestAStagedFileWaitsADayForItsRequest(t *testing.T) {
	onEveryStore(t, func(a album) {
		input := a.showing("t", "ann", 200)
		a.must(a.threads.Stage(a.Context(), "t", "ann", input.Uploads))
		abandoned := a.showing("never", "ann", 300).Attach[0]
		a.must(filestore.Of(a.db, "ann").Keep(a.Context(), "never", abandoned.ID, filetest.Picture(300), time.Now().Add(-25*time.Hour)))
		a.must(a.threads.PruneFiles(a.Context()))
		a.stores(1)
		input.Uploads = engine.Uploads{}
		a.expect(input, 200)
		a.must(a.threads.PruneFiles(a.Context()))
		a.stores(1)
	})
}
