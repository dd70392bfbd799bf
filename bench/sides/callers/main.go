// Callers is the least that a Go program can do to have a model answer many
// messages at once: it stores nothing, and only joins each stream's words.
package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/graphrun/graphrun/bench/job"
)

func main() { job.Serve(callAll) }

func callAll(j *job.Job) (string, error) {
	replies := make([]string, len(j.Messages))
	var group errgroup.Group
	for i, message := range j.Messages {
		group.Go(func() (err error) {
			replies[i], err = call(context.Background(), j.Model, message)
			return err
		})
	}
	err := group.Wait()
	return job.Digest(replies), err
}

func call(ctx context.Context, url, message string) (string, error) {
	body := fmt.Sprintf(`{"stream": true, "messages": [{"role": "user", "content": %q}]}`, message)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url+"/chat/completions", strings.NewReader(body))
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	var reply strings.Builder
	lines := bufio.NewScanner(response.Body)
	for lines.Scan() {
		data, isData := bytes.CutPrefix(lines.Bytes(), []byte("data: "))
		if !isData || string(data) == "[DONE]" {
			continue
		}
		var chunk struct {
			Choices []struct{ Delta struct{ Content string } }
		}
		if err := json.Unmarshal(data, &chunk); err != nil {
			return "", err
		}
		for _, choice := range chunk.Choices {
			reply.WriteString(choice.Delta.Content)
		}
	}
	return reply.String(), lines.Err()
}
