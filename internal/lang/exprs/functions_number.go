package exprs

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"golang.org/x/text/width"
)

func numberFunctions() map[string]function {
	number := takes(kindNumeric)
	several := func(name string, result func([]*typ) *typ) function {
		return function{params: takes(kindNumeric | kindList), variadic: true, cost: costDeep, result: result, run: overNumbers(name)}
	}
	bits := function{params: takes(kindInt, kindInt), result: gives(intType)}
	return map[string]function{
		"abs":    {params: number, result: func(args []*typ) *typ { return withoutEnum(args[0]) }, run: absolute},
		"ceil":   {params: number, result: gives(intType), run: rounding(math.Ceil)},
		"floor":  {params: number, result: gives(intType), run: rounding(math.Floor)},
		"round":  {params: number, result: gives(intType), run: rounding(math.Round)},
		"int":    {params: takes(kindNumeric | kindText), result: gives(intType), run: parseInt},
		"float":  {params: takes(kindNumeric | kindText), result: gives(numberType), run: parseFloat},
		"log2":   {params: number, result: gives(numberType), run: func(args []any) any { return finite(math.Log2(asFloat(args[0]))) }},
		"max":    several("max", extremeType),
		"min":    several("min", extremeType),
		"mean":   several("mean", gives(numberType)),
		"median": several("median", gives(numberType)),
		"bitand": bits, "bitor": bits, "bitxor": bits, "bitnand": bits, "bitshl": bits, "bitshr": bits, "bitushr": bits,
		"bitnot": {params: takes(kindInt), result: gives(intType)},
	}
}

func extremeType(args []*typ) *typ {
	return unionOf(collect(args, func(t *typ) *typ { return withoutEnum(leaf(t)).withNull(false) }))
}

// overNumbers flattens the arguments into one list of numbers before calling expr's
// function, so that its errors never name Go types.
func overNumbers(name string) func([]any) any {
	run := exprBuiltin(name)
	return func(args []any) any {
		list := flatten(nil, args)
		for _, v := range list {
			requireKind(v, kindNumeric)
		}
		result := run([]any{list})
		finite(asFloat(result))
		return result
	}
}

func absolute(args []any) any {
	if compare(args[0], 0) < 0 {
		return negate(args[0])
	}
	return args[0]
}

func rounding(round func(float64) float64) func([]any) any {
	return func(args []any) any {
		if f, isNumber := args[0].(float64); isNumber {
			return truncate(round(f))
		}
		return args[0]
	}
}

// normalizeNumber returns a number as a person typed it, without spaces or full-width forms.
func normalizeNumber(text string) string { return strings.TrimSpace(width.Fold.String(text)) }

func parseInt(args []any) any {
	text, isText := args[0].(string)
	if !isText {
		return rounding(math.Trunc)(args)
	}
	n, err := strconv.Atoi(normalizeNumber(text))
	if errors.Is(err, strconv.ErrRange) {
		fail(errOverflow)
	} else if err != nil {
		failf("the text is not a whole number")
	}
	return n
}

func parseFloat(args []any) any {
	if hasKind(args[0], kindNumeric) {
		return asFloat(args[0])
	}
	f, err := strconv.ParseFloat(normalizeNumber(as[string](args[0])), 64)
	if err != nil {
		failf("the text is not a number")
	}
	return finite(f)
}
