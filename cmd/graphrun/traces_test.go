package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestARunIsExportedBeforeTheProcessEnds(t *testing.T) {
	bodies := make(chan string, 100)
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- string(body)
	}))
	cmd := exec.CommandContext(t.Context(), "graphrun", "run", "../../flows/faq.yaml", "--db", ":memory:", "-m", "Do you sell submarines?")
	cmd.Env = append(os.Environ(), "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT="+collector.URL, "OTEL_EXPORTER_OTLP_PROTOCOL=http/json")
	out, err := cmd.CombinedOutput()
	collector.Close()
	close(bodies)
	var sent string
	for body := range bodies {
		sent += body
	}
	if err != nil || !strings.Contains(sent, `"invoke_workflow faq"`) || !strings.Contains(sent, `"sorry"`) || strings.Contains(sent, "submarines") {
		t.Errorf("ended with %v, printed %s and sent %s", err, out, sent)
	}
}
