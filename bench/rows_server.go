package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"github.com/graphrun/graphrun/bench/job"
)

// measureServer has the same clients speak LangGraph's protocol to both servers.
func measureServer(ctx context.Context, b *bench) (_ []line, err error) {
	model, stop, err := b.startModel(ctx, 0)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, stop()) }()

	clients, messages := b.size(64, 4), conversation(b.size(10, 2))
	streaming := func(name string, p program, runs int, server func(ctx context.Context, db string) (*exec.Cmd, error)) *side {
		s := &side{name: name, program: p, runs: runs, units: clients * len(messages), want: job.Digest(slices.Repeat(messages, clients)), where: b.file}
		s.run = func(ctx context.Context, db string) (sample, error) {
			cmd, err := server(ctx, db)
			if err != nil {
				return sample{}, err
			}
			return serving(cmd, func(url string) (sample, error) { return converse(ctx, url, clients, messages) })
		}
		return s
	}
	ours := streaming("graphrun", commandLine, 9, func(ctx context.Context, db string) (*exec.Cmd, error) {
		return b.command(ctx, commandLine, "serve", absolute("flows/model.yaml"), "--db", db, "--addr", "127.0.0.1:0", "--model", "openai/mock", "--base-url", model), nil
	})
	peer := streaming("`langgraph dev`, which keeps nothing safely", langGraphServer, 2, func(ctx context.Context, db string) (*exec.Cmd, error) {
		return b.langGraphDev(ctx, filepath.Dir(db), model, clients)
	})
	return []line{
		{fmt.Sprintf("Streamed turns through the server, %d clients: turns a second", clients), rate, ours, peer, timesLess(20)},
	}, b.interleave(ctx, ours, peer)
}

// langGraphDev turns off the browser, and the defaults that would slow the server:
// one run at a time, watching files, checking for blocking calls, and its log.
func (b *bench) langGraphDev(ctx context.Context, folder, model string, clients int) (*exec.Cmd, error) {
	cmd := b.command(ctx, langGraphServer, "dev", "--host", "127.0.0.1", "--port", "0", "--no-browser", "--no-reload", "--allow-blocking",
		"--n-jobs-per-worker", strconv.Itoa(clients), "--server-log-level", "info") // that level names the port
	cmd.Dir = folder
	cmd.Env = append(cmd.Env, "LOG_LEVEL=warning", "OPENAI_BASE_URL="+model)
	config := fmt.Appendf(nil, `{"dependencies": ["."], "graphs": {"model": %q}}`, absolute(string(langGraphServer))+":graph")
	return cmd, os.WriteFile(filepath.Join(folder, "langgraph.json"), config, 0o644)
}

var serverURL = regexp.MustCompile(`http://127\.0\.0\.1:[1-9]\d*`)

// serving starts a server, and does work once it has printed its URL.
func serving(cmd *exec.Cmd, work func(url string) (sample, error)) (_ sample, err error) {
	output, err := cmd.StdoutPipe()
	cmd.Stderr = cmd.Stdout
	if err = errors.Join(err, cmd.Start()); err != nil {
		return sample{}, err
	}
	defer func() {
		_, _ = cmd.Process.Kill(), cmd.Wait() // nothing more is wanted of it
	}()
	var printed bytes.Buffer
	for lines := bufio.NewScanner(io.TeeReader(output, &printed)); lines.Scan(); {
		if url := serverURL.FindString(lines.Text()); url != "" {
			go func() { _, _ = io.Copy(io.Discard, output) }()
			return work(url)
		}
	}
	return sample{}, fmt.Errorf("the server did not start:\n%s", &printed)
}

// converse has each client say the messages in a thread of its own, after one turn in another to warm up.
func converse(ctx context.Context, url string, clients int, messages []string) (sample, error) {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}
	defer client.CloseIdleConnections()
	var replies []string
	all := func(messages []string) error {
		replies = make([]string, clients*len(messages))
		group, ctx := errgroup.WithContext(ctx)
		for c := range clients {
			group.Go(func() (err error) {
				thread := url + "/threads/" + uuid.NewString()
				for i := 0; i < len(messages) && err == nil; i++ {
					replies[c*len(messages)+i], err = streamTurn(ctx, client, thread, messages[i])
				}
				return err
			})
		}
		return group.Wait()
	}
	if err := all(messages[:1]); err != nil {
		return sample{}, err
	}
	began := time.Now()
	err := all(messages)
	return sample{seconds: time.Since(began).Seconds(), result: job.Digest(replies)}, err
}

// streamTurn joins the pieces of a reply, which must come word by word.
func streamTurn(ctx context.Context, client *http.Client, thread, message string) (string, error) {
	body := fmt.Sprintf(`{"assistant_id": "model", "if_not_exists": "create", "stream_mode": ["messages-tuple"], `+
		`"input": {"messages": [{"role": "user", "content": %q}]}}`, message)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, thread+"/runs/stream", strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	var pieces []string
	lines := bufio.NewScanner(response.Body)
	for lines.Scan() {
		if bytes.Equal(lines.Bytes(), []byte("event: error")) {
			lines.Scan()
			return "", fmt.Errorf("the run failed: %s", lines.Bytes())
		}
		// The clients share the cores with the server, so they parse only the piece.
		if tuple, is := bytes.CutPrefix(lines.Bytes(), []byte("data: [")); is {
			if piece := gjson.GetBytes(tuple, "content").Str; piece != "" {
				pieces = append(pieces, piece)
			}
		}
	}
	if words := strings.Count(message, " ") + 1; len(pieces) != words {
		return "", errors.Join(fmt.Errorf("%s, with %d pieces for %d words", response.Status, len(pieces), words), lines.Err())
	}
	return strings.Join(pieces, ""), lines.Err()
}
