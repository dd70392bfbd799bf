package engine

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/graphrun/graphrun/engine/store"
)

var (
	// ErrRefused is in every error for a request that cannot be served as it
	// stands. Nothing was changed.
	ErrRefused = errors.New("refused")
	// ErrWaiting is what a task gets for a question that has no answer yet. An
	// action returns it, and runs again when the answer has come.
	ErrWaiting = errors.New("waiting for an answer")
	// ErrCancelled is the cause of a context's end that cancels the run for good.
	// Any other cause leaves it unfinished, to be resumed.
	ErrCancelled = errors.New("the run was cancelled")

	// ErrExists is in the error for a new thread whose id is taken.
	ErrExists = errors.New("the thread exists")

	// ErrNotOwner is in the error for a thread of another user, or of another flow.
	ErrNotOwner = errors.New("the thread is another's")

	// ErrDenied matches the Failure of a call that a person did not approve.
	ErrDenied = errors.New("the call was not approved")

	// ErrBudget matches the Failure of a run that has reached its [Budget].
	ErrBudget = errors.New("the budget is used up")

	errNotRun = errors.New("no result: the run was cancelled")
)

// The kinds of failure that the engine itself names.
const (
	kindOther    = "error"
	kindTimeout  = "timeout"
	kindDenied   = "denied"
	kindType     = "type"
	kindConflict = "conflict"
	kindMaxSteps = "max_steps"
	kindStore    = "store"
	kindBudget   = "budget"
)

// A Failure says why a node or a run failed. An error from an action or a call
// chooses its Kind by having an ErrorKind() string method.
type Failure struct {
	Node    string // "" if no one node is at fault; Message names those below it in a subflow
	Index   int    // of the for_each item, or NoIndex
	Kind    string
	Message string
}

// NoIndex is the index of a task that is not an item of a for_each.
const NoIndex = -1

// Error names the node, the item and the cause.
func (f *Failure) Error() string {
	switch {
	case f.Node == "":
		return f.Message
	case f.Index == NoIndex:
		return fmt.Sprintf("node %s: %s", f.Node, f.Message)
	default:
		return fmt.Sprintf("node %s, item %d: %s", f.Node, f.Index, f.Message)
	}
}

// nodePrefix matches what Error puts before the message.
var nodePrefix = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^node ([^\s,:]+)(?:, item (\d+))?: `) })

// Innermost returns the failure of a subflow as that of the node in it that failed, such as outer/inner.
func (f *Failure) Innermost() Failure {
	inner := *f
	for m := nodePrefix().FindStringSubmatch(inner.Message); m != nil; m = nodePrefix().FindStringSubmatch(inner.Message) {
		inner.Node, inner.Message = inner.Node+"/"+m[1], inner.Message[len(m[0]):]
		if index, err := strconv.Atoi(m[2]); err == nil {
			inner.Index = index
		}
	}
	return inner
}

// ErrorKind returns f.Kind.
func (f *Failure) ErrorKind() string { return f.Kind }

// Is matches [ErrDenied] for a refused approval, [ErrBudget], and [store.ErrUnusable]
// if the thread could not be saved. A nil Failure matches nothing.
func (f *Failure) Is(target error) bool {
	return f != nil && (target == ErrDenied && f.Kind == kindDenied || target == ErrBudget && f.Kind == kindBudget ||
		target == store.ErrUnusable && f.Kind == kindStore)
}

// A RequiredError is in the error for an input that lacks a required field.
type RequiredError struct{ Field string }

func (e RequiredError) Error() string { return "state." + e.Field + " is required, and was not given" }

func failuref(kind, format string, args ...any) *Failure {
	return &Failure{Index: NoIndex, Kind: kind, Message: fmt.Sprintf(format, args...)}
}

type kindedError interface {
	error
	ErrorKind() string
}

func failureOf(node string, index int, err error) *Failure {
	f := &Failure{Node: node, Index: index, Kind: kindOther, Message: strings.ToValidUTF8(err.Error(), "\uFFFD")}
	if kinded, ok := errors.AsType[kindedError](err); ok {
		f.Kind = kinded.ErrorKind()
	}
	return f
}

// A taggedError reads as its message alone, yet matches a sentinel.
type taggedError struct {
	error
	tag error
}

func (e taggedError) Unwrap() []error { return []error{e.error, e.tag} }

func refuse(err error) error { return taggedError{err, ErrRefused} }

func refusef(format string, args ...any) error { return refuse(fmt.Errorf(format, args...)) }

func notFoundf(format string, args ...any) error {
	return refuse(taggedError{fmt.Errorf(format, args...), store.ErrNotFound})
}

func ignoreNotFound(err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}

// damaged names the record that could not be read. It returns nil for a nil cause.
func damaged(thread, record string, cause error) error {
	if cause == nil || errors.Is(cause, store.ErrUnusable) {
		return cause
	}
	return taggedError{fmt.Errorf("thread %q is damaged: %s: %v", thread, record, cause), store.ErrUnusable} //nolint:errorlint // a missing record must not pass for a missing thread
}
