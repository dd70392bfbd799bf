package main

import (
	"encoding/json"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/graphrun/graphrun/bench/job"
)

// conversation returns a user's messages, of 200 bytes each. Their words are
// drawn by Zipf's law, so that a store that compresses gains about what it would on prose.
func conversation(turns int) []string {
	const length, vocabulary = 200, 5000
	random := rand.New(rand.NewPCG(1, 2))
	words := make([]string, vocabulary)
	for i := range words {
		for range 2 + random.IntN(6) {
			words[i] += string(rune('a' + random.IntN(26)))
		}
	}
	rank := rand.NewZipf(random, 1.1, 2, vocabulary-1)
	messages := make([]string, turns)
	for i := range messages {
		var text strings.Builder
		for text.Len() < length {
			text.WriteString(words[rank.Uint64()] + " ")
		}
		messages[i] = text.String()[:length-1] + "?"
	}
	return messages
}

// reply is what the chat flow says in a turn, counted from 1.
func reply(turn int, message string) string {
	return strconv.Itoa(turn) + " " + strings.ToUpper(message)
}

// expected returns the result that every side must give for a job.
func expected(j job.Job) string {
	var lines []string
	switch j.Work {
	case "fanout", "append":
		for i := range j.Size {
			lines = append(lines, strconv.Itoa(2*(i+1)))
		}
	case "chat":
		lines = []string{strconv.Itoa(len(j.Messages)), strconv.Itoa(2 * len(j.Messages))}
		for i, message := range j.Messages {
			lines = append(lines, message, reply(i+1, message))
		}
	case "agent":
		for _, message := range j.Messages {
			lines = append(lines, message)
			for n := range job.Rounds {
				lines = append(lines, "", strconv.Itoa(n+1)) // a call, and its result
			}
			lines = append(lines, strconv.Itoa(job.Rounds)+" "+message)
		}
	case "turns", "unchanged":
		state, _ := json.Marshal(expectedState(j)) // it holds only texts and numbers
		lines = []string{string(state)}
	default:
		return strconv.Itoa(j.Size)
	}
	return job.Digest(lines)
}

func expectedState(j job.Job) map[string]any {
	text, byTurn, said := strings.Join(j.Messages, ""), map[string]string{}, []string{}
	for i, message := range j.Messages {
		byTurn[strconv.Itoa(i)], said = message, append(said, message, strings.ToUpper(message))
	}
	switch j.Flow {
	case "echo", "subflow", "nested":
		return map[string]any{"messages": said}
	case "appended", "reduced":
		return map[string]any{"log": j.Messages}
	case "rewritten":
		return map[string]any{"log": j.Messages, "window": j.Messages[max(len(j.Messages)-100, 0):], "by_turn": byTurn, "text": text}
	default:
		return map[string]any{"count": j.Size, "limit": j.Size, "page": text, "record": map[string]any{"step": j.Size - 1, "page": text}}
	}
}
