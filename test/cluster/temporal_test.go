package cluster

import (
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"google.golang.org/protobuf/proto"

	"github.com/graphrun/graphrun/internal/testkit/servertest"
)

func TestOnlyTheClusterProgramLinksTemporal(t *testing.T) {
	for name, want := range map[string]bool{"graphrun": false, "graphrun-cluster": true} {
		packages, err := exec.Command("go", "list", "-deps", module+"/cmd/"+name).Output()
		must(t, err)
		equal(t, name+" links Temporal", strings.Contains(string(packages), "go.temporal.io/"), want)
	}
}

func TestAHistoryIsShortAndHoldsOnlyIDs(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.Write("long.yaml", `version: 1
max_steps: 1000
state: {messages: messages}
nodes: {answer: {type: llm, prompt: "${input}"}}
edges:
  - {from: START, to: answer}
  - {from: answer, to: answer, when: run.visits.answer < 100}
  - {from: answer, to: END}
`)
	c.worker(c.Flows)
	c.run(0, "run", c.flow("long"), "-t", "private thread", "--user", "private user", "-m", "private words")
	equal(t, "calls", len(c.Model.Requests()), 100)

	temporal, err := client.Dial(client.Options{HostPort: c.address, Logger: slog.New(slog.DiscardHandler)})
	must(t, err)
	defer temporal.Close()
	var listed *workflowservice.ListWorkflowExecutionsResponse
	servertest.Eventually(t, "the workflow's listing", func() bool {
		listed, err = temporal.ListWorkflow(t.Context(), &workflowservice.ListWorkflowExecutionsRequest{Query: fmt.Sprintf("TaskQueue = '%s'", c.queue)})
		return err != nil || len(listed.GetExecutions()) > 0
	})
	must(t, err)
	execution, events := listed.GetExecutions()[0].GetExecution(), 0
	history := temporal.GetWorkflowHistory(t.Context(), execution.GetWorkflowId(), execution.GetRunId(), false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
	for ; history.HasNext(); events++ {
		event, err := history.Next()
		must(t, err)
		raw, err := proto.Marshal(event)
		must(t, err)
		if strings.Contains(string(raw), "private") {
			t.Errorf("the user's text is in %v", event)
		}
	}
	equal(t, "events", events, 11)
}

// startTLS puts TLS in front of the server at target, and returns the new
// address, its certificate, and all that clients have sent so far.
func startTLS(t *testing.T, target string) (address string, certificate []byte, sent func() string) {
	issuer := httptest.NewUnstartedServer(nil)
	issuer.StartTLS()
	issuer.Close()
	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: issuer.TLS.Certificates, NextProtos: []string{"h2"}})
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	tap := new(wiretap)
	go func() {
		for {
			front, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(front, target, tap)
		}
	}()
	return listener.Addr().String(), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw}), tap.String
}

func relay(front net.Conn, target string, tap io.Writer) {
	defer front.Close()
	back, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	defer back.Close()
	go io.Copy(front, back) //nolint:errcheck // it ends with the connection
	_, _ = io.Copy(back, io.TeeReader(front, tap))
}

type wiretap struct {
	mu   sync.Mutex
	text strings.Builder
}

func (w *wiretap) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.text.Write(data)
}

func (w *wiretap) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.text.String()
}

func TestTLSAndAnAPIKey(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.worker(c.Flows)
	address, certificate, sent := startTLS(t, c.address)
	c.address = address
	c.Write("ca.pem", string(certificate))

	const key = "{~{~{~{~{~{~" // HPACK would lengthen it, so it travels as it is
	run := []string{"run", c.flow("echo"), "-m", "hi", "--temporal-api-key", key}
	refusal := c.run(2, run...)
	contains(t, refusal, "cannot reach Temporal at "+address, "certificate")
	equal(t, "the key is shown or sent", strings.Contains(refusal+sent(), key), false)

	contains(t, c.run(0, append(run, "--temporal-tls-ca", c.Flows+"/ca.pem")...), "echo hi")
	equal(t, "the key is sent", strings.Contains(sent(), "Bearer "+key), true)
}

func TestWrongSettingsAreNamed(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	listener.Close()
	for want, flags := range map[string][]string{
		"cannot reach Temporal at " + listener.Addr().String(): {"--temporal", listener.Addr().String()},
		`has no namespace "absent"`:                            {"--temporal-namespace", "absent"},
		"needs a postgres:// URL":                              {"--db", ":memory:"},
		"holds no PEM certificate":                             {"--temporal-tls-ca", c.flow("echo")},
		"must be given together":                               {"--temporal-tls-cert", c.flow("echo")},
	} {
		contains(t, c.run(2, append([]string{"run", c.flow("echo"), "-m", "hi"}, flags...)...), want)
		contains(t, c.run(2, append([]string{"worker", c.Flows}, flags...)...), want)
	}
}
