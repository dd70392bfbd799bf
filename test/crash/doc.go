// Package crash holds tests that build the graphrun binary, and then kill it,
// run many at once, fill its disk and damage its database.
//
// GRAPHRUN_TEST_FULL=1 runs their long form. With GRAPHRUN_TEST_POSTGRES they
// run on PostgreSQL too.
package crash
