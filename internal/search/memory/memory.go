// Package memory keeps long-term memory: facts and turns of conversation, by
// namespace, with their history.
//
// A key has a history of versions. The last one is the record, and is in the
// table of facts or of turns; the others are in the history table. A deletion that may
// be undone is a version too. Forgetting erases versions.
package memory

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/storage/rules"
)

// The kinds that memory treats specially.
const (
	KindTurn    = "turn" // a message, kept word for word
	DefaultKind = "fact"
)

const usersRoot = "users"

// A Client reads and writes memory on someone's behalf, at one moment.
type Client struct {
	Store    store.Memories
	Now      time.Time
	Embedder Embedder // optional; with it, searches go by meaning too

	// User owns what is written outside users/, and sees nothing of other owners
	// beneath a namespace. It is empty for an operator, who sees all.
	User string
	// EndUser keeps the assistant's turns from being read, since some were never spoken. They can still be forgotten.
	EndUser bool
	// Thread and Run are recorded as the source of what is written.
	Thread, Run string
	// Node is the part of the run that uses the client. Each learns from a message once.
	Node string
}

// A Record is one version of what a key holds.
type Record struct {
	Namespace store.Namespace `json:"namespace"`
	Key       string          `json:"key"`
	Kind      string          `json:"kind"`
	Text      string          `json:"text"`
	Value     any             `json:"value"`
	Score     float64         `json:"score"` // in a search
	Thread    string          `json:"thread"`
	CreatedAt time.Time       `json:"created_at"` // of the key
	UpdatedAt time.Time       `json:"updated_at"` // when it was last stated
	ExpiresAt time.Time       `json:"expires_at,omitzero"`
	Owner     string          `json:"owner,omitzero"`   // if the namespace does not say
	Deleted   bool            `json:"deleted,omitzero"` // marks a deletion in a history
	Context   string          `json:"context,omitzero"` // of a turn in a search: it and its neighbours
}

// Memory returns the record as a flow sees it.
func (r *Record) Memory() value.Memory {
	m := value.Memory{Key: r.Key, Kind: r.Kind, Text: r.Text, Value: r.Value, Score: r.Score, UpdatedAt: r.UpdatedAt}
	if r.Context != "" {
		m.Text = r.Context
	}
	return m
}

// Content returns the text, or for a record without one its key and value.
func (r *Record) Content() string {
	if r.Text != "" {
		return r.Text
	}
	return r.Key + ": " + value.Text(r.Value)
}

// UserNamespace returns where a user's memory is unless a flow says otherwise.
func UserNamespace(user string) store.Namespace { return store.Namespace{usersRoot, user} }

// CheckNamespace reports why ns cannot hold records. An empty segment is most
// likely a missing id, and would be shared by all who lack one.
func CheckNamespace(ns store.Namespace) error {
	if len(ns) == 0 {
		return errors.New("the namespace is empty")
	}
	if i := slices.Index(ns, ""); i >= 0 {
		return fmt.Errorf("segment %d of the namespace %s is empty", i+1, value.JSON(ns))
	}
	return rules.CheckItem(ns, "", "")
}

// userOf returns U for a namespace that begins with users/U.
func userOf(ns store.Namespace) string {
	if len(ns) > 1 && ns[0] == usersRoot {
		return ns[1]
	}
	return ""
}

func (c *Client) owner(ns store.Namespace) string {
	if user := userOf(ns); user != "" {
		return user
	}
	return c.User
}

// sees reports whether a request for prefix reaches v.
func (c *Client) sees(prefix store.Namespace, v *version) bool {
	return len(v.ns) == len(prefix) || c.User == "" || v.owner == "" || v.owner == c.owner(prefix)
}

// An Embedder turns texts into unit vectors.
type Embedder = modelapi.Embedder
