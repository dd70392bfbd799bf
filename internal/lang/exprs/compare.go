package exprs

import (
	"cmp"
	"errors"
	"fmt"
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
	case "+":
		return add
	case "-":
		return subtract
	case "*":
		return multiply
	case "/":
		return divide
	case "%":
		return remainder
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
	default: // ** and ^
		return power
	}
}

func onText(test func(text, part string) bool) func(a, b any) any {
	return func(a, b any) any {
		if a == nil || b == nil {
			return false
		}
		requireKind(a, kindText)
		requireKind(b, kindText)
		return test(as[string](a), as[string](b))
	}
}

// equal compares by content: 1 equals 1.0, and a list's Go type plays no part.
func equal(a, b any) bool {
	k := comparableKinds(kindOf(a))
	if k != comparableKinds(kindOf(b)) {
		return false
	}
	switch k {
	case kindList:
		return length(a) == length(b) && slices.EqualFunc(elements(a), elements(b), equal)
	case kindKeyed:
		return maps.EqualFunc(entries(a), entries(b), equal)
	case kindNumeric, kindTime:
		return compare(a, b) == 0
	case kindZone:
		return asZone(a).String() == asZone(b).String()
	default:
		return a == b
	}
}

func compare(a, b any) int {
	if x, y, ok := bothOf[int](a, b); ok {
		return cmp.Compare(x, y)
	}
	k := comparableKinds(kindOf(a))
	if k == comparableKinds(kindOf(b)) {
		switch k {
		case kindNumeric:
			return cmp.Compare(numbers("<", a, b))
		case kindText:
			return strings.Compare(as[string](a), as[string](b))
		case kindTime:
			return as[time.Time](a).Compare(as[time.Time](b))
		case kindDuration:
			return cmp.Compare(as[time.Duration](a), as[time.Duration](b))
		}
	}
	fail(fmt.Errorf("cannot compare %s with %s", kindOf(a), kindOf(b)))
	return 0
}

// contains is needle in haystack. Only a list costs more the longer it is.
func (f *evaluation) contains(haystack, needle any) bool {
	requireKind(haystack, kindList|kindKeyed|kindNull)
	if kindOf(haystack) != kindList {
		_, found := lookUp(haystack, needle)
		return found
	}
	f.chargeAll(haystack, 0)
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
		fail(errors.New(patternError(err)))
	}
	// Neither step can fail on what has just compiled.
	tree, _ := syntax.Parse(text, syntax.Perl)
	program, _ := syntax.Compile(tree.Simplify())
	return pattern{re, len(program.Inst)}
}

func patternError(err error) string {
	return "bad regular expression: " + shorten(strings.TrimPrefix(err.Error(), "error parsing regexp: "), maxMessage)
}

func (p pattern) match(f *evaluation, v any) bool {
	if v == nil {
		return false
	}
	requireKind(v, kindText)
	text := as[string](v)
	f.spend(len(text) * p.size / bytesPerUnit)
	return p.MatchString(text)
}

func matchComputed(f *evaluation, v, source any) bool {
	const compileCost = 16 // for each instruction
	if source == nil {
		return false
	}
	requireKind(source, kindText)
	if len(as[string](source)) > maxSource {
		fail(fmt.Errorf("the regular expression is longer than %d KiB", maxSource>>10))
	}
	p := compilePattern(as[string](source))
	f.spend(length(source) + p.size*compileCost)
	return p.match(f, v)
}
