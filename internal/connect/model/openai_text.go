package model

import (
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// maxTextEvent bounds how deep the JSON of plainText can nest, since gjson checks it by recursion.
const maxTextEvent = 4 << 10

// plainText returns the text of an event that has nothing else for the reader.
// Nearly all events of a stream are such, and this is several times as fast as
// decoding a chatChunk. Whatever is in doubt is left to that.
func plainText(event string) (text string, plain bool) {
	// gjson and encoding/json mend bad UTF-8 and half a surrogate pair differently.
	if len(event) > maxTextEvent || !gjson.Valid(event) || !utf8.ValidString(event) || strings.Contains(event, `\ud`) || strings.Contains(event, `\uD`) {
		return "", false
	}
	found := 0
	inDelta := func(key string, v gjson.Result) bool {
		if key == "content" {
			text, found = v.Str, found+1
		}
		return key == "role" || key == "content" && v.Type == gjson.String
	}
	inChoice := func(key string, v gjson.Result) bool {
		return key == "index" && v.Raw == "0" || key == "delta" && allMembers(v, inDelta)
	}
	plain = allMembers(gjson.Parse(event), func(key string, v gjson.Result) (known bool) {
		switch key {
		case "id", "created", "model", "service_tier", "obfuscation", "provider":
			return true
		case "object":
			return v.Str == "chat.completion.chunk"
		case "system_fingerprint":
			return v.Str != ollamaFingerprint
		case "choices":
			v.ForEach(func(_, choice gjson.Result) bool {
				known = v.IsArray() && allMembers(choice, inChoice)
				return known
			})
		}
		return known
	})
	return text, plain && found == 1
}

// allMembers reports whether v is an object, and each member that is not null passes a test.
func allMembers(v gjson.Result, test func(key string, member gjson.Result) bool) bool {
	passed := v.IsObject()
	v.ForEach(func(key, member gjson.Result) bool {
		passed = passed && (member.Type == gjson.Null || test(key.Str, member))
		return passed
	})
	return passed
}
