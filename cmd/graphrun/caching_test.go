package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/internal/testkit/modeltest"
	"github.com/graphrun/graphrun/internal/text/tokens"
)

var customer = []string{
	"How do I return an item?", "How long does a refund take?", "I live in Leeds.", "How much is shipping?", "Do you ship abroad?",
	"How do I track my order?", "Can I cancel an order?", "How do I get an invoice?", "I forgot my password.", "Thanks",
}

// supportRequests returns what the answer node of the support flow sends to Anthropic in a thread of 20 turns.
func supportRequests(t *testing.T) []modeltest.Request {
	t.Helper()
	answers := func(r modeltest.Request) bool {
		return strings.HasPrefix(r.Messages[0].Content, "You are the shop's assistant.")
	}
	server := modeltest.Start(t, func(r modeltest.Request) modeltest.Response {
		if r.Schema != nil {
			return modeltest.Response{Text: `{"add": []}`}
		}
		return modeltest.Response{Reasoning: "Hm.", Text: fmt.Sprint(strings.Repeat("word ", 59), len(r.Body))}
	})
	var batch strings.Builder
	for _, message := range slices.Repeat(customer, 2) {
		fmt.Fprintf(&batch, "{\"thread\": \"t\", \"message\": %q}\n", message)
	}
	flow, err := filepath.Abs("../../flows/support.yaml")
	if err != nil {
		t.Fatal(err)
	}
	runAgainst(t, server, "anthropic/mock", folderWith(t, map[string]string{"turns.jsonl": batch.String()}), "run", flow, "--batch", "turns.jsonl")
	requests := slices.DeleteFunc(server.Requests(), func(r modeltest.Request) bool { return !answers(r) })
	if refusals := server.Refusals(); len(requests) != 20 || len(refusals) > 0 {
		t.Fatalf("%d answers were asked for, and these were refused: %q", len(requests), refusals)
	}
	return requests
}

func TestMostOfASupportRequestRepeatsTheOneBefore(t *testing.T) {
	t.Parallel()
	requests := supportRequests(t)
	var shares []int
	var sent, repeated, marked int
	for turn := 1; turn < len(requests); turn++ {
		before, size, same, cached := requests[turn-1].Messages, 0, 0, 0
		for i, m := range requests[turn].Messages {
			unbroken := same == size
			if size += tokens.Count(m.Content); unbroken && i < len(before) && m.Content == before[i].Content && m.Reasoning == before[i].Reasoning {
				if same = size; before[i].CacheMark {
					cached = same
				}
			}
		}
		shares, sent, repeated, marked = append(shares, 100*same/size), sent+size, repeated+same, marked+cached
	}
	t.Logf("percent repeated in turns 2 to 20: %v; in all %d%% of %d tokens", shares, 100*repeated/sent, sent)
	if repeated < sent/2 || marked != repeated {
		t.Errorf("of %d tokens, %d repeat the request before, which had marked %d of them for the cache", sent, repeated, marked)
	}
}
