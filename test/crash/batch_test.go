//go:build unix

package crash

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/graphrun/graphrun/internal/app/report"
)

// A keyLog has the idempotency keys under which each thing was asked for.
type keyLog struct {
	mu   sync.Mutex
	keys map[string]map[string]bool
}

func (l *keyLog) note(thing string, r *http.Request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.keys == nil {
		l.keys = map[string]map[string]bool{}
	}
	if l.keys[thing] == nil {
		l.keys[thing] = map[string]bool{}
	}
	l.keys[thing][r.Header.Get("Idempotency-Key")] = true
}

// effects counts the requests for each thing. Those with the same key are one.
func (l *keyLog) effects() map[string]int {
	l.mu.Lock()
	defer l.mu.Unlock()
	counts := map[string]int{}
	for thing, keys := range l.keys {
		counts[thing] = len(keys)
	}
	return counts
}

// A bank notes the idempotency keys under which each invoice is paid.
type bank struct {
	*httptest.Server
	keyLog
	paying chan struct{} // a request is answered once this is read, or closed
}

func startBank(t *testing.T) *bank {
	b := &bank{paying: make(chan struct{})}
	b.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var payment struct{ Invoice string }
		if json.NewDecoder(r.Body).Decode(&payment) != nil {
			return
		}
		b.note(payment.Invoice, r)
		select {
		case <-b.paying:
			fmt.Fprint(w, "paid ", payment.Invoice)
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(b.Close)
	return b
}

// payments returns a way to start the same batch again and again. Every other line has a thread.
func (s *deployment) payments(b *bank, lines int) func() *process {
	var text strings.Builder
	for i := range lines {
		if i%2 == 0 {
			fmt.Fprintf(&text, `{"message": "%d"}`+"\n", i)
		} else {
			fmt.Fprintf(&text, `{"message": "%d", "thread": "%d"}`+"\n", i, i%20)
		}
	}
	path := filepath.Join(s.TempDir(), "invoices.jsonl")
	s.must(os.WriteFile(path, []byte(text.String()), 0o600))
	return func() *process {
		p := s.command("run", "pay.yaml", "--batch", path)
		p.Env = append(p.Env, "BANK="+b.URL)
		s.must(p.Start())
		return p
	}
}

// allowPayments lets n payments through.
func (s *deployment) allowPayments(b *bank, n int) {
	for range n {
		select {
		case b.paying <- struct{}{}:
		case <-time.After(30 * time.Second):
			s.Fatal("no payment came")
		}
	}
}

func TestAKilledBatchPaysEachLineUnderOneKey(t *testing.T) {
	const lines, kills = 200, 20
	onEachStore(t, func(t *testing.T, deploy deploymentMaker) {
		s, b := deploy(t, echo), startBank(t)
		start := s.payments(b, lines)
		for kill := range kills {
			p := start()
			s.allowPayments(b, rand.IntN(lines/kills))
			time.Sleep(rand.N(5 * time.Millisecond))
			s.must(p.Process.Signal([]os.Signal{syscall.SIGKILL, syscall.SIGKILL, syscall.SIGKILL, os.Interrupt}[kill%4]))
			_ = p.Wait()
			if strings.Contains(p.stdout.String(), `"failed"`) {
				t.Errorf("a line failed: %s", &p.stdout)
			}
			s.waitForDisconnect()
		}
		close(b.paying)
		last := s.finish(start(), 0)
		results := strings.Split(strings.TrimSpace(last.stdout.String()), "\n")
		if len(results) != lines {
			t.Fatalf("got %d results", len(results))
		}
		b.mu.Lock()
		defer b.mu.Unlock()
		for i, line := range results {
			var r report.Result
			s.must(json.Unmarshal([]byte(line), &r))
			if keys := b.keys[fmt.Sprint(i)]; len(keys) != 1 || keys[""] || r.Status != "done" || r.Reply != fmt.Sprint("paid ", i) {
				t.Errorf("line %d was paid under the keys %v, and printed %s", i, keys, line)
			}
		}
	})
}

func TestASecondCopyOfABatchIsRefused(t *testing.T) {
	onEachStore(t, func(t *testing.T, deploy deploymentMaker) {
		s, b := deploy(t, echo), startBank(t)
		start := s.payments(b, 3)
		first := start()
		s.allowPayments(b, 1)
		s.contains(&s.finish(start(), 2).stderr, "running already")
		close(b.paying)
		s.finish(first, 0)
	})
}
