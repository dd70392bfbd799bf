package format1

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store/bolt"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/search/memory"
	"github.com/graphrun/graphrun/internal/storage/postgres"
	"github.com/graphrun/graphrun/internal/testkit/dbfixture"
)

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestItIsWhole(t *testing.T) {
	r := openFixture(t)
	damage, err := r.db.(*bolt.DB).Check(t.Context())
	must(t, err)
	same(t, "damage", len(damage), 0)

	found := map[string]string{}
	for thread, err := range r.threads.List(t.Context(), engine.Filter{Flow: "booking"}) {
		must(t, err)
		must(t, r.threads.Verify(t.Context(), thread.ID))
		found[thread.ID] = thread.User + " " + string(thread.Status)
	}
	same(t, "threads", found, map[string]string{"done": "ann done", "waiting": "小明 waiting", "fork": "小明 waiting"})
}

func TestStateAndBranchesRead(t *testing.T) {
	r := openFixture(t)
	head, err := r.threads.Show(t.Context(), "done", "")
	must(t, err)
	same(t, "conversation", value.Text(head.State["messages"]),
		"user: I live in York\nassistant: For how many?\nuser: 3\nassistant: table for 3, dumplings, Lives in York")
	same(t, "fields", value.JSON([]any{head.State["visits"], head.State["notes"], head.State["prices"]}), `[1,["二","three"],{"tea":2.5}]`)

	history, err := r.threads.History(t.Context(), "done", engine.HistoryFilter{All: true})
	must(t, err)
	tables := map[string]bool{}
	for _, checkpoint := range history {
		then, err := r.threads.Show(t.Context(), "done", checkpoint.ID)
		must(t, err)
		tables[value.Text(then.State["table"])] = true
	}
	same(t, "tables on both branches", tables, map[string]bool{"": true, "table for 2": true, "table for 3": true})

	exchanges, err := r.threads.Exchanges(t.Context(), "done")
	must(t, err)
	same(t, "has traced calls", len(exchanges) > 0, true)
}

func TestAQuestionIsAnsweredWithoutRepeatingACall(t *testing.T) {
	r := openFixture(t)
	// Without the cache, only the journal has the model's reply.
	swept, err := r.db.SweepCache(t.Context(), stoppedClock{}.Now().AddDate(1, 0, 0))
	must(t, err)
	same(t, "cached answers", swept, 2)
	same(t, "reply", r.say("waiting", "", "4", "yes").Reply, "table for 4, dumplings, Lives in 杭州")
}

func TestTheForksApprovalIsGiven(t *testing.T) {
	same(t, "reply", openFixture(t).say("fork", "", "yes").Reply, "table for 5, dumplings, Lives in 杭州")
}

func TestANewThreadFindsMemoryAndTheCache(t *testing.T) {
	same(t, "reply", openFixture(t).say("new", "ann", "Hello", "6", "yes").Reply, "table for 6, dumplings, Lives in York")
}

func TestTheTablesOfPostgreSQLHoldTheSame(t *testing.T) {
	r := openRestaurant(t, postgres.Open(restoreTables(t, "testdata/format1.sql.gz")), "a new call")
	for _, id := range []string{"done", "waiting", "fork"} {
		must(t, r.threads.Verify(t.Context(), id))
		got, err := r.threads.Show(t.Context(), id, "")
		must(t, err)
		want, err := openFixture(t).threads.Show(t.Context(), id, "")
		must(t, err)
		same(t, id, value.JSON(got.State), value.JSON(want.State))
	}
	same(t, "reply", r.say("waiting", "", "4", "yes").Reply, "table for 4, dumplings, Lives in 杭州")
	same(t, "reply", r.say("new", "ann", "Hello", "6", "yes").Reply, "table for 6, dumplings, Lives in York")
}

func TestMemoryKeepsItsHistory(t *testing.T) {
	client := memory.Client{Store: openFixture(t).db, Now: stoppedClock{}.Now()}
	versions, err := client.History(t.Context(), memory.UserNamespace("ann"), "home")
	must(t, err)
	var texts []string
	for _, version := range versions {
		texts = append(texts, version.Text)
	}
	same(t, "history", texts, []string{"Lives in York", "Lives in Leeds"})
}

func TestOnlyAWriteMigratesTheFile(t *testing.T) {
	path := dbfixture.Copy(t, fixture)
	formatAfter := func(use func(engine.Threads) error) string {
		db := bolt.Open(path)
		must(t, errors.Join(use(engine.NewThreads(db)), db.Close()))
		return formatOfFile(t, path)
	}
	read := func(threads engine.Threads) error { return threads.Verify(t.Context(), "done") }
	same(t, "the format after reading", formatAfter(read), "1")
	same(t, "after writing", formatAfter(func(threads engine.Threads) error { return threads.Delete(t.Context(), "fork") }), "2")
	same(t, "after reading again", formatAfter(read), "2")
}
