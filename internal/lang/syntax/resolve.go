package syntax

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

var numberPattern = sync.OnceValue(func() *regexp.Regexp {
	const whole = `(0|[1-9][0-9]*|[1-9][0-9]{0,2}(_[0-9]{3})+)`
	return regexp.MustCompile(`^([-+]?(` + whole + `(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?|0x[0-9a-fA-F]+|0o[0-7]+)$`)
})

// resolve reads an unquoted scalar as YAML 1.2 does, so dates, "no" and "on"
// are text. So are ".inf" and ".nan", which no state can hold, and digits with
// a leading zero, which are more often a code than a number. A number that
// would lose its value in 64 bits is Invalid.
func resolve(text string) (Kind, any) {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return Null, nil
	case "true", "True", "TRUE":
		return Bool, true
	case "false", "False", "FALSE":
		return Bool, false
	}
	if strings.IndexByte("+-.0123456789", text[0]) < 0 {
		return String, nil
	}
	if n, err := strconv.Atoi(text); err == nil && strconv.Itoa(n) == text {
		return Int, n
	}
	if !numberPattern().MatchString(text) {
		return String, nil
	}
	if strings.HasPrefix(text, "0x") || !strings.ContainsAny(text, ".eE") {
		n, err := strconv.ParseInt(text, 0, 0)
		if err != nil {
			return Invalid, nil
		}
		return Int, int(n)
	}
	f, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	if errors.Is(err, strconv.ErrRange) {
		return Invalid, nil
	}
	return Float, f
}
