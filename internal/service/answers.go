package service

import (
	"strings"

	"github.com/graphrun/graphrun/engine"
)

// SplitAnswer reads ID=TEXT, by which a person who can only send text answers
// one of several questions. For any other answer the id is empty.
func SplitAnswer(answer string) (id, text string) {
	const shortestID = 8 // so that an answer such as a=1 stays an answer
	id, text, named := strings.Cut(answer, "=")
	if !named || len(id) < shortestID || strings.Trim(id, "0123456789abcdef") != "" {
		return "", answer
	}
	return id, text
}

// AnswerIn returns the answer that a message holds, if it is ID=TEXT and its
// thread is waiting. Otherwise it returns nil.
func AnswerIn(message string, status engine.Status) map[string]string {
	if id, text := SplitAnswer(message); id != "" && status == engine.Waiting {
		return map[string]string{id: text}
	}
	return nil
}
