package cluster

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/graphrun/graphrun/internal/testkit/modeltest"
)

// turnsThrough times batches of new threads, and reports turns a second.
func turnsThrough(b *testing.B, c *cluster, flow string, turns, concurrency int) {
	c.Write("batch.jsonl", strings.Repeat(`{"message": "Hello"}`+"\n", turns))
	for b.Loop() {
		c.run(0, "run", c.flow(flow), "--batch", c.Flows+"/batch.jsonl", "--concurrency", fmt.Sprint(concurrency))
	}
	b.ReportMetric(float64(turns*b.N)/b.Elapsed().Seconds(), "turns/s")
}

// Each worker may make 10 calls at a time, of 2 s each, so it can take 5 turns a second.
func BenchmarkWorkers(b *testing.B) {
	for _, workers := range []int{1, 2, 4} {
		b.Run(fmt.Sprint(workers), func(b *testing.B) {
			c := newCluster(b)
			c.Model = modeltest.Start(b, func(modeltest.Request) modeltest.Response {
				return modeltest.Response{Text: "Hello to you.", Delay: 2 * time.Second}
			})
			for range workers {
				c.worker(c.flow("chat"), "--concurrency", "10")
			}
			turnsThrough(b, c, "chat", 100*workers, 20*workers)
		})
	}
}

// With no model, this is what Temporal adds to a turn, and the most that it passes.
func BenchmarkHandOver(b *testing.B) {
	for _, concurrency := range []int{1, 50} {
		b.Run(fmt.Sprint(concurrency), func(b *testing.B) {
			c := newCluster(b)
			c.worker(c.flow("echo"))
			turnsThrough(b, c, "echo", 200, concurrency)
		})
	}
}

// BenchmarkFailover is the time from a worker's death until another makes its call again.
func BenchmarkFailover(b *testing.B) {
	c := newCluster(b)
	worker, server := c.worker(c.Flows), c.server()
	for calls := 0; b.Loop(); calls += 2 {
		b.StopTimer()
		run := server.Begin(fmt.Sprint(calls), "chat", "hang")
		c.AwaitRequests(calls + 1)
		next := c.worker(c.Flows)
		b.StartTimer()
		kill(worker)
		c.AwaitRequests(calls + 2)
		b.StopTimer()
		worker = next
		server.Do("POST "+run+"/cancel?wait=1", "")
		b.StartTimer()
	}
}
