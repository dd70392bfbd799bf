package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/graphrun/graphrun/bench/job"
)

// The rows in this file send one costly request to a server, and take that process's peak memory.

// requesting returns a trial that posts a body to a new server. read gives the result of the response.
func (b *bench) requesting(path string, body func() io.Reader, read func(*http.Response) (string, error), flags ...string) trial {
	return func(ctx context.Context, db string) (sample, error) {
		cmd := b.command(ctx, commandLine, append([]string{"serve", absolute("flows/echo.yaml"), "--db", db, "--addr", "127.0.0.1:0"}, flags...)...)
		s, err := serving(cmd, func(url string) (s sample, err error) {
			request, err := http.NewRequestWithContext(ctx, http.MethodPost, url+path, body())
			if err != nil {
				return s, err
			}
			request.Header.Set("Content-Type", "application/json")
			began := time.Now()
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				return s, err
			}
			defer response.Body.Close()
			s.result, err = read(response)
			s.seconds = time.Since(began).Seconds()
			return s, err
		})
		if err == nil {
			s.memory = peakMemory(cmd.ProcessState)
		}
		return s, err
	}
}

// countMessages sums the messages of the states in a history. It holds none of them,
// since the memory of this process would count for its later children.
func countMessages(response *http.Response) (string, error) {
	count := 0
	for decoder := json.NewDecoder(response.Body); ; {
		switch token, err := decoder.Token(); {
		case errors.Is(err, io.EOF):
			return strconv.Itoa(count), nil
		case err != nil:
			return "", err
		case token == "messages":
			_, err = decoder.Token()
			for ; err == nil && decoder.More(); count++ {
				err = decoder.Decode(&struct{}{})
			}
		}
	}
}

func measureHistory(ctx context.Context, b *bench) (lines []line, _ error) {
	size, limit := b.size(3000, 10), b.size(300, 10)
	for _, turns := range []int{size, 10 * size} {
		db, err := b.stored(ctx, graphrun, b.doing(graphrun, job.Job{Work: "turns", Flow: "echo", Messages: conversation(turns)}))
		if err != nil {
			return nil, err
		}
		// Each checkpoint before the head has one message less.
		served := &side{name: "graphrun", program: commandLine, runs: 1, want: strconv.Itoa(limit*2*turns - limit*(limit-1)/2), where: at(db)}
		served.run = b.requesting("/threads/0/history", func() io.Reader { return strings.NewReader(fmt.Sprintf(`{"limit": %d}`, limit)) }, countMessages)
		listed := &side{name: "graphrun", program: commandLine, runs: 1, want: strconv.Itoa(limit), where: at(db)}
		listed.run = func(ctx context.Context, db string) (sample, error) {
			s, err := b.execute(ctx, commandLine, nil, "threads", "history", "0", "--db", db, "--limit", strconv.Itoa(limit))
			s.result = strconv.Itoa(strings.Count(s.result, "\n"))
			return s, err
		}
		l := line{fmt.Sprintf("History with `limit: %d` at %s turns, from the server: memory", limit, formatCount(turns)), memory, served, nil, atMost(200e6, "200 MB")}
		if len(lines) > 0 { // the server holds one state, which is ten times as large
			l.other, l.target, lines[0].ours.name = lines[0].ours, withinTimes(10), "at a tenth of the size"
		}
		lines = append(lines, l, line{"The same by `threads history`", memory, listed, nil, atMost(200e6, "200 MB")})
	}
	return lines, b.interleave(ctx, sidesOf(lines)...)
}

func measureRefusal(ctx context.Context, b *bench) (lines []line, _ error) {
	const size = 800_000
	status := func(response *http.Response) (string, error) { return strconv.Itoa(response.StatusCode), nil }
	for _, times := range []int{1, b.size(10, 2)} {
		body := func() io.Reader { // in pieces, as this process must stay small
			const each = 1000
			messages, pieces := strings.Repeat(`"hi",`, each), []io.Reader{strings.NewReader(`{"assistant_id": "echo", "input": {"messages": [`)}
			for range times * size / each {
				pieces = append(pieces, strings.NewReader(messages))
			}
			return io.MultiReader(append(pieces, strings.NewReader(`"hi"]}}`))...)
		}
		refused := &side{name: "graphrun", program: commandLine, runs: 3, want: "413", where: b.file}
		refused.run = b.requesting("/runs/wait", body, status, "--max-body", strconv.Itoa(times*4<<20)) // so that its size is no reason
		lines = append(lines,
			line{fmt.Sprintf("Refuse %s messages in %d MB: time", formatCount(times*size), 4*times), wholeTime, refused, nil, atMost(0.1*float64(times), formatSeconds(0.1*float64(times)))},
			line{"The same: memory", memory, refused, nil, atMost(200e6, "200 MB")},
		)
	}
	return lines, b.interleave(ctx, sidesOf(lines)...)
}
