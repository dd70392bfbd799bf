// Model is a mock model on loopback that repeats the last message after a
// delay. It prints its URL, and ends with its standard input.
package main

import (
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/graphrun/graphrun/internal/modeltest"
)

func main() {
	delay := flag.Duration("delay", 0, "the time that an answer takes")
	flag.Parse()
	server := modeltest.New(func(r modeltest.Request) modeltest.Response {
		return modeltest.Response{Text: r.Last().Content, Delay: *delay}
	})
	defer server.Close()
	fmt.Println(server.URL)
	_, _ = io.Copy(io.Discard, os.Stdin)
}
