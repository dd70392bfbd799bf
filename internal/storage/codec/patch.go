package codec

import (
	"maps"
	"strings"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/storage/wire"
)

// A Patch makes a value from an older one; see [Diff].
type Patch string

// Reuse says what may be done with the memory of the old value.
type Reuse uint8

// Each kind of reuse includes those before it.
const (
	ReuseNothing  Reuse = iota
	ReuseCapacity       // a list may grow past its end, which those who hold it do not see
	ReuseMaps           // nobody else holds the value, so its maps may change
)

// A Patcher applies one patch after another. A value that keeps growing at its
// end then costs time and memory only for what it gains.
type Patcher struct {
	texts map[string]*strings.Builder // by the place of the text
}

// Apply returns the value that a patch makes from old. place tells the value from others that p is used for.
func (p *Patcher) Apply(place string, old any, patch Patch, reuse Reuse) (any, error) {
	r := patchReader{Reader: wire.NewReader(string(patch)), patcher: p, reuse: reuse}
	v := r.apply(place, old, 0)
	return v, r.Close()
}

// Concat returns old+more. It copies old only if that is not what it last returned for the place.
func (p *Patcher) Concat(place, old, more string) string {
	text := p.texts[place]
	if text == nil || text.String() != old {
		if p.texts == nil {
			p.texts = map[string]*strings.Builder{}
		}
		text = &strings.Builder{}
		text.WriteString(old)
		p.texts[place] = text
	}
	text.WriteString(more)
	return text.String()
}

type patchReader struct {
	*wire.Reader
	patcher *Patcher
	reuse   Reuse
}

func (r patchReader) apply(place string, old any, depth int) any {
	kind := r.Byte()
	switch kind {
	case patchWhole:
		return decode(r.Reader, depth)
	case patchSame:
		return old
	case patchText:
		if old, ok := old.(string); ok {
			spans, fresh := r.spans(), r.Text()
			if keepsAll(spans, len(old)) {
				return r.patcher.Concat(place, old, fresh)
			}
			return r.text(old, spans, fresh)
		}
	case patchEdit, patchSelect:
		if old, ok := old.(map[string]any); ok {
			return r.entries(place, old, kind, depth)
		}
	case patchList:
		switch old := old.(type) {
		case []any:
			return applyToList(r, old)
		case []value.Message:
			return applyToList(r, old)
		case []value.Document:
			return applyToList(r, old)
		case []value.Memory:
			return applyToList(r, old)
		}
	}
	r.Fail()
	return nil
}

func (r patchReader) spans() []span {
	covered := 0
	return wire.ReadList(r.Reader, func(r *wire.Reader) span {
		s := span{covered + r.Int(), r.Int(), r.Int()}
		covered = s.end()
		return s
	})
}

// fit reports whether spans can be taken from old things with fresh ones between them, and fails the patch if not.
func (r patchReader) fit(spans []span, old, fresh int) bool {
	covered := 0
	for _, s := range spans {
		if s.at < covered || s.at-covered > fresh || s.from < 0 || s.n < 0 || s.n > old-s.from {
			r.Fail()
			return false
		}
		fresh, covered = fresh-(s.at-covered), s.end()
	}
	return true
}

func (r patchReader) text(old string, spans []span, fresh string) string {
	if !r.fit(spans, len(old), len(fresh)) {
		return ""
	}
	pieces, covered := make([]string, 0, 2*len(spans)+1), 0
	for _, s := range spans {
		gap := s.at - covered
		pieces, fresh, covered = append(pieces, fresh[:gap], old[s.from:s.from+s.n]), fresh[gap:], s.end()
	}
	return strings.Join(append(pieces, fresh), "")
}

func (r patchReader) entries(place string, old map[string]any, kind byte, depth int) map[string]any {
	entries := old
	if kind == patchSelect {
		entries = map[string]any{}
	} else if r.reuse < ReuseMaps {
		entries = maps.Clone(old)
	}
	for _, key := range r.Texts() {
		delete(entries, key)
	}
	for r.Bool() {
		key := r.Text()
		entries[key] = r.apply(place+"."+key, old[key], depth+1)
	}
	return entries
}

func applyToList[T any](r patchReader, old []T) []T {
	spans, edited, encoded := r.spans(), r.spans(), r.Text()
	if edited != nil && r.fit(spans, len(old), len(encoded)+lengthOf(edited)) {
		encoded = r.text(leftOut(old, spans), edited, encoded)
	}
	decoded, err := Decode(encoded)
	fresh, ok := decoded.([]T)
	if err != nil || !ok || !r.fit(spans, len(old), len(fresh)) {
		r.Fail()
		return nil
	}
	var list []T
	if keepsEnd(spans, len(old)) && r.reuse >= ReuseCapacity {
		list, spans = old[spans[0].from:], spans[1:]
	} else {
		list = make([]T, 0, len(fresh)+lengthOf(spans))
	}
	for _, s := range spans {
		gap := s.at - len(list)
		list, fresh = append(append(list, fresh[:gap]...), old[s.from:s.from+s.n]...), fresh[gap:]
	}
	return append(list, fresh...)
}
