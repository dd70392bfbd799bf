package web

import (
	"net/http"
	"time"
)

// WriteList answers with a JSON list between the texts before and after. It holds only one element
// in memory at a time. An error in the first is returned; after that it can only break the connection.
func WriteList[T any](r *Request, before string, list []T, after string, describe func(T) (any, error)) error {
	pending := before + "["
	for i, element := range list {
		described, err := describe(element)
		if err != nil && i == 0 {
			return err
		}
		if err != nil {
			if r.Context().Err() == nil {
				r.Log.Error("a response was cut short", "route", r.Pattern, "error", err)
			}
			_ = http.NewResponseController(r.Writer).SetWriteDeadline(time.Unix(1, 0)) // else it would seem to have ended well
			return nil
		}
		r.WriteDocument("application/json", []byte(pending))
		if clientHasGone := Encode(r.Writer, described) != nil; clientHasGone {
			break
		}
		pending = ","
	}
	if len(list) > 0 {
		pending = ""
	}
	r.WriteDocument("application/json", []byte(pending+"]"+after+"\n"))
	return nil
}
