package value

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Text returns v as it reads inside a prompt or reply: null is empty, documents
// are numbered passages, memories are dated lines, messages are a transcript,
// and other lists and maps are JSON.
func Text(v any) string {
	switch v := v.(type) {
	case nil:
		return ""
	case string:
		return v
	case int:
		return strconv.Itoa(v)
	case time.Time:
		return v.Format(time.RFC3339)
	case time.Duration:
		return v.String()
	case Message:
		return messageText(0, v)
	case Document:
		return documentText(0, v)
	case Memory:
		return memoryText(0, v)
	case []Message:
		return joinTexts(v, "\n", messageText)
	case []Document:
		return joinTexts(v, "\n\n", documentText)
	case []Memory:
		return joinTexts(v, "\n", memoryText)
	case []any:
		if messages, ok := allOf[Message](v); ok {
			return Text(messages)
		}
		if documents, ok := allOf[Document](v); ok {
			return Text(documents)
		}
		if memories, ok := allOf[Memory](v); ok {
			return Text(memories)
		}
	}
	return JSON(v)
}

// allOf recovers a list of records that an expression returned as []any.
func allOf[T any](list []any) ([]T, bool) {
	var typed []T
	for _, element := range list {
		record, ok := element.(T)
		if !ok {
			return nil, false
		}
		typed = append(typed, record)
	}
	return typed, len(typed) > 0
}

func joinTexts[T any](list []T, separator string, text func(int, T) string) string {
	texts := make([]string, len(list))
	for i, element := range list {
		texts[i] = text(i, element)
	}
	return strings.Join(texts, separator)
}

func messageText(_ int, m Message) string {
	parts := []string{m.Role + ":"}
	if m.Content != "" {
		parts = append(parts, m.Content)
	}
	for _, file := range m.Files {
		parts = append(parts, fmt.Sprintf("[file %s]", JSON(file.Name)))
	}
	for _, call := range m.ToolCalls {
		parts = append(parts, fmt.Sprintf("[calls %s %s]", call.Name, JSON(call.Args)))
	}
	return strings.Join(parts, " ")
}

func documentText(i int, d Document) string {
	heading := []string{fmt.Sprintf("[%d]", i+1)}
	if d.Title != "" {
		heading = append(heading, d.Title)
	}
	switch {
	case d.Source == "":
	case strings.HasPrefix(d.ID, d.Source+"#"): // the id adds the line or page
		heading = append(heading, "("+d.ID+")")
	default:
		heading = append(heading, "("+d.Source+")")
	}
	return strings.Join(heading, " ") + "\n" + d.Text
}

func memoryText(_ int, m Memory) string {
	text := m.Text
	if text == "" {
		text = m.Key + ": " + Text(m.Value)
	}
	text = strings.Join(strings.Fields(text), " ")
	if m.UpdatedAt.IsZero() {
		return "- " + text
	}
	return "- [" + m.UpdatedAt.Format(time.DateOnly) + "] " + text
}
