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
	several := function{params: takes(kindNumeric | kindList), variadic: true, cost: costDeep}
	extreme, average := several, several
	extreme.result, average.result = extremeType, gives(numberType)
	bits := function{params: takes(kindInt, kindInt), result: gives(intType)}
	all := map[string]function{
		"abs":   {params: number, result: func(args []*typ) *typ { return withoutEnum(args[0]) }, run: infallible(absolute)},
		"ceil":  {params: number, result: gives(intType), run: rounding(math.Ceil)},
		"floor": {params: number, result: gives(intType), run: rounding(math.Floor)},
		"round": {params: number, result: gives(intType), run: rounding(math.Round)},
		"int":   {params: takes(kindNumeric | kindText), result: gives(intType), run: parseInt},
		"float": {params: takes(kindNumeric | kindText), result: gives(numberType), run: parseFloat},
		"log2": {params: number, result: gives(numberType), run: infallible(func(args []any) float64 {
			x, _ := toFloat(args[0])
			return finite(math.Log2(x))
		})},
		"bitand": bits, "bitor": bits, "bitxor": bits, "bitnand": bits, "bitshl": bits, "bitshr": bits, "bitushr": bits,
		"bitnot": {params: takes(kindInt), result: gives(intType)},
	}
	for name, f := range map[string]function{"max": extreme, "min": extreme, "mean": average, "median": average} {
		f.run = overNumbers(exprBuiltin(name))
		all[name] = f
	}
	return all
}

func extremeType(args []*typ) *typ {
	result := neverType
	for _, t := range args {
		result = union(result, withoutEnum(leaf(t)).withNull(false))
	}
	return result
}

// overNumbers flattens the arguments into one list of numbers before calling run, so
// that run's errors never name Go types.
func overNumbers(run func([]any) (any, error)) func([]any) (any, error) {
	return func(args []any) (any, error) {
		list := flatten(nil, args)
		for _, v := range list {
			requireKind(v, kindNumeric)
		}
		result, err := run([]any{list})
		if f, isNumber := result.(float64); isNumber {
			finite(f)
		}
		return result, err
	}
}

func absolute(args []any) any {
	if compare(args[0], 0) < 0 {
		return negate(args[0])
	}
	return args[0]
}

func rounding(round func(float64) float64) func([]any) (any, error) {
	return infallible(func(args []any) any {
		if f, isNumber := args[0].(float64); isNumber {
			return truncate(round(f))
		}
		return args[0]
	})
}

// normalizeNumber returns a number as a person typed it, without spaces or full-width forms.
func normalizeNumber(text string) string { return strings.TrimSpace(width.Fold.String(text)) }

func parseInt(args []any) (any, error) {
	text, isText := args[0].(string)
	if !isText {
		return rounding(math.Trunc)(args)
	}
	n, err := strconv.Atoi(normalizeNumber(text))
	switch {
	case errors.Is(err, strconv.ErrRange):
		return nil, errOverflow
	case err != nil:
		return nil, errors.New("the text is not a whole number")
	default:
		return n, nil
	}
}

func parseFloat(args []any) (any, error) {
	if f, isNumber := toFloat(args[0]); isNumber {
		return f, nil
	}
	f, err := strconv.ParseFloat(normalizeNumber(as[string](args[0])), 64)
	if err != nil {
		return nil, errors.New("the text is not a number")
	}
	return finite(f), nil
}
