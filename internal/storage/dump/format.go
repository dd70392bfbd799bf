// Package dump moves a database through JSON lines, between any two stores.
package dump

import (
	"bytes"
	"encoding/json"
	"errors"
	"time"
	"unicode/utf8"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/storage/filestore"
	"github.com/graphrun/graphrun/internal/storage/vector"
)

// version follows the stored format, since a dump holds records as they are stored.
const version = 2

// A Report says what was moved.
type Report struct {
	Counts
	Present int     // threads and items that Import found already there, unchanged
	LeftOut []Fault // what Export could not read
}

// Counts tallies the contents of a dump.
type Counts struct {
	Threads int `json:"threads"`
	Items   int `json:"items"`
	Entries int `json:"cache"`
	Files   int `json:"files,omitzero"`
}

func (c *Counts) addItem(table store.Table, key string) {
	switch ofFiles, isFile := filestore.Counts(table, key); {
	case isFile:
		c.Files++
	case !ofFiles:
		c.Items++
	}
}

// A Fault is damage that kept something out of a dump.
type Fault struct {
	Thread    string          // the thread left out, if known
	Namespace store.Namespace // the namespace that lacks an item, if known
	Err       error
}

// A line has exactly one field set.
type line struct {
	Version int         `json:"graphrun_dump,omitzero"`
	Thread  *threadLine `json:"thread,omitzero"`
	Record  *recordLine `json:"record,omitzero"`
	Item    *itemLine   `json:"item,omitzero"`
	Cache   *cacheLine  `json:"cache,omitzero"`
	End     *Counts     `json:"end,omitzero"`
}

type threadLine struct {
	ID        *text     `json:"id"`
	Flow      text      `json:"flow"`
	User      text      `json:"user"`
	Status    text      `json:"status"`
	Head      text      `json:"head"`
	Revision  int       `json:"revision"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
	Body      []byte    `json:"body,omitempty"`
	Records   int       `json:"records"` // the number that follow
}

type recordLine struct {
	Table store.Table `json:"table"`
	Key   text        `json:"key"`
	Body  []byte      `json:"body,omitempty"`
	More  bool        `json:"more,omitzero"` // the next line has more of the body
}

type itemLine struct {
	Namespace []text      `json:"namespace"`
	Table     store.Table `json:"table"`
	Key       text        `json:"key"`
	Owner     text        `json:"owner"`
	Body      []byte      `json:"body,omitempty"`
	Model     text        `json:"model,omitempty"`
	Vector    []byte      `json:"vector,omitempty"`
}

type cacheLine struct {
	Key       text      `json:"key"`
	Owner     text      `json:"owner"`
	Body      []byte    `json:"body,omitempty"`
	ExpiresAt time.Time `json:"expires_at"`
}

// A text is any bytes: a JSON string if they are UTF-8, else {"base64": "…"}.
type text string

type rawText struct {
	Base64 []byte `json:"base64"`
}

func (t text) MarshalJSON() ([]byte, error) {
	if utf8.ValidString(string(t)) {
		return json.Marshal(string(t))
	}
	return json.Marshal(rawText{[]byte(t)})
}

func (t *text) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		return json.Unmarshal(data, (*string)(t))
	}
	var raw rawText
	if json.Unmarshal(data, &raw) != nil || raw.Base64 == nil {
		return errors.New(`a name or key must be a string or {"base64": "…"}`)
	}
	*t = text(raw.Base64)
	return nil
}

func fromThread(c *store.Commit) *threadLine {
	t := &c.Thread
	return &threadLine{
		ID: new(text(t.ID)), Flow: text(t.Flow), User: text(t.User), Status: text(t.Status), Head: text(t.Head),
		Revision: t.Revision, CreatedAt: t.CreatedAt, UpdatedAt: t.UpdatedAt, Body: t.Body, Records: len(c.Put),
	}
}

func (l *threadLine) thread() store.Thread {
	return store.Thread{
		ID: string(*l.ID), Flow: string(l.Flow), User: string(l.User), Status: string(l.Status), Head: string(l.Head),
		Revision: l.Revision, CreatedAt: l.CreatedAt, UpdatedAt: l.UpdatedAt, Body: l.Body,
	}
}

func fromItem(ns store.Namespace, item *store.Item) *itemLine {
	segments := lists.Map(ns, func(segment string) text { return text(segment) })
	return &itemLine{
		Namespace: segments, Table: item.Table, Key: text(item.Key), Owner: text(item.Owner),
		Body: bytes.Clone(item.Body), Model: text(item.Model), Vector: vector.AppendBytes(nil, item.Vector),
	}
}

func (l *itemLine) item() (store.Namespace, store.Item) {
	return lists.Map(l.Namespace, func(segment text) string { return string(segment) }), store.Item{
		Table: l.Table, Key: string(l.Key), Owner: string(l.Owner),
		Body: l.Body, Model: string(l.Model), Vector: vector.FromBytes(l.Vector),
	}
}
