// Bench runs graphrun and its peers on the same work, checks their results, and
// prints a Markdown table. docs/measurements.md describes it. From the top folder:
//
//	go -C bench run . [-quick] [-rows step,tool]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

const postgresVariable = "GRAPHRUN_TEST_POSTGRES"

// A bench is one run of the command.
type bench struct {
	quick    bool
	alone    bool   // without the peers
	cache    string // programs, and Python's packages
	scratch  string // databases
	postgres string

	installed       map[program]bool
	postgresVersion string // once it has been used
}

func main() {
	log.SetFlags(0)
	b := &bench{postgres: os.Getenv(postgresVariable), installed: map[program]bool{}}
	userCache, _ := os.UserCacheDir() // without one, the current folder will do
	flag.BoolVar(&b.quick, "quick", false, "use small sizes, to check the results and not the targets")
	flag.BoolVar(&b.alone, "alone", false, "leave out LangGraph and Eino")
	flag.StringVar(&b.cache, "cache", filepath.Join(userCache, "graphrun-bench"), "the `folder` to install into")
	only := flag.String("rows", "", "run only these `rows`, of "+strings.Join(rowNames(), ","))
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := b.run(ctx, *only)
	stop()
	if err != nil {
		log.Fatal("bench: ", err)
	}
}

func (b *bench) run(ctx context.Context, only string) (err error) {
	if flag.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q; -rows picks rows", flag.Arg(0))
	}
	chosen, err := b.choose(only)
	if err != nil {
		return err
	}
	if b.cache, err = filepath.Abs(b.cache); err != nil {
		return err
	}
	if err := os.MkdirAll(b.cache, 0o755); err != nil {
		return err
	}
	// Not the temporary folder, which is often in memory.
	if b.scratch, err = os.MkdirTemp(b.cache, "scratch-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.scratch)) }()

	var lines []line
	for _, r := range chosen {
		log.Printf("== %s", r.name)
		more, rowErr := r.measure(ctx, b)
		if rowErr != nil {
			err = fmt.Errorf("%s: %w", r.name, rowErr)
			break // what was measured is still worth printing
		}
		lines = append(lines, more...)
	}
	if len(lines) > 0 {
		fmt.Printf("%s\n%s\n", table(lines, !b.quick), b.describeSetup(ctx))
	}
	return err
}

func (b *bench) choose(only string) ([]row, error) {
	names := rowNames()
	if only != "" {
		names = strings.Split(only, ",")
	} else if b.postgres == "" {
		log.Printf("leaving out the row postgres: %s is not set", postgresVariable)
		names = slices.DeleteFunc(names, func(name string) bool { return name == "postgres" })
	}
	for _, name := range names {
		switch {
		case !slices.Contains(rowNames(), name):
			return nil, fmt.Errorf("there is no row %q; the rows are %s", name, strings.Join(rowNames(), ", "))
		case name == "postgres" && b.postgres == "":
			return nil, fmt.Errorf("the row postgres needs %s; scripts/services starts a server", postgresVariable)
		}
	}
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return !slices.Contains(names, r.name) }), nil
}

// size returns how much of something a row uses.
func (b *bench) size(full, quick int) int {
	if b.quick {
		return quick
	}
	return full
}
