//go:build unix

package crash

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// moveTo pipes the deployment's export into another's import.
func (s *deployment) moveTo(other *deployment) {
	p := other.command("db", "import", "-")
	p.Stdin = bytes.NewReader(s.exits(0, "db", "export").stdout.Bytes())
	other.finish(p, 0)
	other.exits(0, "db", "check")
	if diff := cmp.Diff(s.storedData(), other.storedData()); diff != "" {
		s.Errorf("-before +after the move:\n%s", diff)
	}
}

func (s *deployment) storedData() []string {
	lines := slices.Sorted(strings.Lines(s.exits(0, "db", "export").stdout.String()))
	for _, args := range [][]string{{"threads", "list"}, {"threads", "trace", "asked"}, {"threads", "show", "exact"}, {"memory", "list"}} {
		lines = append(lines, s.exits(0, append(args, "--json")...).stdout.String())
	}
	return lines
}

func TestAWaitingRunMovesToPostgresAndBack(t *testing.T) {
	server, first, last := deployOnPostgres(t, digest), deployOnFile(t, digest), deployOnFile(t, digest)
	const text = "a\x00b 紫色 🙂"
	p := first.command("run", "chat.yaml", "-t", "exact", "-m", "-")
	p.Stdin = strings.NewReader(text)
	first.finish(p, 0)
	first.exits(0, "memory", "put", "home", "--text", "Lives in 约克")
	first.exits(3, "run", "interview.yaml", "-t", "asked", "-m", "hello", "--trace")

	first.moveTo(server)
	server.contains(&server.exits(3, "resume", "interview.yaml", "-t", "asked", "--answer", "7").stdout, "Your real age")
	server.moveTo(last)
	last.exits(0, "resume", "interview.yaml", "-t", "asked", "--answer", "101")

	if got := fmt.Sprint(last.show("asked").State["age"], " ", said(last.show("exact"))[0]); got != "101 "+text {
		t.Errorf("the age and the message are %q", got)
	}
	last.contains(&last.exits(0, "memory", "list").stdout, "Lives in 约克")
}
