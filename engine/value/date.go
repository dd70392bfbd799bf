package value

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"
)

// dateParts matches the numbers and words of a date, and nothing that stands between them.
var dateParts = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\d+(?:st|nd|rd|th)?|[〇零一二三四五六七八九十]+|(?:星期|周|礼拜).|[a-z]+|[^\s,./\-年月日号號。，!！()（）]`)
})

// parseDate returns a day as YYYY-MM-DD. It takes any usual English or Chinese
// spelling that has a year of four digits and leaves no doubt.
func parseDate(text string) (string, error) {
	if _, err := time.Parse(time.DateOnly, text); err == nil {
		return text, nil
	}
	const longest = 60
	var numbers []int
	year, month, yearFirst, weekday := 0, 0, false, ""
	understood := len(text) <= longest
	previous := ""
	for _, part := range dateParts().FindAllString(strings.Map(foldDigit, text[:min(len(text), longest)]), -1) {
		switch n, digits := dateNumber(part); {
		case digits == 4 && year == 0:
			year, yearFirst = n, numbers == nil
		case digits == 1 || digits == 2:
			numbers = append(numbers, n)
		case monthNamed(part) > 0 && month == 0:
			month = monthNamed(part)
		case weekdayNamed(part) != "" && weekday == "":
			weekday = weekdayNamed(part)
			understood = understood && (month > 0 || !isOrdinal(previous)) // the 2nd Sunday is not the 2nd
		default:
			understood = understood && slices.Contains([]string{"on", "the", "of"}, part)
		}
		previous = part
	}
	if month > 0 {
		numbers = append([]int{month}, numbers...)
	}
	if !understood || year == 0 || len(numbers) != 2 {
		return "", fmt.Errorf("expected a date such as 2027-05-03, got %s", describe(text))
	}
	m, d := numbers[0], numbers[1]
	monthMark := strings.Index(text, "月")
	switch {
	case month > 0 || yearFirst || m == d || d > 12 || 0 < monthMark && monthMark < strings.LastIndexAny(text, "日号號"):
	case m > 12:
		m, d = d, m
	default:
		return "", fmt.Errorf("in %q either number could be the month; write YYYY-MM-DD, or name the month", text)
	}
	day := time.Date(year, time.Month(m), d, 0, 0, 0, 0, time.UTC)
	switch {
	case int(day.Month()) != m || day.Day() != d:
		return "", fmt.Errorf("there is no such day as %q", text)
	case weekday != "" && weekday != day.Weekday().String():
		return "", fmt.Errorf("%s is a %s, not a %s", day.Format(time.DateOnly), day.Weekday(), weekday)
	}
	return day.Format(time.DateOnly), nil
}

// foldDigit lowers the case, and narrows full-width digits and the marks between them.
func foldDigit(r rune) rune {
	if '－' <= r && r <= '９' {
		return r - '０' + '0'
	}
	return unicode.ToLower(r)
}

// dateNumber reads 3, 3rd, 二十三 or 二〇二七. digits is 0 for anything else.
func dateNumber(part string) (n, digits int) {
	if tens, ones, hasTen := strings.Cut(part, "十"); hasTen {
		part = cmp.Or(tens, "一") + cmp.Or(ones, "〇")
	}
	part = strings.Map(func(r rune) rune {
		if i := slices.Index([]rune("〇一二三四五六七八九零"), r); i >= 0 {
			return '0' + rune(i%10)
		}
		return r
	}, strings.TrimRight(part, "stndrh"))
	n, err := strconv.Atoi(part)
	if err != nil {
		return 0, 0
	}
	return n, len(part)
}

func isOrdinal(part string) bool {
	_, digits := dateNumber(part)
	return digits > 0 && strings.ContainsAny(part, "stndrh")
}

func monthNamed(word string) int {
	for m := time.January; m <= time.December; m++ {
		if abbreviates(word, m.String()) {
			return int(m)
		}
	}
	return 0
}

func weekdayNamed(word string) string {
	for d, chinese := range []string{"日天", "一", "二", "三", "四", "五", "六"} {
		last := string([]rune(word)[len([]rune(word))-1])
		if name := time.Weekday(d).String(); abbreviates(word, name) || last != word && strings.Contains(chinese, last) {
			return name
		}
	}
	return ""
}

func abbreviates(word, name string) bool {
	return len(word) >= 3 && strings.HasPrefix(strings.ToLower(name), word)
}
