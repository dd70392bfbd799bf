package exprs

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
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

var (
	errOverflow = errors.New("the result does not fit in a 64-bit integer")
	errDivision = errors.New("division by zero")
	errInfinite = errors.New("the result is not a finite number")
)

// An overload is what an arithmetic operator does with operands of certain kinds. The
// checker and the evaluator both take the first overload that fits.
type overload struct {
	left, right, result kind
	run                 func(a, b any) any
}

// overloads holds the arithmetic operators. It is built on first use.
var overloads = sync.OnceValue(func() map[string][]overload {
	return map[string][]overload{
		"+": {
			on(exactSum[int]), onNumbers(func(x, y float64) float64 { return x + y }),
			on(func(x, y string) string { return x + y }),
			on(exactSum[time.Duration]), on(time.Time.Add),
			on(func(d time.Duration, t time.Time) time.Time { return t.Add(d) }),
		},
		"-": {
			on(exactDifference[int]), onNumbers(func(x, y float64) float64 { return x - y }),
			on(exactDifference[time.Duration]), on(time.Time.Sub),
			on(func(t time.Time, d time.Duration) time.Time { return t.Add(exactDifference(0, d)) }),
		},
		"*": {
			on(exactProduct), onNumbers(func(x, y float64) float64 { return x * y }),
			{kindDuration, kindNumeric, kindDuration, scale},
			{kindNumeric, kindDuration, kindDuration, func(a, b any) any { return scale(b, a) }},
		},
		"/":  {onNumbers(divide)},
		"**": {onNumbers(math.Pow)},
		"^":  {onNumbers(math.Pow)},
		"%": {
			{kindInt, kindInt, kindInt, remainder},
			// The checker refuses a number, but a value of unknown type may be a whole one.
			{kindNumeric, kindNumeric, kindNever, remainder},
		},
	}
})

// on makes an overload for the Go types that run takes and gives.
func on[A, B, R any](run func(A, B) R) overload {
	return overload{kindFor[A](), kindFor[B](), kindFor[R](), func(a, b any) any { return run(as[A](a), as[B](b)) }}
}

func kindFor[T any]() kind { return kindOf(*new(T)) }

func onNumbers(run func(x, y float64) float64) overload {
	return overload{kindNumeric, kindNumeric, kindNumber, func(a, b any) any { return finite(run(asFloat(a), asFloat(b))) }}
}

// calculate applies an operator, given its overloads.
func calculate(operator string, choices []overload, a, b any) any {
	left, right := kindOf(a), kindOf(b)
	for _, o := range choices {
		if o.left&left != 0 && o.right&right != 0 {
			return o.run(a, b)
		}
	}
	failf("%s does not work on %s and %s", operator, left, right)
	return nil
}

// asFloat converts an int or a float.
func asFloat(v any) float64 {
	if n, isInt := v.(int); isInt {
		return float64(n)
	}
	return as[float64](v)
}

// asInt accepts an int, or a float with no fraction, since JSON may turn an int into
// one.
func asInt(v any) int {
	if f, isNumber := v.(float64); isNumber && f == math.Trunc(f) {
		return truncate(f)
	}
	return as[int](requireKind(v, kindInt))
}

func truncate(f float64) int {
	if !(f >= math.MinInt && f < math.MaxInt) {
		fail(errOverflow)
	}
	return int(f)
}

func finite(f float64) float64 {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		fail(errInfinite)
	}
	return f
}

func exactSum[T int | time.Duration](x, y T) T {
	sum := x + y
	if (sum > x) != (y > 0) {
		fail(errOverflow)
	}
	return sum
}

func exactDifference[T int | time.Duration](x, y T) T {
	difference := x - y
	if (difference < x) != (y > 0) {
		fail(errOverflow)
	}
	return difference
}

func exactProduct(x, y int) int {
	product := x * y
	if x != 0 && (product/x != y || x == -1 && y == math.MinInt) {
		fail(errOverflow)
	}
	return product
}

// scale multiplies a duration by an int or a float.
func scale(duration, factor any) any {
	d := as[time.Duration](duration)
	if n, isInt := factor.(int); isInt {
		return time.Duration(exactProduct(int(d), n))
	}
	return time.Duration(truncate(float64(d) * asFloat(factor)))
}

func divide(x, y float64) float64 {
	if y == 0 {
		fail(errDivision)
	}
	return x / y
}

func remainder(a, b any) any {
	if asFloat(b) == 0 {
		fail(errDivision)
	}
	return asInt(a) % asInt(b)
}

func negate(v any) any {
	switch v := v.(type) {
	case int:
		return exactDifference(0, v)
	case time.Duration:
		return exactDifference(0, v)
	}
	return 0 - as[float64](requireKind(v, kindNumeric))
}

func numberRange(a, b any) any {
	from, to := asInt(a), asInt(b)
	if to < from {
		return []any{}
	}
	if distance := to - from; distance < 0 || distance >= maxRange {
		fail(errRange)
	}
	list := make([]any, to-from+1)
	for i := range list {
		list[i] = from + i
	}
	return list
}

func sum(list any) any {
	total, plus := any(0), overloads()["+"]
	for _, v := range elements(list) {
		total = calculate("+", plus, total, requireKind(v, kindNumeric))
	}
	return total
}
