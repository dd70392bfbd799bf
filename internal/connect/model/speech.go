package model

import (
	"strings"
	"unicode"
)

var reasoningTags = [...]string{"<think>", "<thinking>", "<thought>"}

// A speech collects a reply's text and passes it on, without reasoning.
//
// Reasoning is a tagged block before the reply's first word; a tag after that
// is the model talking about tags. So text is held back only while it is blank
// or could still become an opening tag, and from then on flows straight through.
type speech struct {
	onText func(string)
	heard  bool // write was given text
	shown  bool // onText was given text

	held     string
	closing  string // the tag that ends the reasoning we are in
	reasoned bool
	said     strings.Builder
}

func (s *speech) write(text string) {
	if text == "" {
		return
	}
	s.heard = true
	text = strings.ToValidUTF8(text, "\uFFFD")
	if s.said.Len() > 0 {
		s.say(text)
		return
	}
	s.held += text
	for s.leaveReasoning() {
		start := strings.TrimLeftFunc(s.held, unicode.IsSpace)
		if s.reasoned || len(s.held)-len(start) > 256 { // endless blanks are not kept
			s.held = start
		}
		tag, undecided := openingTag(start)
		if tag == "" {
			if !undecided {
				s.say(s.held)
			}
			return
		}
		s.held, s.closing, s.reasoned = start[len(tag):], "</"+tag[1:], true
	}
}

// writeWhole is write for a reply that came in one piece.
func (s *speech) writeWhole(text string) { s.write(dropUnopenedReasoning(text)) }

// leaveReasoning drops held reasoning, and reports whether it has ended.
func (s *speech) leaveReasoning() bool {
	if s.closing == "" {
		return true
	}
	_, rest, closed := strings.Cut(s.held, s.closing)
	if closed {
		s.held, s.closing = rest, ""
	} else {
		s.held = s.held[max(0, len(s.held)-len(s.closing)):]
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

func (s *speech) say(text string) {
	s.said.WriteString(text)
	if s.onText != nil {
		s.shown = true
		s.onText(text)
	}
}

// finish returns the reply, which is empty if it was all blank or reasoning.
func (s *speech) finish() string {
	if s.said.Len() == 0 && s.closing == "" && strings.TrimSpace(s.held) != "" {
		s.say(s.held)
	}
	return dropUnopenedReasoning(s.said.String())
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
