// Package pgtest gives each test a schema of its own in a real PostgreSQL.
package pgtest

import (
	"context"
	"crypto/rand"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

// Variable names the server that scripts/services started.
const Variable = "GRAPHRUN_TEST_POSTGRES"

// URL returns a --db value for a schema that does not exist yet, and is dropped
// when the test ends. It skips the test if there is no server.
func URL(tb testing.TB) string {
	tb.Helper()
	server := os.Getenv(Variable)
	if server == "" {
		tb.Skip(Variable + " is not set; scripts/services starts a server")
	}
	schema := "test_" + strings.ToLower(rand.Text())
	tb.Cleanup(func() { Exec(tb, "drop schema if exists "+schema+" cascade") })
	if strings.Contains(server, "?") {
		return server + "&schema=" + schema
	}
	return server + "?schema=" + schema
}

// Exec runs SQL on the server, and returns how many rows it concerned.
func Exec(tb testing.TB, sql string, args ...any) int64 {
	tb.Helper()
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, os.Getenv(Variable))
	if err != nil {
		tb.Fatal(err)
	}
	defer conn.Close(ctx)
	tag, err := conn.Exec(ctx, sql, args...)
	if err != nil {
		tb.Fatal(err)
	}
	return tag.RowsAffected()
}
