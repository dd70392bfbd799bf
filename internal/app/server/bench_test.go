//go:build unix

package server_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/graphrun/graphrun/internal/testkit/pgtest"
	"github.com/graphrun/graphrun/internal/testkit/servertest"
)

func percentileMillis(delays []time.Duration, p int) float64 {
	slices.Sort(delays)
	return delays[(len(delays)*p+99)/100-1].Seconds() * 1000
}

// BenchmarkConversations is the load test at its full size, with a model that takes 1 to 3 seconds.
func BenchmarkConversations(b *testing.B) {
	for b.Loop() {
		c := crowd{size: 1000, turns: 10, thinking: 2 * time.Second}
		report := c.run(b)
		b.ReportMetric(float64(c.size*c.turns)/report.took.Seconds(), "turns/s")
		b.ReportMetric(percentileMillis(report.first, 99), "first-p99-ms")
		b.ReportMetric(percentileMillis(report.later, 50), "p50-ms")
		b.ReportMetric(percentileMillis(report.later, 99), "p99-ms")
		b.ReportMetric(float64(report.megabytes), "peak-MB")
		b.ReportMetric(float64(report.cpu.Microseconds())/float64(c.size*c.turns), "server-cpu-µs/turn")
	}
}

// BenchmarkTurns waits for turns of a flow with no model, ten to a thread.
func BenchmarkTurns(b *testing.B) {
	for _, db := range []string{"file", "postgres"} {
		for _, clients := range []int{1, 64} {
			b.Run(fmt.Sprintf("%s/clients=%d", db, clients), func(b *testing.B) {
				site := servertest.NewSite(b)
				if db == "postgres" {
					site.DB = pgtest.URL(b)
				}
				s := site.Launch(program)
				measureTurns(b, s, slices.Repeat([]*servertest.Client{s.Client}, clients), false)
			})
		}
	}
}

// BenchmarkSignIn is BenchmarkTurns for 64 users, whom a back end names with the operator's key, or who send their own tokens.
func BenchmarkSignIn(b *testing.B) {
	for _, with := range []string{"key", "tokens"} {
		b.Run(with, func(b *testing.B) {
			site, issuer := servertest.NewSite(b), servertest.NewIssuer(b)
			flow, err := os.ReadFile(filepath.Join(site.Flows, "echo.yaml"))
			must(b, err)
			site.Write("echo.yaml", strings.Replace(string(flow), "turns: {", "turns: {public: read, ", 1))
			s := site.Launch(program, issuer.Flags("--api-key", "key", "--max-user-rate", "1000000")...)
			clients := make([]*servertest.Client, 64)
			for i := range clients {
				clients[i] = s.As(map[string]string{"key": "key", "tokens": issuer.Token(fmt.Sprint("user", i), nil)}[with])
			}
			measureTurns(b, s, clients, true)
		})
	}
}

func measureTurns(b *testing.B, s servertest.Process, clients []*servertest.Client, namesUsers bool) {
	const turnsToAThread = 10
	ctx, stop := context.WithTimeout(b.Context(), loadTimeLimit)
	defer stop()
	var taken atomic.Int64
	delays := make([]time.Duration, b.N)
	b.ResetTimer()
	must(b, together(ctx, len(clients), func(ctx context.Context, client int) error {
		var user []string
		if namesUsers {
			user = []string{fmt.Sprintf(`"context": {"user_id": "user%d"}`, client)}
		}
		for own := 0; ; own++ {
			i, began := int(taken.Add(1))-1, time.Now()
			if i >= b.N {
				return nil
			}
			route := fmt.Sprintf("POST /threads/%d-%d/runs/wait", client, own/turnsToAThread)
			response, err := clients[client].Send(ctx, route, turn("echo", "Where is my order?", user...))
			if err != nil {
				return err
			}
			var body strings.Builder
			_, _ = io.Copy(&body, response.Body) // a broken body fails the check below
			response.Body.Close()
			if delays[i] = time.Since(began); gjson.Get(body.String(), "turns").Int() != int64(own%turnsToAThread+1) {
				return fmt.Errorf("%s: %s", route, body.String())
			}
		}
	}))
	b.StopTimer()
	must(b, s.Process.Signal(os.Interrupt))
	must(b, s.Wait())
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "turns/s")
	b.ReportMetric(percentileMillis(delays, 99), "p99-ms")
	b.ReportMetric(float64(cpuTime(s).Microseconds())/float64(b.N), "server-cpu-µs/turn")
}
