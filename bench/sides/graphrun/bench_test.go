package main

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/bench/job"
)

// onEachStore counts allocations on the paths that the comparison times.
func onEachStore(b *testing.B, flow string, work func(*testing.B, runner) error) {
	for _, place := range []string{"memory", "bolt"} {
		b.Run(place, func(b *testing.B) {
			address := job.Memory
			if place == "bolt" {
				address = filepath.Join(b.TempDir(), "db")
			}
			db := open(address)
			defer db.Close()
			r, err := compile(flow, db)
			if err == nil {
				b.ReportAllocs()
				b.ResetTimer()
				err = work(b, r)
			}
			if err != nil {
				b.Fatal(err)
			}
		})
	}
}

func stepping(b *testing.B, r runner) error {
	_, err := r.runUpTo(b.Context(), b.N)
	return err
}

func BenchmarkStep(b *testing.B)               { onEachStore(b, "loop", stepping) }
func BenchmarkStepThatAppends(b *testing.B)    { onEachStore(b, "append", stepping) }
func BenchmarkStepThatCallsATool(b *testing.B) { onEachStore(b, "tool", stepping) }

func BenchmarkFanOutTo1000(b *testing.B) {
	onEachStore(b, "fanout", func(b *testing.B, r runner) (err error) {
		for i := 0; i < b.N && err == nil; i++ {
			_, err = r.runUpTo(b.Context(), 1000)
		}
		return err
	})
}

func BenchmarkTurn(b *testing.B) {
	const turnsInAThread = 1000
	message := strings.Repeat("word ", 40)
	onEachStore(b, "chat", func(b *testing.B, r runner) (err error) {
		for i := 0; i < b.N && err == nil; i++ {
			err = r.say(b.Context(), strconv.Itoa(i/turnsInAThread), message)
		}
		return err
	})
}
