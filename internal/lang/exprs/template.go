package exprs

import (
	"iter"
	"strings"

	"github.com/graphrun/graphrun/engine/value"
)

// A part is literal text and the expression after it. The last has only text.
type part struct {
	text    string
	program *program
}

// Template compiles text with ${…} in it. The Expr is nil if a problem is an error.
func (s *Scope) Template(text string) (*Expr, []Problem) {
	var (
		parts    []part
		problems []Problem
		at       int
	)
	literal := func(end int) string { return strings.ReplaceAll(text[at:end], "$${", "${") }
	for src, closed := range sourcesIn(text) {
		if !closed {
			return nil, append(problems, unclosed(text, src.offset))
		}
		p, own := s.embedded(src)
		if problems = append(problems, own...); p == nil && len(problems) >= maxProblems {
			return nil, problems
		}
		parts = append(parts, part{text: literal(src.offset - len("${")), program: p})
		at = src.whole().to + len("}")
	}
	parts = append(parts, part{text: literal(len(text))})
	switch {
	case hasError(problems):
		return nil, problems
	case len(parts) == 2 && parts[0].text == "" && parts[1].text == "":
		p := parts[0].program
		return &Expr{single: p, typ: p.types[p.tree], length: len(text)}, problems
	default:
		return &Expr{parts: parts, typ: textType, length: len(text)}, problems
	}
}

// sourcesIn yields each expression of a template, and whether a brace ends it. One that has none takes the rest.
func sourcesIn(text string) iter.Seq2[*source, bool] {
	return func(yield func(*source, bool) bool) {
		for at := 0; ; {
			before, rest, found := strings.Cut(text[at:], "${")
			if !found {
				return
			}
			if at = len(text) - len(rest); strings.HasSuffix(before, "$") {
				continue
			}
			length := expressionLength(rest)
			if length < 0 {
				yield(&source{text: rest, offset: at}, false)
				return
			}
			if !yield(&source{text: rest[:length], offset: at}, true) {
				return
			}
			at += length + len("}")
		}
	}
}

func (s *Scope) embedded(src *source) (*program, []Problem) {
	if strings.TrimSpace(src.text) == "" {
		at := span{src.offset - len("${"), src.whole().to + len("}")}
		return nil, []Problem{newProblem(at, codeSyntax, "${} holds no expression; write $${ for a literal ${")}
	}
	return s.compile(src)
}

// expressionLength returns the place of the brace that ends an expression,
// passing over quoted text, block comments and nested braces, or else -1.
func expressionLength(text string) int {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '{':
			depth++
		case '}':
			if depth--; depth < 0 {
				return i
			}
		case '"', '\'', '`':
			i += quotedLength(text[i:])
		case '/':
			if strings.HasPrefix(text[i:], "/*") {
				end := strings.Index(text[i+len("/*"):], "*/")
				if end < 0 {
					return -1
				}
				i += len("/*") + end + 1
			}
		}
	}
	return -1
}

// quotedLength returns the place of the quote that closes the one at the start
// of text, or the text's length.
func quotedLength(text string) int {
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] == text[0]:
			return i
		case text[i] == '\\' && text[0] != '`':
			i++
		}
	}
	return len(text)
}

func unclosed(text string, start int) Problem {
	hint := "write $${ for a literal ${"
	line, _, _ := strings.Cut(text[start:], "\n")
	switch {
	case strings.Contains(line, "｝"):
		hint = `"｝" is a full-width character; write "}"`
	case strings.Contains(line, "}"):
		hint = "a quote or brace inside it is still open"
	}
	return newProblem(span{start - len("${"), start}, codeSyntax, "this ${ has no closing }; %s", hint)
}

func (ev *evaluation) render(parts []part) (any, error) {
	var out strings.Builder
	for _, part := range parts {
		out.WriteString(part.text)
		if part.program == nil {
			continue
		}
		v, err := ev.run(part.program)
		if err != nil {
			return nil, err
		}
		text := value.Text(v)
		if out.Len()+len(text) > maxText {
			return nil, errText
		}
		out.WriteString(text)
	}
	return out.String(), nil
}
