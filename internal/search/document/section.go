package document

import (
	"cmp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// maxHeading bounds titles, which every chunk below them repeats. A longer heading is really a paragraph.
const maxHeading = 300

// An outline follows the headings of a document, and names the chunks that are packed under them.
type outline struct {
	packer
	path   []block
	anchor string
	empty  bool // nothing has followed the last heading yet
}

func cutSections(blocks []block, anchor string, lim limits, out *output) {
	o := &outline{anchor: anchor}
	repeats := map[string]int{}
	o.packer = packer{limits: lim, emit: func(text string, place int) {
		id := o.anchor + strconv.Itoa(place)
		if repeats[id]++; repeats[id] > 1 {
			id += "~" + strconv.Itoa(repeats[id])
		}
		out.send(out.source+id, o.title(), text)
	}}
	for _, b := range blocks {
		if o.read(b); out.stopped {
			return
		}
	}
	o.leave(0)
}

func (o *outline) read(b block) {
	if b.kind == heading && utf8.RuneCountInString(b.text) > maxHeading {
		b.kind = prose
	}
	switch {
	case b.entries != nil:
		for _, entry := range b.entries {
			for _, part := range entry {
				o.read(part)
			}
			o.leave(faqLevel)
			o.empty = false
		}
	case isBlank(b.text) && b.head == "":
	case b.kind == heading:
		o.leave(b.level)
		o.path, o.empty, o.anchor = append(o.path, b), true, cmp.Or(b.anchor, o.anchor)
	default:
		o.empty = false
		o.add(b)
	}
}

// leave ends the sections at the given level and below. A heading with nothing under it would be in no title, so it
// becomes the text of a chunk.
func (o *outline) leave(level int) {
	if last := len(o.path) - 1; o.empty && o.path[last].level >= level {
		o.add(block{text: o.path[last].text, place: o.path[last].place})
	}
	o.finish()
	for len(o.path) > 0 && o.path[len(o.path)-1].level >= level {
		o.path = o.path[:len(o.path)-1]
	}
}

func (o *outline) title() string {
	var names []string
	for i, h := range o.path {
		if i == 0 || !strings.EqualFold(h.text, o.path[i-1].text) {
			names = append(names, h.text)
		}
	}
	return strings.Join(names, " > ")
}
