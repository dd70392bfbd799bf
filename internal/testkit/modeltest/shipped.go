package modeltest

import (
	"bytes"
	"slices"
)

// Shipped plays the model's part in the flows helpdesk and research, and reports false for other requests.
func Shipped(r Request) (Response, bool) {
	says := func(text string) bool { return bytes.Contains(r.Body, []byte(text)) }
	calls := func(name, args string) Response { return Response{ToolCalls: []ToolCall{{Name: name, Args: args}}} }
	hasRefunded := slices.ContainsFunc(r.Messages, func(m Message) bool { return len(m.ToolCalls) > 0 && m.ToolCalls[0].Name == "refund" })
	switch last := r.Last(); {
	case says("You greet the customers"):
		return calls("transfer_to_billing", "{}"), true
	case says("You deal with payments") && !hasRefunded:
		return calls("refund", `{"order": "A-17", "amount": 120}`), true
	case says("You deal with payments"):
		return Response{Text: "Billing: " + last.Content}, true
	case says("You lead researchers") && says("Findings so far: {}"):
		return Response{Text: `{"questions": ["What does shipping cost?", "Is there a warranty?"]}`}, true
	case says("You lead researchers"):
		return Response{Text: `{"questions": []}`}, true
	case says("You answer one question") && last.Role == "user":
		return calls("search_help", `{"query": "`+last.Content+`"}`), true
	case says("You answer one question") && says("two-year warranty"):
		return Response{Text: `{"answer": "Two years.", "sources": ["orders.md"]}`}, true
	case says("You answer one question"):
		return Response{Text: `{"answer": "Four pounds.", "sources": ["shipping.md"]}`}, true
	case says("Write a short report") && says("Two years.") && says("Four pounds."):
		return Response{Text: "Shipping is four pounds, and the warranty two years."}, true
	default:
		return Response{}, false
	}
}
