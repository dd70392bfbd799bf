package document

import (
	"slices"
	"strings"

	"github.com/graphrun/graphrun/internal/search/document/script"
)

// A wordText collects runs of text, and marks where they leave the baseline.
type wordText struct {
	strings.Builder
	level script.Level // of the last run
}

func (t *wordText) add(run string, level script.Level) {
	if run == "" {
		return
	}
	if level != t.level {
		t.WriteString(script.Separator(t.String(), run, level))
	}
	t.WriteString(run)
	t.level = level
}

// A runFormat is the formatting that changes what a run of text means.
type runFormat struct {
	hidden, struck, struckTwice bool
	level                       script.Level
}

func (f runFormat) isRemoved() bool { return f.hidden || f.struck || f.struckTwice }

// with applies the properties of a run or a style to f.
func (f runFormat) with(properties *element) runFormat {
	if properties == nil {
		return f
	}
	for _, p := range properties.children {
		value := p.attr("val")
		on := value != "0" && value != "false" && value != "off"
		switch p.name {
		case "vanish":
			f.hidden = on
		case "strike":
			f.struck = on
		case "dstrike":
			f.struckTwice = on
		case "vertAlign":
			f.level = wordLevel(value)
		}
	}
	return f
}

// wordLevel reads the alignment of a run.
func wordLevel(name string) script.Level {
	switch name {
	case "superscript":
		return script.Raised
	case "subscript":
		return script.Lowered
	}
	return script.Baseline
}

// styled applies a style to f, after those that it is based on.
func (r *wordReader) styled(f runFormat, id string) runFormat {
	var chain []*element
	for style := r.styles[id]; style != nil && len(chain) < maxStyleDepth; style = r.styles[style.setting("basedOn")] {
		chain = append(chain, style)
	}
	for _, style := range slices.Backward(chain) {
		f = f.with(style.child("rPr"))
	}
	return f
}
