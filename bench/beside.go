package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"
)

// A chatServer is `graphrun serve` with the flow chat.
type chatServer struct {
	url     string
	started time.Time
	swept   chan int // the number of memories, once its first sweep has removed any
}

// beside runs work while a server has the database.
func (b *bench) beside(ctx context.Context, db string, work func(*chatServer) (sample, error)) (_ sample, err error) {
	if err := b.install(ctx, commandLine); err != nil {
		return sample{}, err
	}
	cmd := b.command(ctx, commandLine, "serve", absolute("flows/chat.yaml"), "--db", db, "--addr", "127.0.0.1:0")
	log, err := cmd.StderrPipe()
	if err = errors.Join(err, cmd.Start()); err != nil {
		return sample{}, err
	}
	s, urls := &chatServer{started: time.Now(), swept: make(chan int, 1)}, make(chan string, 1)
	go s.follow(log, urls)
	defer func() { err = errors.Join(err, cmd.Process.Signal(os.Interrupt), cmd.Wait()) }()
	if s.url = <-urls; s.url == "" {
		return sample{}, errors.New("the server did not start")
	}
	return work(s)
}

// follow reads the server's log to its end.
func (s *chatServer) follow(log io.Reader, urls chan<- string) {
	defer close(urls)
	defer close(s.swept)
	for lines := bufio.NewScanner(log); lines.Scan(); {
		var entry struct {
			Level, Address string
			Memories       int
		}
		switch _ = json.Unmarshal(lines.Bytes(), &entry); { // what is not JSON has no level
		case entry.Level != "INFO":
			fmt.Fprintln(os.Stderr, lines.Text())
		case entry.Address != "":
			urls <- "http://" + entry.Address
		case entry.Memories > 0:
			s.swept <- entry.Memories
		}
	}
}

func (s *chatServer) awaitSweep(ctx context.Context) (sample, error) {
	select {
	case memories := <-s.swept:
		return sample{seconds: time.Since(s.started).Seconds(), result: fmt.Sprint(memories)}, nil
	case <-ctx.Done():
		return sample{}, ctx.Err()
	}
}

func (s *chatServer) post(ctx context.Context, path, body string, reply any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		return errors.Join(err, fmt.Errorf("%s: %s: %s", path, response.Status, data))
	}
	return json.Unmarshal(data, reply)
}

// takingTurns adds to the sample of work the slowest of the turns that a client takes meanwhile, each on a new thread.
func (s *chatServer) takingTurns(ctx context.Context, work func(context.Context) (sample, error)) (sample, error) {
	var taken sample
	done := make(chan error, 1)
	go func() {
		var err error
		taken, err = work(ctx)
		done <- err
	}()
	const turn = `{"assistant_id": "chat", "if_not_exists": "create", "input": {"messages": [{"role": "user", "content": "hello"}]}}`
	var longest time.Duration
	for {
		var state struct{ Turns int }
		began := time.Now()
		err := s.post(ctx, fmt.Sprintf("/threads/turn-%d/runs/wait", began.UnixNano()), turn, &state)
		if longest = max(longest, time.Since(began)); err != nil || state.Turns != 1 {
			return sample{}, errors.Join(errors.New("a turn failed"), err, <-done)
		}
		select {
		case err := <-done:
			taken.longest = longest.Seconds()
			return taken, err
		case <-time.After(20 * time.Millisecond):
		}
	}
}
