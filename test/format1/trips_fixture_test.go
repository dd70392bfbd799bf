package format1

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/graphrun/graphrun/internal/testkit/dbfixture"
	"github.com/graphrun/graphrun/internal/testkit/pgtest"
)

// The trips fixtures are one database in three forms, and what the first release printed about it.
const (
	tripsFile    = "testdata/trips.db.gz"
	tripsDump    = "testdata/trips.jsonl.gz"
	tripsTables  = "testdata/trips.sql.gz" // pg_dump --inserts, after the first release had imported the dump
	tripsReports = "testdata/trips.json.gz"
)

var tripThreads = []string{"done", "paused", "approval", "mixed", "failed", "killed", "uncertain"}

// reportCommands print everything that the fixture holds.
func reportCommands() []string {
	commands := []string{"threads list", "memory list --namespace users", "memory history home --namespace users/done/Oslo"}
	for _, thread := range tripThreads {
		commands = append(commands, "threads show "+thread, "threads history --all "+thread, "threads trace "+thread)
	}
	return commands
}

func (a *agency) reports() map[string]any {
	a.Helper()
	reports := map[string]any{}
	for _, command := range reportCommands() {
		var report any
		must(a.T, json.Unmarshal(a.output(append(strings.Fields(command), "--json")...), &report))
		reports[command] = report
	}
	return reports
}

// makeTripsFixtures records how the fixtures were made. Each thread has a user of its own name.
func makeTripsFixtures(t *testing.T) {
	a := newAgency(t, filepath.Join(t.TempDir(), "db")).withReleased()
	begin := func(thread string, more ...string) []string {
		return append([]string{"run", "trips.yaml", "--thread", thread, "--user", thread, "--trace", "-m", "I live in Leeds"}, more...)
	}
	approve := func(thread, city string) []string {
		args := []string{"resume", "trips.yaml", "--thread", thread}
		for _, q := range a.show(thread).Questions {
			if strings.Contains(q.Question, city) {
				args = append(args, "--answer", q.ID+"=yes")
			}
		}
		return args
	}
	const untilTheRestHasEnded = 3 * time.Second
	killDuring := func(call string, args []string) {
		reached, killed := make(chan struct{}), make(chan struct{})
		a.setIntercept(func(made string) bool {
			if made == call {
				close(reached)
				<-killed
			}
			return false
		})
		p := a.start(args...)
		<-reached
		time.Sleep(untilTheRestHasEnded)
		p.kill()
		close(killed)
		a.setIntercept(nil)
	}
	waits := []int{exitWaiting}

	a.run(waits, begin("done")...)
	a.finish("done")
	a.run(waits, begin("done", "-m", "I live in York")...)
	a.finish("done")

	a.run(waits, begin("paused")...)
	a.run(waits, approve("paused", "")...)
	a.run(waits, append(approve("paused", ""), "--pause-before", "tell")...)

	a.run(waits, begin("approval")...)

	a.run(waits, begin("mixed")...)
	a.run(waits, approve("mixed", "Oslo")...)

	a.setIntercept(func(call string) bool {
		if call == "fare 西安" {
			time.Sleep(untilTheRestHasEnded)
		}
		return call == "fare 西安"
	})
	a.run([]int{exitFailed}, begin("failed")...)

	killDuring("agent 西安", begin("killed"))

	a.run(waits, begin("uncertain")...)
	killDuring("book 西安", approve("uncertain", ""))

	reports, err := json.Marshal(a.reports())
	must(t, err)
	dbfixture.Write(t, reports, tripsReports)
	dbfixture.Write(t, a.output("db", "export"), tripsDump)
	a.output("db", "compact")
	dbfixture.Write(t, readFile(t, a.db), tripsFile)
}

func tripsInAFile(t *testing.T) *agency {
	if mustCreate(tripsFile) {
		makeTripsFixtures(t)
	}
	return newAgency(t, dbfixture.Copy(t, tripsFile))
}

func tripsInPostgreSQL(t *testing.T) *agency { return newAgency(t, restoreTables(t, tripsTables)) }

func tripsImportedInto(t *testing.T, db string) *agency {
	a := newAgency(t, db)
	a.output("db", "import", dbfixture.Copy(t, tripsDump))
	return a
}

// inEachStore runs test on the file and on the schema, as the first release left them.
func inEachStore(t *testing.T, test func(*testing.T, *agency)) {
	t.Run("file", func(t *testing.T) { test(t, tripsInAFile(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, tripsInPostgreSQL(t)) })
}

// inEachForm is inEachStore, and the dump imported into either kind of store.
func inEachForm(t *testing.T, test func(*testing.T, *agency)) {
	inEachStore(t, test)
	t.Run("dump to file", func(t *testing.T) { test(t, tripsImportedInto(t, filepath.Join(t.TempDir(), "db"))) })
	t.Run("dump to postgres", func(t *testing.T) { test(t, tripsImportedInto(t, pgtest.URL(t))) })
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}
