package exprs

import (
	"errors"
	"fmt"
	"math"
	"time"
)

var (
	errOverflow = errors.New("the result does not fit in a 64-bit integer")
	errDivision = errors.New("division by zero")
	errInfinite = errors.New("the result is not a finite number")
)

func toFloat(v any) (float64, bool) {
	switch v := v.(type) {
	case int:
		return float64(v), true
	case float64:
		return v, true
	default:
		return 0, false
	}
}

// asInt accepts an int, or a float with no fraction, since JSON may turn an int into
// one.
func asInt(v any) int {
	if f, isNumber := v.(float64); isNumber && f == math.Trunc(f) {
		return truncate(f)
	}
	requireKind(v, kindInt)
	return as[int](v)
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

func bothOf[T any](a, b any) (x, y T, ok bool) {
	if x, ok = a.(T); ok {
		y, ok = b.(T)
	}
	return x, y, ok
}

// numbers returns the operands of an operator that is defined only for numbers.
func numbers(operator string, a, b any) (float64, float64) {
	x, leftOK := toFloat(a)
	y, rightOK := toFloat(b)
	if !leftOK || !rightOK {
		fail(fmt.Errorf("%s does not work on %s and %s", operator, kindOf(a), kindOf(b)))
	}
	return x, y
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

func add(a, b any) any {
	if x, y, ok := bothOf[int](a, b); ok {
		return exactSum(x, y)
	}
	if x, y, ok := bothOf[string](a, b); ok {
		return x + y
	}
	switch [2]kind{kindOf(a), kindOf(b)} {
	case [2]kind{kindDuration, kindDuration}:
		return exactSum(as[time.Duration](a), as[time.Duration](b))
	case [2]kind{kindTime, kindDuration}:
		return as[time.Time](a).Add(as[time.Duration](b))
	case [2]kind{kindDuration, kindTime}:
		return add(b, a)
	}
	x, y := numbers("+", a, b)
	return finite(x + y)
}

func subtract(a, b any) any {
	switch [2]kind{kindOf(a), kindOf(b)} {
	case [2]kind{kindInt, kindInt}:
		return exactDifference(as[int](a), as[int](b))
	case [2]kind{kindDuration, kindDuration}:
		return exactDifference(as[time.Duration](a), as[time.Duration](b))
	case [2]kind{kindTime, kindDuration}:
		return add(a, negate(b))
	case [2]kind{kindTime, kindTime}:
		return as[time.Time](a).Sub(as[time.Time](b))
	}
	x, y := numbers("-", a, b)
	return finite(x - y)
}

func multiply(a, b any) any {
	switch [2]kind{kindOf(a), kindOf(b)} {
	case [2]kind{kindInt, kindInt}:
		return exactProduct(as[int](a), as[int](b))
	case [2]kind{kindDuration, kindInt}:
		return time.Duration(exactProduct(int(as[time.Duration](a)), as[int](b)))
	case [2]kind{kindDuration, kindNumber}:
		return time.Duration(truncate(float64(as[time.Duration](a)) * as[float64](b)))
	case [2]kind{kindInt, kindDuration}, [2]kind{kindNumber, kindDuration}:
		return multiply(b, a)
	}
	x, y := numbers("*", a, b)
	return finite(x * y)
}

func divide(a, b any) any {
	x, y := numbers("/", a, b)
	if y == 0 {
		fail(errDivision)
	}
	return finite(x / y)
}

func remainder(a, b any) any {
	if _, y := numbers("%", a, b); y == 0 {
		fail(errDivision)
	}
	return asInt(a) % asInt(b)
}

func power(a, b any) any { return finite(math.Pow(numbers("**", a, b))) }

func negate(v any) any {
	switch v := v.(type) {
	case int:
		return exactDifference(0, v)
	case time.Duration:
		return exactDifference(0, v)
	}
	requireKind(v, kindNumeric)
	return 0 - as[float64](v)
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
	var total any = 0
	for _, v := range elements(list) {
		requireKind(v, kindNumeric)
		total = add(total, v)
	}
	return total
}
