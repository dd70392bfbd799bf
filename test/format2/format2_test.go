// Package format2 proves that this build can go on with databases in format 2.
package format2

import (
	"bytes"
	"flag"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/graphrun/graphrun/internal/app/cli"
	"github.com/graphrun/graphrun/internal/testkit/dbfixture"
	"github.com/graphrun/graphrun/internal/testkit/filetest"
	"github.com/graphrun/graphrun/internal/testkit/modeltest"
	"github.com/graphrun/graphrun/internal/testkit/pgtest"
)

// Each fixture holds what fill makes.
const (
	file   = "testdata/desk.db.gz"
	dump   = "testdata/desk.jsonl.gz"
	tables = "testdata/desk.sql.gz"

	dumpedSchema = "format2_fixture"
)

var pgDump = flag.String("create", "", "the `path` of pg_dump, to write the fixtures, which must be missing")

// With this variable set the test program is graphrun, which saves building it.
const actAsGraphrun = "FORMAT2_ACT_AS_GRAPHRUN"

func TestMain(m *testing.M) {
	if os.Getenv(actAsGraphrun) != "" {
		os.Exit(cli.Main(nil))
	}
	os.Exit(m.Run())
}

// A desk runs desk.yaml on one database.
type desk struct {
	*testing.T
	db, modelURL string
	calls        atomic.Int32
}

// newDesk has a model that ends each answer with word, which shows who asked for it. The old one cannot answer "hard".
func newDesk(t *testing.T, db, word string) *desk {
	d := &desk{T: t, db: db}
	d.modelURL = modeltest.Start(t, func(r modeltest.Request) modeltest.Response {
		d.calls.Add(1)
		agent, last := strings.Fields(r.Messages[0].Content)[2], r.Last()
		switch {
		case last.Content == "hard" && word == "old":
			return modeltest.Response{Status: http.StatusBadRequest}
		case last.Content == "refund" && agent == "the":
			return modeltest.Response{ToolCalls: []modeltest.ToolCall{{ID: "h", Name: "transfer_to_billing", Args: "{}"}}}
		case strings.HasPrefix(last.Content, "Transferred"):
			return modeltest.Response{ToolCalls: []modeltest.ToolCall{{ID: "r", Name: "refund", Args: `{"amount":7}`}}}
		case agent == "the":
			return modeltest.Response{Text: "front " + word}
		default:
			return modeltest.Response{Text: "billing " + word + ": " + last.Content}
		}
	}).URL
	return d
}

// run returns what a command prints, which must end with the exit code.
func (d *desk) run(code int, stdin string, args ...string) string {
	d.Helper()
	cmd := exec.CommandContext(d.Context(), os.Args[0], args...)
	var stdout, stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	cmd.Env = []string{actAsGraphrun + "=1", "GRAPHRUN_DB=" + d.db, "GRAPHRUN_MODEL=openai/mock", "GRAPHRUN_BASE_URL=" + d.modelURL}
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != code {
		d.Fatalf("%q: want the exit code %d, got %v\n%s%s", args, code, err, &stdout, &stderr)
	}
	return stdout.String()
}

const (
	flow, pictureSize = "testdata/desk.yaml", 2000
	batch             = `{"message": "easy"}` + "\n" + `{"message": "hard"}` + "\n"
)

// policy is long enough to be stored apart from the runs, and to make traces into patches.
var policy = "policy=" + strings.Repeat("Be kind. ", 200)

func (d *desk) fill() {
	picture := filepath.Join(d.TempDir(), "shelf.png")
	d.must(os.WriteFile(picture, filetest.Picture(pictureSize), 0o600))
	d.run(0, "", "run", flow, "-t", "photo", "--user", "ann", "-m", "look", "--attach", picture)
	for _, message := range []string{"one", "二", "three"} {
		d.run(0, "", "run", flow, "-t", "handoff", "--user", "小明", "-m", message, "--var", policy, "--trace")
	}
	d.run(3, "", "run", flow, "-t", "handoff", "-m", "refund", "--var", policy, "--trace")
	d.run(1, batch, "run", flow, "--batch", "-")
}

