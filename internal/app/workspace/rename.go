package workspace

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/app/flowtest"
	"github.com/graphrun/graphrun/internal/connect/toolcall"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/discover"
	"github.com/graphrun/graphrun/internal/lang/exprs"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
)

// ErrNoName says that a place holds nothing to rename.
var ErrNoName = errors.New("there is no field, node, tool, var, model, knowledge base or type here")

// Renamable returns the name at a place, or why there is none that could be renamed.
func (w *Workspace) Renamable(at diag.Pos) (inspect.Reference, error) {
	name, ok := w.NameAt(at)
	switch {
	case !ok || name.Of == nil:
		return name, ErrNoName
	case name.Kind == inspect.Model && name.Name == defaultModel:
		return name, errDefaultModel
	}
	return name, nil
}

const defaultModel = "default"

var errDefaultModel = errors.New("the model called default is the one that --model and a caller replace, so no other can take its place")

// Rename returns the edits that give the name at a place another, sorted. They are tried first, and refused if
// they would break a flow. left says where the old name remains in text that may have to change too.
func (w *Workspace) Rename(at diag.Pos, to string) (edits []diag.Edit, left []diag.Pos, err error) {
	name, err := w.Renamable(at)
	if err != nil || to == name.Name {
		return nil, nil, err
	}
	r := renaming{files: w.open, kind: name.Kind, from: name.Name, to: to, parsed: map[string]*syntax.File{}}
	r.references, r.units = w.tiedTo(name)
	if err := r.refusal(); err != nil {
		return nil, nil, err
	}
	if edits, err = r.edits(); err != nil {
		return nil, nil, err
	}
	if err := w.refuseLinked(edits); err != nil {
		return nil, nil, err
	}
	after := w.open.edited(edits)
	if err := r.verify(after); err != nil {
		return nil, nil, err
	}
	return edits, r.leftIn(after), nil
}

// refuseLinked looks for a flow that reads an edited file by another path. It would seem to use a copy, and so be left behind.
func (w *Workspace) refuseLinked(edits []diag.Edit) error {
	for _, path := range slices.Compact(lists.Map(edits, func(e diag.Edit) string { return e.File })) {
		edited, err := os.Stat(path)
		if err != nil {
			continue // it was never saved
		}
		for _, u := range w.units {
			for other, v := range u.read {
				if other == path || other == u.path || v.text == nil && v.size != edited.Size() {
					continue
				}
				if info, err := os.Stat(other); err == nil && os.SameFile(edited, info) {
					return fmt.Errorf("%s reads %s through a link, as %s; give all flows the same path to it first", u.path, path, other)
				}
			}
		}
	}
	return nil
}

type renaming struct {
	files      overlay
	kind       inspect.Kind
	from, to   string
	references inspect.References
	units      []*unit
	parsed     map[string]*syntax.File
}

func (r *renaming) refusal() error {
	if strings.HasPrefix(r.to, "x-") {
		return fmt.Errorf("%q cannot be a name, since keys that begin with x- are ignored", r.to)
	}
	if !syntax.IsPlainText(r.to) {
		return fmt.Errorf("%q cannot be a name; use letters, digits, _ and -, and no word or number that YAML reads otherwise", r.to)
	}
	if r.kind == inspect.Model && r.to == defaultModel {
		return errDefaultModel
	}
	for _, ref := range r.references {
		if taken := ref.Of.Entry(r.kind, r.to).Key; taken != nil {
			return fmt.Errorf("there is a %s %s already, at %s", r.kind, r.to, short(taken.Pos))
		}
		if ref.Outside {
			return fmt.Errorf("%s takes this field from the member %s of a tool's result, which would keep its name", short(ref.Use), r.from)
		}
	}
	if d, found := firstError(r.units); found {
		return fmt.Errorf("an error may hide uses of %s, so mend it first: %s: %s", r.from, short(d.Pos), d.Message)
	}
	return nil
}

func short(pos diag.Pos) diag.Pos {
	pos.File = filepath.Base(pos.File)
	return pos
}

func firstError(units []*unit) (diag.Diagnostic, bool) {
	isRun := subflowsOf(units)
	for _, d := range merge(units, func(path string) bool { return isRun[path] }) {
		if d.Severity == diag.Error {
			return d, true
		}
	}
	return diag.Diagnostic{}, false
}

func (r *renaming) file(path string) *syntax.File {
	if r.parsed[path] == nil {
		r.parsed[path], _ = syntax.Parse(path, []byte(r.files.text(path).content))
	}
	return r.parsed[path]
}

