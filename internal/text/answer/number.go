package answer

import (
	"errors"
	"math"
	"math/big"
	"regexp"
	"slices"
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

// english reads a number in words, such as "two thousand and twenty-five", or returns nil.
func english(s string) *big.Rat {
	s, hasArticle := strings.CutPrefix(s, "a ")
	words := strings.Fields(strings.Replace(s, "ty-", "ty ", 3))
	if hasArticle && len(words) > 0 && multiplier(words[0]) > 0 {
		words = slices.Insert(words, 0, "one")
	}
	if n, ok := englishWords(words); ok {
		return big.NewRat(n, 1)
	}
	return nil
}

func englishWords(words []string) (int64, bool) {
	for _, unit := range []string{"billion", "million", "thousand", "hundred"} {
		at := slices.Index(words, unit)
		if at < 0 {
			continue
		}
		count, ok := englishWords(words[:at])
		rest := words[at+1:]
		if !ok || count >= 1000 || len(rest) == 0 {
			return count * multiplier(unit), ok && count < 1000
		}
		if rest[0] == "and" {
			rest = rest[1:]
		}
		low, ok := englishWords(rest)
		return count*multiplier(unit) + low, ok && low < multiplier(unit)
	}
	return belowHundred(words)
}

func belowHundred(words []string) (int64, bool) {
	if len(words) == 0 || len(words) > 2 {
		return 0, false
	}
	ones := slices.Index(strings.Fields("zero one two three four five six seven eight nine ten eleven twelve "+
		"thirteen fourteen fifteen sixteen seventeen eighteen nineteen"), words[len(words)-1])
	tens := 20 + 10*slices.Index(strings.Fields("twenty thirty forty fifty sixty seventy eighty ninety"), words[0])
	switch {
	case len(words) == 2:
		return int64(tens + ones), tens >= 20 && 1 <= ones && ones <= 9
	case tens >= 20:
		return int64(tens), true
	default:
		return int64(ones), ones >= 0
	}
}

// chinese reads a number such as 八千, 两万五, 1.5万 or 三点五, or returns nil.
// Digits side by side are refused, since 三四 means "three or four".
func chinese(s string) *big.Rat {
	s = strings.NewReplacer("〇", "零", "两", "二", "兩", "二", "俩", "二", "萬", "万", "億", "亿", "點", "点",
		"壹", "一", "贰", "二", "叁", "三", "肆", "四", "伍", "五", "陆", "六", "柒", "七", "捌", "八", "玖", "九",
		"拾", "十", "佰", "百", "仟", "千").Replace(s)
	return chineseUnits(s)
}

// chineseUnits splits s at its largest unit: a count stands before it, and the
// remainder after. A remainder of one digit counts in the next unit down, so
// 两万五 is 25,000, unless 零 says otherwise: 两万零五 is 20,005.
func chineseUnits(s string) *big.Rat {
	s = strings.Trim(s, " ")
	for _, unit := range []struct {
		name string
		size int64
	}{{"亿", 1e8}, {"万", 1e4}, {"千", 1e3}, {"百", 100}, {"十", 10}} {
		before, after, found := strings.Cut(s, unit.name)
		if !found {
			continue
		}
		if before == "" && unit.size == 10 {
			before = "一"
		}
		count := chineseUnits(before)
		if count == nil || unit.size < 1e4 && !below(count, 10) || after != "" && !count.IsInt() {
			return nil
		}
		rest := remainder(after, unit.size)
		if rest == nil || !below(rest, unit.size) {
			return nil
		}
		return rest.Add(rest, times(count, unit.size))
	}
	return chineseDigits(s)
}

func remainder(s string, unit int64) *big.Rat {
	if s == "" {
		return new(big.Rat)
	}
	if strings.HasPrefix(s, "点") {
		return chineseDigits("零" + s)
	}
	s, afterZero := strings.CutPrefix(strings.Trim(s, " "), "零")
	n := chineseUnits(s)
	if n != nil && !afterZero && len([]rune(s)) == 1 && below(n, 10) {
		return times(n, unit/10)
	}
	return n
}

func chineseDigits(s string) *big.Rat {
	digits := strings.Map(func(r rune) rune {
		if at := slices.Index([]rune("零一二三四五六七八九点"), r); at >= 0 {
			return rune("0123456789."[at])
		}
		return r
	}, s)
	if whole, _, _ := strings.Cut(digits, "."); digits != s && len(whole) != 1 || strings.Trim(digits, "0123456789.,") != "" {
		return nil
	}
	return decimal(digits)
}

func below(n *big.Rat, limit int64) bool { return n.Cmp(big.NewRat(limit, 1)) < 0 }