func (d *desk) must(err error) {
	if d.Helper(); err != nil {
		d.Fatal(err)
	}
}

func (d *desk) same(what, got, want string) {
	if d.Helper(); got != want {
		d.Errorf("%s: got %.300q, want %.300q", what, got, want)
	}
}

// goOn takes up each thing that fill left, and repeats no call.
func (d *desk) goOn() {
	d.run(0, "", "db", "check")
	d.same("the waiting threads", gjson.Get(d.run(0, "", "threads", "list", "--status", "waiting", "--json"), "#.thread").Raw, `["handoff"]`)

	id := gjson.Get(d.run(0, "", "threads", "show", "photo", "--json"), "state.messages.0.files.0.id").Str
	d.same("the picture", d.run(0, "", "threads", "file", "photo", id), string(filetest.Picture(pictureSize)))

	var log []string
	for _, entry := range gjson.Get(d.run(0, "", "threads", "show", "handoff", "--json"), "state.log").Array() {
		log = append(log, strings.TrimSuffix(entry.Str, " "+strings.Repeat("-", 150)))
	}
	d.same("the list", strings.Join(log, " "), "one 二 three refund")
	if trace := d.run(0, "", "threads", "trace", "handoff", "--json"); strings.Count(trace, policy[len("policy="):]) < 4 {
		d.Errorf("the trace lacks its prompts: %.500s", trace)
	}
	d.same("the reply to the approval", d.run(0, "", "run", flow, "-t", "handoff", "-m", "yes"), "billing new: refunded 7\n")
	d.same("the next reply", d.run(0, "", "run", flow, "-t", "handoff", "-m", "thanks"), "billing new: thanks\n")

	d.same("the batch", gjson.Get(d.run(0, batch, "run", flow, "--batch", "-"), "..#.reply").Raw, `["front old","front new"]`)
	if n := d.calls.Load(); n != 3 {
		d.Errorf("the model was called %d times, and not once for each of the three new replies", n)
	}
	d.run(0, "", "db", "check")
}

func TestTheFixturesGoOn(t *testing.T) {
	if *pgDump != "" {
		create(t)
	}
	t.Run("file", func(t *testing.T) { newDesk(t, dbfixture.Copy(t, file), "new").goOn() })
	t.Run("PostgreSQL", func(t *testing.T) { newDesk(t, dbfixture.Restore(t, tables, dumpedSchema), "new").goOn() })
	t.Run("dump", func(t *testing.T) {
		d := newDesk(t, filepath.Join(t.TempDir(), "db"), "new")
		d.run(0, string(dbfixture.Read(t, dump)), "db", "import", "-")
		d.goOn()
	})
}

// create records how the fixtures were made.
func create(t *testing.T) {
	d := newDesk(t, filepath.Join(t.TempDir(), "db"), "old")
	d.fill()
	data, err := os.ReadFile(d.db)
	d.must(err)
	dbfixture.Write(t, data, file)
	dbfixture.Write(t, []byte(d.run(0, "", "db", "export")), dump)

	d.db = pgtest.URL(t)
	d.fill()
	_, schema, _ := strings.Cut(d.db, "schema=")
	sql, err := exec.CommandContext(t.Context(), *pgDump, "--inserts", "--no-owner", "--schema", schema, os.Getenv("GRAPHRUN_TEST_POSTGRES")).Output()
	d.must(err)
	sql = regexp.MustCompile(`(?m)^(--|\\|SET |SELECT pg_catalog.set_config).*\n`).ReplaceAll(sql, nil) // they are for psql
	dbfixture.Write(t, bytes.ReplaceAll(sql, []byte(schema), []byte(dumpedSchema)), tables)
}
