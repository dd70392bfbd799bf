package model

import (
	"strings"
	"unicode"
)

var reasoningTags = [...]string{"<think>", "<thinking>", "<thought>"}

// A reasoningFilter collects a reply's text and passes it on, without reasoning.
//
// Reasoning is a tagged block before the reply's first word; a tag after that
// is the model talking about tags. So text is held back only while it is blank
// or could still become an opening tag, and from then on flows straight through.
type reasoningFilter struct {
	onText  func(string)
	written bool // write was given text
	shown   bool // onText was given text

	held         string // text that is not yet known to be reply or reasoning
	closing      string // the tag that ends the reasoning we are in
	sawReasoning bool
	reply        strings.Builder
}

func (f *reasoningFilter) write(text string) {
	if text == "" {
		return
	}
	f.written = true
	text = strings.ToValidUTF8(text, "\uFFFD")
	if f.reply.Len() > 0 {
		f.emit(text)
		return
	}
	f.held += text
	for f.skipReasoning() {
		start := strings.TrimLeftFunc(f.held, unicode.IsSpace)
		if f.sawReasoning || len(f.held)-len(start) > 256 { // bounds what a stream of blanks can hold back
			f.held = start
		}
		tag, undecided := openingTag(start)
		if tag == "" {
			if !undecided {
				f.emit(f.held)
			}
			return
		}
		f.held, f.closing, f.sawReasoning = start[len(tag):], "</"+tag[1:], true
	}
}

// skipReasoning drops held reasoning, and reports whether it has ended.
func (f *reasoningFilter) skipReasoning() bool {
	if f.closing == "" {
		return true
	}
	_, rest, closed := strings.Cut(f.held, f.closing)
	if closed {
		f.held, f.closing = rest, ""
	} else {
		f.held = f.held[max(0, len(f.held)-len(f.closing)):]
	}
	return closed
}

func openingTag(text string) (tag string, undecided bool) {
	for _, tag := range reasoningTags {
		if strings.HasPrefix(text, tag) {
			return tag, false
		}
		undecided = undecided || strings.HasPrefix(tag, text)
	}
	return "", undecided
}

func (f *reasoningFilter) emit(text string) {
	f.reply.WriteString(text)
	if f.onText != nil {
		f.shown = true
		f.onText(text)
	}
}

// finish returns the reply, which is empty if it was all blank or reasoning.
func (f *reasoningFilter) finish() string {
	if f.reply.Len() == 0 && f.closing == "" && strings.TrimSpace(f.held) != "" {
		f.emit(f.held)
	}
	return dropUnopenedReasoning(f.reply.String())
}

// dropUnopenedReasoning is for chat templates that write <think> into the
// prompt, so that the reply has only the closing tag, at the edge of a line.
func dropUnopenedReasoning(text string) string {
	before, after, found := strings.Cut(text, "</think>")
	atEdge := before == "" || strings.HasSuffix(before, "\n") || strings.HasPrefix(after, "\n")
	if !found || !atEdge || strings.Contains(before, "<think>") {
		return text
	}
	return strings.TrimLeftFunc(after, unicode.IsSpace)
}
