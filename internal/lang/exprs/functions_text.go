package exprs

import (
	"bytes"
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/expr-lang/expr/builtin"

	"github.com/graphrun/graphrun/engine/value"
)

func textFunctions() map[string]function {
	text, one, two := gives(textType), takes(kindText), takes(kindText, kindText)
	split := function{params: takes(kindText, kindText, kindInt), optional: 1, result: gives(listOf(textType)), work: splitWork}
	return map[string]function{
		"trim":        {params: two, optional: 1, result: text, run: trim},
		"trimPrefix":  {params: two, optional: 1, result: text},
		"trimSuffix":  {params: two, optional: 1, result: text},
		"upper":       {params: one, result: text},
		"lower":       {params: one, result: text},
		"split":       split,
		"splitAfter":  split,
		"replace":     {params: takes(kindText, kindText, kindText, kindInt), optional: 1, result: text},
		"repeat":      {params: takes(kindText, kindInt), result: text, run: repeat},
		"hasPrefix":   {params: two, result: gives(boolType)},
		"hasSuffix":   {params: two, result: gives(boolType)},
		"toBase64":    {params: one, result: text},
		"fromBase64":  {params: one, result: text},
		"indexOf":     {params: two, result: gives(intType), run: runeIndex(strings.Index)},
		"lastIndexOf": {params: two, result: gives(intType), run: runeIndex(strings.LastIndex)},
		"join":        {params: takes(kindList, kindText), optional: 1, result: text, run: join, cost: costDeep},
		"type":        {params: takes(kindAny), result: text, run: typeName},
		"toJSON":      {params: takes(kindAny), result: text, run: toJSON, cost: costDeep},
		"fromJSON":    {params: takes(kindText | kindList | kindMap), result: gives(anyType), run: fromJSON, work: parseWork},
		"string": {params: takes(kindAny), result: text, cost: costDeep, readsAsText: true,
			run: func(args []any) any { return value.Text(args[0]) }},
	}
}

// trim takes linear time, where strings.Trim multiplies the two lengths.
func trim(args []any) any {
	if len(args) == 1 {
		return strings.TrimSpace(as[string](args[0]))
	}
	unwanted := map[rune]bool{}
	for _, r := range as[string](args[1]) {
		unwanted[r] = true
	}
	return strings.TrimFunc(as[string](args[0]), func(r rune) bool { return unwanted[r] })
}

func splitWork(args []any) int { return 2 * strings.Count(as[string](args[0]), as[string](args[1])) }

// fromJSON lets through what is parsed already, as a tool's result may be.
func fromJSON(args []any) any {
	switch args[0].(type) {
	case map[string]any, []any:
		return args[0]
	default:
		return must(value.ParseJSON(as[string](args[0])))
	}
}

// parseWork charges for the many values that dense JSON can hold.
func parseWork(args []any) int {
	text, _ := args[0].(string)
	return len(text)
}

func repeat(args []any) any {
	text, times := as[string](args[0]), as[int](args[1])
	if times < 0 {
		failf("cannot repeat a negative number of times")
	} else if times > 0 && len(text) > maxText/times {
		fail(errText)
	}
	return strings.Repeat(text, times)
}

func runeIndex(find func(text, part string) int) func([]any) any {
	return func(args []any) any {
		text := as[string](args[0])
		at := find(text, as[string](args[1]))
		if at < 0 {
			return at
		}
		return utf8.RuneCountInString(text[:at])
	}
}

func join(args []any) any {
	separator := ""
	if len(args) > 1 {
		separator = as[string](args[1])
	}
	var out strings.Builder
	for i, element := range elements(args[0]) {
		if i > 0 {
			out.WriteString(separator)
		}
		if out.WriteString(value.Text(element)); out.Len() > maxText {
			fail(errText)
		}
	}
	return out.String()
}

func typeName(args []any) any {
	if kindOf(args[0]) == kindObject {
		return "map"
	}
	return builtin.Type(args[0])
}

// toJSON indents as expr's does, but leaves <, > and & readable.
func toJSON(args []any) any {
	compact := value.JSON(args[0])
	if indentedSize(compact) > maxText {
		fail(errText)
	}
	var out bytes.Buffer
	err := json.Indent(&out, []byte(compact), "", "  ")
	return must(out.String(), err)
}

// indentedSize estimates the size of JSON after indenting, which grows with its depth.
func indentedSize(compact string) int {
	total, depth := len(compact), 0
	for i := 0; i < len(compact); i++ {
		switch compact[i] {
		case '"':
			i += quotedLength(compact[i:])
		case '[', '{':
			depth++
			total += 4 * depth
		case ']', '}':
			depth--
		case ',':
			total += 2 * depth
		}
	}
	return total
}
