package cli

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"github.com/graphrun/graphrun/internal/app/server"
)

type serveFlags struct {
	server.Config
	signInFlags
	addr, logLevel, logFormat string
}

func (a *app) serveCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve PATH…",
		Short: "Serve flows over HTTP, with a studio to look inside them",
		Long:  "Serve the flows in files and folders to LangGraph and OpenAI clients, with a studio at /.",
		RunE:  func(cmd *cobra.Command, paths []string) error { return a.serve(cmd, paths, &f) },
	}
	flags, limits := cmd.Flags(), server.DefaultLimits()
	flags.StringVar(&f.addr, "addr", "127.0.0.1:2024", "where to listen, as `HOST:PORT`; beyond this machine it needs --api-key or --jwks")
	flags.StringVar(&f.APIKey, "api-key", "", "the operator's `key`, which sees every user")
	f.declare(flags)
	flags.IntVar(&f.UserRuns, "max-user-runs", limits.UserRuns, "the most runs that one end user may have at once")
	flags.IntVar(&f.UserRate, "max-user-rate", limits.UserRate, "the most runs that one end user may start in a minute")
	flags.StringSliceVar(&f.Origins, "cors", nil, "let the web pages of this `origin` call the server")
	flags.BoolVar(&f.Watch, "watch", false, "reload flows when they are edited")
	flags.BoolVar(&f.Trace, "trace", false, "keep the requests and replies of calls, for the studio and threads trace")
	flags.Int64Var(&f.MaxBody, "max-body", limits.MaxBody, "the most `bytes` in a request, apart from its files")
	flags.Int64Var(&f.MaxUpload, "max-upload", limits.MaxUpload, "the most `bytes` that files, as base64, may add to that")
	flags.IntVar(&f.MaxRuns, "max-runs", limits.MaxRuns, "the most runs at once")
	flags.IntVar(&f.MaxQueue, "max-queue", limits.MaxQueue, "the most runs that may wait")
	flags.DurationVar(&f.Drain, "drain", limits.Drain, "how long runs may go on after SIGTERM or Ctrl-C")
	flags.StringVar(&f.logLevel, "log-level", "info", "debug (every request), info, warn or error")
	flags.StringVar(&f.logFormat, "log-format", "", "text or json (default text on a terminal, else json)")
	for _, name := range []string{"addr", "api-key", "jwks", "issuer", "audience"} {
		fromEnvironment(flags, name)
	}
	return cmd
}

func (f *serveFlags) check() error {
	host, _, err := net.SplitHostPort(f.addr)
	isOpen := f.APIKey == "" && f.tokens.JWKS == ""
	switch {
	case err != nil:
		return fmt.Errorf("--addr takes HOST:PORT, such as 127.0.0.1:2024, not %q", f.addr)
	case isOpen && !server.IsLoopback(host):
		return fmt.Errorf("--addr %s can be reached from other machines, so it needs --api-key or --jwks", f.addr)
	case f.APIKey != strings.TrimSpace(f.APIKey):
		return errors.New("--api-key begins or ends with white space, which no client can send")
	case f.MaxBody < 1, f.MaxRuns < 1, f.UserRuns < 1, f.UserRate < 1:
		return errors.New("--max-body, --max-runs, --max-user-runs and --max-user-rate must be at least 1")
	case f.MaxUpload < 0, f.MaxQueue < 0, f.Drain < 0:
		return errors.New("--max-upload, --max-queue and --drain cannot be negative")
	}
	for i, origin := range f.Origins {
		f.Origins[i] = strings.ToLower(strings.TrimSuffix(origin, "/"))
		if u, err := url.Parse(f.Origins[i]); origin != "*" && (err != nil || u.Host == "" || u.Path != "") {
			return fmt.Errorf("--cors takes an origin, such as http://localhost:3000, not %q", origin)
		}
		if origin == "*" && isOpen {
			return errors.New("--cors '*' lets every web page call the server, so it needs --api-key")
		}
	}
	return nil
}

func (a *app) newLogger(level, format string) (*slog.Logger, error) {
	var threshold slog.Level
	err := cmp.Or(oneOf("log-level", level, "debug", "info", "warn", "error"), threshold.UnmarshalText([]byte(level)))
	options := &slog.HandlerOptions{Level: threshold}
	if format == "text" || format == "" && a.stderr.terminal {
		return slog.New(slog.NewTextHandler(a.stderr, options)), err
	}
	return slog.New(slog.NewJSONHandler(a.stderr, options)), cmp.Or(err, oneOf("log-format", cmp.Or(format, "json"), "text", "json"))
}

func (a *app) serve(cmd *cobra.Command, paths []string, f *serveFlags) (err error) {
	ctx := cmd.Context()
	if f.Log, err = a.newLogger(f.logLevel, f.logFormat); err != nil {
		return err
	}
	if err := cmp.Or(f.signInFlags.check(cmd.Flags()), f.check()); err != nil {
		return err
	}
	a.config.Notify = func(text string) { f.Log.Warn(text) }
	f.Service, f.Version = a.service(), version()
	flows, err := a.operator().LoadFlows(ctx, paths, f.Log)
	if err != nil {
		return err
	}
	if err := flows.Usable(); err != nil && !f.Watch {
		return err
	}
	if err := a.operator().Ping(ctx); err != nil {
		return err
	}
	if f.Tokens, err = f.verifier(ctx, flows.Served(), f.Log); err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", f.addr)
	if err != nil {
		return fmt.Errorf("%w; --addr names another address", err)
	}
	defer listener.Close()
	a.stdout.printf("Serving %s at http://%s\n", count(len(flows.Served()), "flow"), listener.Addr())
	return server.Serve(ctx, listener, f.Config)
}
