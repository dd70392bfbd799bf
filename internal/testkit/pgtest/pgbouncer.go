package pgtest

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Pooled starts a PgBouncer before the server at address, and returns the address through it.
// Settings are lines such as "pool_mode = transaction"; all else is PgBouncer's default.
// It skips the test if there is no such program.
func Pooled(tb testing.TB, address string, settings ...string) string {
	tb.Helper()
	program := os.Getenv("GRAPHRUN_TEST_PGBOUNCER")
	if program == "" {
		tb.Skip("GRAPHRUN_TEST_PGBOUNCER does not name the program pgbouncer")
	}
	must := func(err error) {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
	}
	server, err := url.Parse(address)
	must(err)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	must(free.Close())
	_, port, _ := strings.Cut(free.Addr().String(), ":")
	if os.Geteuid() == 0 {
		settings = append(settings, "user = nobody")
	}
	dir := tb.TempDir()
	users, config := filepath.Join(dir, "users.txt"), filepath.Join(dir, "pgbouncer.ini")
	password, _ := server.User.Password()
	must(os.WriteFile(users, fmt.Appendf(nil, "%q %q\n", server.User.Username(), password), 0o600))
	must(os.WriteFile(config, fmt.Appendf(nil, `[databases]
* = host=%s port=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_file = %s
%s
`, server.Hostname(), server.Port(), port, users, strings.Join(settings, "\n")), 0o600))

	cmd := exec.Command(program, config)
	stderr, err := cmd.StderrPipe()
	must(err)
	must(cmd.Start())
	tb.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	for log, lines := "", bufio.NewScanner(stderr); !strings.Contains(log, "process up"); log += lines.Text() + "\n" {
		if !lines.Scan() {
			tb.Fatalf("PgBouncer did not start:\n%s", log)
		}
	}
	go io.Copy(io.Discard, stderr) //nolint:errcheck // a full pipe would stall it
	server.Host = free.Addr().String()
	return server.String()
}
