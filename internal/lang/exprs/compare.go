package exprs

import (
	"cmp"
	"maps"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"time"
)

// operator returns what a binary operator does.
func operator(name string) func(a, b any) any {
	switch name {
	case "==":
		return func(a, b any) any { return equal(a, b) }
	case "!=":
		return func(a, b any) any { return !equal(a, b) }
	case "<":
		return func(a, b any) any { return compare(a, b) < 0 }
	case "<=":
		return func(a, b any) any { return compare(a, b) <= 0 }
	case ">":
		return func(a, b any) any { return compare(a, b) > 0 }
	case ">=":
		return func(a, b any) any { return compare(a, b) >= 0 }
	case "contains":
		return onText(strings.Contains)
	case "startsWith":
		return onText(strings.HasPrefix)
	case "endsWith":
		return onText(strings.HasSuffix)
	default:
		choices := overloads()[name]
		return func(a, b any) any { return calculate(name, choices, a, b) }
	}
}

// onText makes an operator that is false if either operand is null.
func onText(test func(text, part string) bool) func(a, b any) any {
	return func(a, b any) any { return a != nil && b != nil && test(asText(a), asText(b)) }
}

// equal compares by content: 1 equals 1.0, and a list's Go type plays no part.
func equal(a, b any) bool {
	switch kindOf(a) | kindOf(b) {
	case kindList:
		return length(a) == length(b) && slices.EqualFunc(elements(a), elements(b), equal)
	case kindMap, kindObject, kindKeyed:
		return maps.EqualFunc(entries(a), entries(b), equal)
	case kindInt, kindNumber, kindNumeric, kindTime:
		return compare(a, b) == 0
	case kindZone:
		return asZone(a).String() == asZone(b).String()
	default:
		return a == b
	}
}

func compare(a, b any) int {
	switch kindOf(a) | kindOf(b) {
	case kindInt:
		return cmp.Compare(as[int](a), as[int](b))
	case kindNumber, kindNumeric:
		return cmp.Compare(asFloat(a), asFloat(b))
	case kindText:
		return strings.Compare(as[string](a), as[string](b))
	case kindTime:
		return as[time.Time](a).Compare(as[time.Time](b))
	case kindDuration:
		return cmp.Compare(as[time.Duration](a), as[time.Duration](b))
	}
	failf("cannot compare %s with %s", kindOf(a), kindOf(b))
	return 0
}

// contains is needle in haystack. Only a list costs more the longer it is.
func (ev *evaluation) contains(haystack, needle any) bool {
	requireKind(haystack, kindList|kindKeyed|kindNull)
	if kindOf(haystack) != kindList {
		_, found := lookUp(haystack, needle)
		return found
	}
	ev.chargeAll(haystack, 0)
	return slices.ContainsFunc(elements(haystack), func(element any) bool { return equal(element, needle) })
}

// A pattern is a regular expression. A match takes time in proportion to its size
// times the text's length.
type pattern struct {
	*regexp.Regexp
	size int
}

func compilePattern(text string) pattern {
	re, err := regexp.Compile(text)
	if err != nil {
		failf("%s", patternError(err))
	}
	// Neither step can fail on what has just compiled.
	tree, _ := syntax.Parse(text, syntax.Perl)
	program, _ := syntax.Compile(tree.Simplify())
	return pattern{re, len(program.Inst)}
}

func patternError(err error) string {
	return "bad regular expression: " + shorten(strings.TrimPrefix(err.Error(), "error parsing regexp: "), maxMessage)
}

func (p pattern) match(ev *evaluation, v any) bool {
	if v == nil {
		return false
	}
	text := asText(v)
	ev.spend(len(text) * p.size / bytesPerUnit)
	return p.MatchString(text)
}

func matchComputed(ev *evaluation, v, source any) bool {
	const compileCost = 16 // for each instruction
	if source == nil {
		return false
	}
	if len(asText(source)) > maxSource {
		failf("the regular expression is longer than %d KiB", maxSource>>10)
	}
	p := compilePattern(as[string](source))
	ev.spend(length(source) + p.size*compileCost)
	return p.match(ev, v)
}
