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
	"syscall"
	"time"
)

// A Job is one measurement.
type Job struct {
	Work     string   `json:"work"`
	Flow     string   `json:"flow"`     // for the work turns
	Size     int      `json:"size"`     // steps, items or threads
	Messages []string `json:"messages"` // the user's, in each thread of a chat
	DB       string   `json:"db"`       // a file, a postgres:// URL, Memory or None
	Delta    bool     `json:"delta"`    // LangGraph keeps messages in a DeltaChannel
	Model    string   `json:"model"`    // the URL of the mock model

	started      time.Time
	elapsed, cpu time.Duration
}

// StartTimer marks the start of the work that is measured.
func (j *Job) StartTimer() { j.cpu, j.started = cpuTime(), time.Now() }

// StopTimer marks its end.
func (j *Job) StopTimer() { j.elapsed, j.cpu = time.Since(j.started), cpuTime()-j.cpu }

// cpuTime is that of all the process's threads, with the kernel's work for them.
func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for wrong arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// The places of checkpoints that are no database.
const (
	Memory = ":memory:"
	None   = ""
)

// Rounds is how often the mock model calls an agent's tool before it answers.
const Rounds = 5

// An Outcome is the time that the work alone took, and what it came to.
type Outcome struct {
	Seconds float64 `json:"seconds"`
	CPU     float64 `json:"cpu"` // in seconds too
	Result  string  `json:"result"`
}

// Digest stands for a long result.
func Digest(lines []string) string {
	sum := sha256.Sum256([]byte(strings.Join(lines, "\n")))
	return hex.EncodeToString(sum[:])
}

// Serve is the main function of a side. The function do times its work, and returns the result.
func Serve(do func(*Job) (string, error)) {
	var j Job
	var result string
	err := json.NewDecoder(os.Stdin).Decode(&j)
	if err == nil {
		result, err = do(&j)
	}
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(Outcome{j.elapsed.Seconds(), j.cpu.Seconds(), result})
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
