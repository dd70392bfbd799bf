// Package crashtest holds tests that build the graphrun binary, and then kill it,
// crowd it, fill its disk and damage its database.
//
// GRAPHRUN_TEST_FULL=1 runs their long form, and GRAPHRUN_TEST_DB gives a --db
// value to use in place of a new file.
package crashtest
