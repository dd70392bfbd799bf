package batch

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
)

// maxLine is the most bytes in a JSON line.
const maxLine = 64 << 20

// A line is what one JSON line, CSV row or file says.
type line struct {
	number int
	source string // where it is, for people
	err    error  // why it cannot be run

	thread, user, message string
	writes                map[string]any
	files                 []lineFile
}

func parseLine(text string) (line, error) {
	parsed, err := value.ParseJSON(text)
	switch start := strings.TrimSpace(text); {
	case strings.HasPrefix(start, "["):
		return line{}, errors.New("expected one JSON object a line, not a list; jq -c '.[]' converts one")
	case err != nil && !strings.HasPrefix(start, "{"):
		return line{}, errors.New(`not valid JSON: expected one object a line, such as {"message": "Hello"}`)
	case err != nil:
		return line{}, fmt.Errorf("not valid JSON: %w", err)
	}
	checked, err := value.Type{Kind: value.Object, Fields: []value.Field{
		{Name: "thread"}, {Name: "user"}, // ids may be numbers
		{Name: "message", Type: value.Type{Kind: value.String, Nullable: true}},
		{Name: "input", Type: value.Type{Kind: value.Map, Elem: &value.Type{}, Nullable: true}},
	}}.Coerce(parsed)
	if err != nil {
		return line{}, fmt.Errorf(`%w (a line is such as {"message": "Hello", "input": {"FIELD": 1}})`, err)
	}
	fields := checked.(map[string]any)
	l := line{thread: value.Text(fields["thread"]), user: value.Text(fields["user"]), message: value.Text(fields["message"])}
	l.writes, _ = fields["input"].(map[string]any)
	if fields["message"] != nil && strings.TrimSpace(l.message) == "" {
		return l, errors.New("the message is empty")
	}
	return l, nil
}

// input returns the line's input, given what all lines share.
func (l line) input(shared engine.Input) engine.Input {
	writes := map[string]any{}
	maps.Copy(writes, shared.Writes)
	maps.Copy(writes, l.writes)
	shared.Thread, shared.User, shared.Message, shared.Writes = l.thread, cmp.Or(l.user, shared.User), l.message, writes
	return shared
}

// lineCounts counts equal lines. They are compared by what they say, so saving the
// file with other spacing or line ends changes none.
type lineCounts map[string]int

// id returns the id of the next line with this content.
func (r lineCounts) id(l line) string {
	content := digest(l.thread, l.user, l.message, l.writes)
	r[content]++
	return content + strconv.Itoa(r[content])
}

// all returns the ids that were handed out.
func (r lineCounts) all() (ids []string) {
	for content, count := range r {
		for rank := range count {
			ids = append(ids, content+strconv.Itoa(rank+1))
		}
	}
	return ids
}

func digest(parts ...any) string {
	for i, part := range parts {
		if entries, isMap := part.(map[string]any); isMap && len(entries) == 0 {
			parts[i] = nil
		}
	}
	sum := sha256.Sum256([]byte(value.JSON(parts)))
	return hex.EncodeToString(sum[:16])
}
