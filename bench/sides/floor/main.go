// Floor is the least that a program on bbolt can do. With the arguments FILE
// and N it opens the file, commits N times, and prints the outcome. It imports
// little, as its start-up is measured.
package main

import (
	"fmt"
	"os"
	"strconv"
	"time"

	"go.etcd.io/bbolt"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) != 2 {
		return fmt.Errorf("want FILE and N, got %q", args)
	}
	commits, err := strconv.Atoi(args[1])
	if err != nil {
		return err
	}
	db, err := bbolt.Open(args[0], 0o600, nil)
	if err != nil {
		return err
	}
	defer db.Close()
	began, done := time.Now(), 0
	for ; done < commits; done++ {
		if err := db.Update(func(tx *bbolt.Tx) error { return put(tx, done) }); err != nil {
			return err
		}
	}
	_, err = fmt.Printf(`{"seconds": %g, "result": "%d"}`, time.Since(began).Seconds(), done)
	return err
}

func put(tx *bbolt.Tx, count int) error {
	bucket, err := tx.CreateBucketIfNotExists([]byte("state"))
	if err != nil {
		return err
	}
	return bucket.Put([]byte("count"), []byte(strconv.Itoa(count)))
}
