package servertest

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Command prepares a command on the site's database and model, with no settings from the environment.
func (s *Site) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = s.tb.TempDir()
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "GRAPHRUN_") || strings.HasPrefix(v, "OTEL_") || strings.HasPrefix(v, "OPENAI_")
	})
	cmd.Env = append(cmd.Env, "GRAPHRUN_DB="+s.DB, "GRAPHRUN_MODEL=openai/mock", "GRAPHRUN_BASE_URL="+s.Model.URL)
	return cmd
}

// A Process is graphrun serve, running.
type Process struct {
	*Client
	*exec.Cmd
	log string
}

// Launch runs program as a server of the site, until the test ends.
func (s *Site) Launch(program string, flags ...string) Process {
	s.tb.Helper()
	log, err := os.Create(filepath.Join(s.tb.TempDir(), "log"))
	Must(s.tb, err)
	defer log.Close()
	p := Process{Cmd: s.Command(program, append([]string{"serve", s.Flows, "--addr", "127.0.0.1:0"}, flags...)...), log: log.Name()}
	p.Stderr = log
	stdout, err := p.StdoutPipe()
	Must(s.tb, err)
	Must(s.tb, p.Start())
	s.tb.Cleanup(func() {
		p.Kill()
		if _, race, found := strings.Cut(p.Log(), "DATA RACE"); found {
			s.tb.Errorf("the server has a data race:%s", race)
		}
	})
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	_, url, started := strings.Cut(strings.TrimSpace(line), " at ")
	if !started {
		s.tb.Fatalf("the server did not start: %s", p.Log())
	}
	p.Client = newClient(s.tb, url)
	return p
}

// Kill ends the server as kill -9 does, unless it has ended.
func (p Process) Kill() {
	_ = p.Process.Kill()
	_ = p.Wait()
}

// Log returns what the server has logged so far.
func (p Process) Log() string {
	text, _ := os.ReadFile(p.log)
	return string(text)
}
