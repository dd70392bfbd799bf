package answer

import (
	"math/big"
	"slices"
	"strings"
)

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