func (r *renaming) edits() (edits []diag.Edit, err error) {
	var owners []inspect.Reference // the mappings that relied on the old name as a default
	options := map[diag.Pos][]syntax.Entry{}
	for _, ref := range r.references {
		entry := syntax.Entry{Key: ref.Option, Value: r.to}
		switch {
		case ref.Option == "":
			edits = append(edits, r.replace(ref)...)
		case r.from == "messages" && r.kind == inspect.Field: // that default is the conversation, whatever its name
		case !slices.Contains(options[ref.Use], entry):
			owners, options[ref.Use] = append(owners, ref), append(options[ref.Use], entry)
		}
		if ref.Use == ref.Declaration && (r.kind == inspect.Field || r.kind == inspect.Node) {
			was, err := r.addWas(ref.Of.Entry(r.kind, r.from))
			if err != nil {
				return nil, err
			}
			edits = append(edits, was...)
		}
	}
	for _, ref := range owners {
		edits = append(edits, r.file(ref.Use.File).AddEntries(ref.Use, ref.Written, options[ref.Use])...)
	}
	sortEdits(edits)
	seen := map[diag.Edit]bool{}
	return slices.DeleteFunc(edits, func(e diag.Edit) bool {
		isRepeat := seen[e]
		seen[e] = true
		return isRepeat
	}), nil
}

// replace writes a name that cannot follow a dot in brackets.
func (r *renaming) replace(ref inspect.Reference) []diag.Edit {
	if !ref.Dotted || exprs.IsName(r.to) {
		return []diag.Edit{{Pos: ref.Use, Text: r.to}}
	}
	pos, text := ref.Use, r.files.text(ref.Use.File)
	if before := text.content[:text.Offset(pos.Line, pos.Column)]; !strings.HasSuffix(before, "?.") {
		pos.Column, pos.Length = pos.Column-1, pos.Length+1
	}
	quote := ref.Written.InnerQuote()
	return append(ref.Written.QuoteInFlow(), diag.Edit{Pos: pos, Text: "[" + quote + r.to + quote + "]"})
}

// addWas lets stored threads find the field or node under its old name.
func (r *renaming) addWas(entry syntax.Pair) ([]diag.Edit, error) {
	file, key, was := r.file(entry.Key.Pos.File), entry.Value.Key("was"), entry.Value.Get("was")
	switch {
	case key == nil:
		return file.AddEntries(entry.Key.Pos, entry.Value, []syntax.Entry{{Key: "was", Value: r.from}}), nil
	case file.IsShared(entry.Key.Pos) || file.IsShared(key.Pos) || diag.Compare(key.Pos, entry.Key.Pos) < 0:
		return nil, fmt.Errorf("the `was` at %s is shared through an anchor; give %s one of its own first", short(key.Pos), r.from)
	case was.Kind == syntax.Map:
		return file.AddEntries(key.Pos, was, []syntax.Entry{{Key: r.from, Value: "old"}}), nil
	}
	for _, former := range was.OneOrMany() {
		if former.Text == r.to { // a renaming is taken back
			return []diag.Edit{file.Replace(former, r.from)}, nil
		}
	}
	return file.AddItem(key.Pos, was, r.from), nil
}

// verify checks the units as they would be.
func (r *renaming) verify(after overlay) error {
	units := lists.Map(r.units, func(u *unit) *unit { return checked(after, u.path, u.kind) })
	if d, found := firstError(units); found {
		return fmt.Errorf("with the name %s, this would be wrong: %s: %s", r.to, short(d.Pos), d.Message)
	}
	for i, u := range r.units {
		if u.kind != discover.Flow {
			continue
		}
		old, now := u.flow.Layout().Graph, units[i].flow.Layout().Graph
		isAt := func(g *engine.Graph) int {
			return slices.IndexFunc(g.Fields, func(f engine.Field) bool { return f.Name == g.Conversation })
		}
		if isAt(old) != isAt(now) {
			return fmt.Errorf("%s has several messages fields, and then the one called messages is its conversation", filepath.Base(u.path))
		}
	}
	return nil
}

// leftIn finds the old name in recordings. That of a tool is sought in all the files, since prompts name tools in prose.
func (r *renaming) leftIn(after overlay) (left []diag.Pos) {
	var paths []string
	for _, u := range r.units {
		if u.kind == discover.Test {
			paths = append(paths, flowtest.RecordingOf(u.path))
		} else if r.kind == inspect.Tool && u.flow != nil && slices.ContainsFunc(r.references, func(ref inspect.Reference) bool { return ref.Use.File == u.path }) {
			paths = append(paths, u.flow.Files()...)
		}
	}
	slices.Sort(paths)
	word := regexp.MustCompile(`(?:^|[^\w-]|` + toolcall.HandoffPrefix + `)(` + regexp.QuoteMeta(r.from) + `)(?:$|[^\w-])`)
	for _, path := range slices.Compact(paths) {
		t := after.text(path)
		if at := word.FindStringSubmatchIndex(t.content); at != nil {
			left = append(left, t.pos(path, at[2]))
		}
	}
	return left
}
