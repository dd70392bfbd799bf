package answer

import (
	"errors"
	"math"
	"math/big"
	"regexp"
	"strings"
	"sync"

	"github.com/graphrun/graphrun/engine/value"
)

// The words that may stand around a number without changing it, separated by "|".
// Anything else, such as "not", "under" or 多, makes the answer unclear.
const (
	leadingWords = "it's|it is|i'm|i am|we are|my budget is|budget is|about|around|roughly|approximately|~|" +
		"us$|hk$|usd|rmb|cny|eur|gbp|$|¥|€|£|我的|我们|我|预算|一共|总共|大概|大约|约|是|有|要|人民币"
	trailingWords = "please|thanks|dollars|dollar|bucks|euros|euro|pounds|pound|yuan|usd|rmb|cny|eur|gbp|$|¥|€|£|" +
		"people|persons|person|guests|adults|items|tickets|stars|times|years old|years|year|months|month|weeks|week|days|day|" +
		"nights|night|hours|hour|minutes|左右|吧|人民币|美元|美金|欧元|英镑|港币|日元|块钱|元整|元|圆|块|" +
		"小时|分钟|星期|个月|个|個|人|位|名|岁|歲|天|晚|周|年|次|件|张|份|台|间|本|星"
	maxNumber = 200 // bytes
)

// decimalPattern matches digits, in groups of three or not, and a multiplier.
var decimalPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^((?:[0-9]+|[1-9][0-9]{0,2}(?:,[0-9]{3})+)(?:\.[0-9]+)?|\.[0-9]+)(e[-+]?[0-9]{1,3})? ?(k|w|hundred|thousand|million|billion)?$`)
})

// number works in exact fractions, so that 1.1k is a whole number and nothing is rounded.
func number(kind value.Kind, text string) (any, error) {
	var n *big.Rat
	if len(text) <= maxNumber {
		text = strings.ReplaceAll(withoutEnding(text), "’", "'")
		n = signed(text)
	}
	switch {
	case n != nil && mayGroupThousands(kind, text):
		return nil, errors.New("the dot could group thousands or begin a fraction; write the number without it, or with another number of decimals")
	case n == nil:
		return nil, errors.New("expected one number, such as 3 or 8,000")
	case kind == value.Number:
		if f, _ := n.Float64(); !math.IsInf(f, 0) {
			return f, nil
		}
	case !n.IsInt():
		return nil, errors.New("expected a whole number")
	case n.Num().IsInt64():
		return int(n.Num().Int64()), nil
	}
	return nil, errors.New("the number is too large")
}

var dottedGroup = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(^|[^0-9.,])[1-9][0-9]{0,2}\.[0-9]{3}$`)
})

// mayGroupThousands reports whether text is a number such as 10.000, which much
// of Europe reads as ten thousand. It is taken for a fraction only where one is
// allowed, nothing says that it is money or a count, and its last digit is needed.
func mayGroupThousands(kind value.Kind, text string) bool {
	isBare := !strings.ContainsFunc(text, func(r rune) bool { return !strings.ContainsRune("+-−.0123456789", r) })
	digits := strip(text, trailingWords, strings.CutSuffix)
	return dottedGroup().MatchString(digits) && (kind == value.Int || !isBare || strings.HasSuffix(digits, "0"))
}

func signed(s string) *big.Rat {
	s = strip(strip(s, leadingWords, strings.CutPrefix), trailingWords, strings.CutSuffix)
	s, negative := cutAny(s, "-|−|minus |负|負|零下", strings.CutPrefix)
	if negative {
		s = strip(s, "$|¥|€|£", strings.CutPrefix)
	} else {
		s = strings.TrimPrefix(s, "+")
	}
	for _, read := range []func(string) *big.Rat{decimal, english, chinese} {
		if n := read(s); n != nil && negative {
			return n.Neg(n)
		} else if n != nil {
			return n
		}
	}
	return nil
}

type cutter func(s, word string) (string, bool)

func cutAny(s, words string, cut cutter) (string, bool) {
	for word := range strings.SplitSeq(words, "|") {
		if rest, ok := cut(s, word); ok {
			return strings.Trim(rest, " "), true
		}
	}
	return s, false
}

func strip(s, words string, cut cutter) string {
	for more := true; more; {
		s, more = cutAny(strings.TrimRight(s, ", "), words, cut)
	}
	return s
}

func decimal(s string) *big.Rat {
	match := decimalPattern().FindStringSubmatch(s)
	if match == nil {
		return nil
	}
	n, ok := new(big.Rat).SetString(strings.ReplaceAll(match[1], ",", "") + match[2])
	if !ok {
		return nil
	}
	return times(n, max(multiplier(match[3]), 1))
}

// multiplier returns the value of a word such as "thousand", or 0. A "w" is short for 万.
func multiplier(word string) int64 {
	return map[string]int64{"hundred": 100, "k": 1e3, "thousand": 1e3, "w": 1e4, "million": 1e6, "billion": 1e9}[word]
}

func times(n *big.Rat, factor int64) *big.Rat { return new(big.Rat).Mul(n, big.NewRat(factor, 1)) }
