// Package job is what the benchmark says to the program of one side, and what
// it hears back: a JSON object each way, on standard input and output.
package job

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"
)

// A Job is one measurement.
type Job struct {
	Work     string   `json:"work"`
	Size     int      `json:"size"`     // steps, items or threads
	Messages []string `json:"messages"` // the user's, in each thread of a chat
	DB       string   `json:"db"`       // a file, a postgres:// URL, Memory or None
	Delta    bool     `json:"delta"`    // LangGraph keeps messages in a DeltaChannel
	Model    string   `json:"model"`    // the URL of the mock model
}

// The places of checkpoints that are no database.
const (
	Memory = ":memory:"
	None   = ""
)

// An Outcome is the time that the work alone took, and what it came to.
type Outcome struct {
	Seconds float64 `json:"seconds"`
	Result  string  `json:"result"`
}

// Time times work. The caller then sets the result.
func Time(work func() error) (Outcome, error) {
	began := time.Now()
	err := work()
	return Outcome{Seconds: time.Since(began).Seconds()}, err
}

// Digest stands for a long result.
func Digest(lines []string) string {
	sum := sha256.Sum256([]byte(strings.Join(lines, "\n")))
	return hex.EncodeToString(sum[:])
}

// Serve is the main function of a side.
func Serve(do func(Job) (Outcome, error)) {
	var j Job
	var outcome Outcome
	err := json.NewDecoder(os.Stdin).Decode(&j)
	if err == nil {
		outcome, err = do(j)
	}
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(outcome)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
