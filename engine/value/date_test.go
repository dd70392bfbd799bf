package value_test

import (
	"strings"
	"testing"
	"time"

	"github.com/graphrun/graphrun/engine/value"
)

var date = value.Type{Kind: value.String, Date: true}

func TestADateIsReadInAnySpellingThatLeavesNoDoubt(t *testing.T) {
	for want, spellings := range map[string][]any{
		"2027-05-03": {
			"2027-05-03", "2027/5/3", "2027.05.03", " 3 May 2027 ", "May 3rd, 2027", "3-may-2027", "on Monday the 3rd of May 2027.", "2027 May 3",
			"2027年5月3日", "5月3日，2027年", "May 3rd, Monday, 2027", "２０２７年５月３号", "二〇二七年五月三日", "2027年5月3日（星期一）", time.Date(2027, 5, 3, 23, 0, 0, 0, time.FixedZone("", -7*3600)),
		},
		"2027-10-20": {"20/10/2027", "10/20/2027", "二零二七年十月二十日", "Oct. 20 2027"},
		"2027-12-31": {"2027年十二月三十一日", "31.12.2027"},
		"2027-05-05": {"05/05/2027"},
		"2028-02-29": {"29 Feb 2028"},
	} {
		for _, spelling := range spellings {
			if got, err := date.Coerce(spelling); got != want {
				t.Errorf("%v gives %v (%v), want %s", spelling, got, err, want)
			}
		}
	}
}

func TestWhatIsNotOneRealDayIsRefused(t *testing.T) {
	for text, cause := range map[string]string{
		"03/05/2027": "either number", "2027-02-29": "no such day", "31 April 2027": "no such day", "2027-13-01": "no such day", "0 May 2027": "no such day",
		"Friday 3 May 2027": "is a Monday", "3 May": "expected a date", "3/5/27": "expected a date", "May 2027": "expected a date",
		"not 3 May 2027": "expected a date", "3 or 4 May 2027": "expected a date", "2027年5月3日以后": "expected a date", "tomorrow": "expected a date",
		"2nd Sunday of May 2027": "expected a date",
		"2027-05-03T23:00:00Z":   "expected a date", "3 May 2027?": "expected a date", strings.Repeat("1", 100): "expected a date",
	} {
		if got, err := date.Coerce(text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q gives %v (%v), want an error with %q", text, got, err, cause)
		}
	}
}

func TestOnlyADateThatMayBeUnsetCanBeEmpty(t *testing.T) {
	nullable := date
	nullable.Nullable = true
	object := func(required bool) value.Type {
		return value.Type{Kind: value.Object, Fields: []value.Field{{Name: "d", Type: date, Required: required}}}
	}
	for _, c := range []struct {
		t    value.Type
		v    any
		fits bool
	}{
		{date, "", true}, {object(false), map[string]any{"d": ""}, true},
		{nullable, "", false}, {object(true), map[string]any{"d": ""}, false}, {value.ListOf(date), []any{""}, false}, {value.MapOf(date), map[string]any{"d": ""}, false},
	} {
		if _, err := c.t.Coerce(c.v); (err == nil) != c.fits {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
