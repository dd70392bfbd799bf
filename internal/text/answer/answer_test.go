package answer

import (
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/graphrun/graphrun/engine/value"
)

var (
	boolean  = value.Type{Kind: value.Bool}
	whole    = value.Type{Kind: value.Int}
	fraction = value.Type{Kind: value.Number}
	plain    = value.Type{Kind: value.String}
	options  = value.Type{Kind: value.String, Enum: []any{"refund", "in_stock", "退货", "C", "C++", "a", "A", "Paris, France"}}
	person   = value.Type{Kind: value.Object, Fields: []value.Field{{Name: "age", Type: whole}}}
)

// Each case lists its answers, separated by "|".
var understood = []struct {
	t       value.Type
	answers string
	want    any
}{
	{boolean, "yes|Yes.|Y|ＹＥＳ|ok|OK!|yes, please|Sure, go ahead|true|1|no problem|That’s right|👍🏽|是|是的。|好的|好吧|好的，谢谢|确认|可以|嗯嗯|没问题|对对对", true},
	{boolean, "no|No!|n|nope|no, thanks|false|0|please don't|of course not|not now|不|不是|不要|不用了，谢谢|不可以|否|取消|算了吧|当然不|没有", false},
	{whole, "8000|8,000|８０００|８，０００|8000元|$8,000|￥8000|8k|8 K|8000.0|8e3|八千|捌仟元整|8千|0.8万|大概八千块左右|eight thousand|about 8,000 dollars.|+8000|08000", 8000},
	{whole, "两万五|2万5|2.5万|2.5 万|2.5w|二万五千|2万5000|25k|twenty-five thousand", 25000},
	{whole, "两万零五|twenty thousand and five", 20005},
	{whole, "十五|一十五|fifteen|15 people|十五个人|I'm 15 years old", 15},
	{whole, "一百一|一百一十|a hundred and ten|0.11k", 110},
	{whole, "一亿二|一亿两千万|1.2亿|一点二亿|120 million", 120000000},
	{whole, "-3|−3|负三|minus three|-$3", -3},
	{whole, "0|零|zero", 0},
	{whole, "9223372036854775807", math.MaxInt64},
	{fraction, "10.5|十点五|$10.50|10.5元", 10.5},
	{fraction, "1.5万|一万五|15,000", 15000.0},
	{fraction, "3.142|3.1420 €", 3.142},
	{whole, "1.250k|1250.000", 1250},
	{value.Type{}, "10.000", "10.000"},
	{plain, " as it stands. ", " as it stands. "},
	{value.Type{Kind: value.Int, Nullable: true}, "null", nil},
	{options, `refund|Refund.|ＲＥＦＵＮＤ！|"refund"`, "refund"},
	{options, "in stock|IN_STOCK", "in_stock"},
	{options, "退货|退货。|“退货”", "退货"},
	{options, "c++|C++.", "C++"},
	{options, "A", "A"},
	{value.Type{Kind: value.Int, Enum: []any{1, 2}}, "2|两个|two", 2},
	{value.ListOf(plain), `a, b c|a,b c|a、b c|a，b c，|["a", "b c"]|a` + "\nb c", []any{"a", "b c"}},
	{value.ListOf(whole), "1,2|1, 2|一、二|[1,2]", []any{1, 2}},
	{value.ListOf(whole), "1,000, 2,000|1k、2k|1000,2000", []any{1000, 2000}},
	{value.ListOf(options), "Refund, 退货。", []any{"refund", "退货"}},
	{value.ListOf(options), "paris, france", []any{"Paris, France"}},
	{person, `{"age": 3}`, map[string]any{"age": 3}},
	{value.Type{}, "hello", "hello"},
}

func TestEverydayAnswersAreUnderstood(t *testing.T) {
	for _, c := range understood {
		for text := range strings.SplitSeq(c.answers, "|") {
			if got, err := Parse(c.t, text); err != nil || !cmp.Equal(got, c.want) {
				t.Errorf("%q as %s = %#v, %v; want %#v", text, c.t, got, err, c.want)
			}
		}
	}
}

func TestUnclearAnswersAreRefused(t *testing.T) {
	for _, c := range []struct {
		t              value.Type
		answers, words string
	}{
		{boolean, "maybe|yes no|yes?|ok？|not sure|yes, but only half|yesterday|note|please|thanks|don't approve|do not stop|don't cancel|" +
			"no no way don't stop|never reject|2|10|1.1|...|是不是|好不好|不确定|可以吗|好的，不要|不错|不要取消|别停止|不拒绝|没有错|要是|对不起|不好意思|好了好了别|yeah right", "yes or no"},
		{whole, "10.000|10.000 €|€10.000|5.000 euros|about 1.234|10.000元", "group thousands"},
		{fraction, "10.000|1.500|12.345 €|$1.234", "group thousands"},
		{whole, "3 or 4|3-4|3~4|3 4|三四|三四个|两三千|十几|八千多|一万万一万|万|千万|百|not 3|under 5|3?|8,00|1,2345|1.000,5|50%|5m|0x10|1/2|NaN|inf|--3|3块5|one two|a|元|1.5万5|十十|三点|2024-10-01", "one number"},
		{whole, "1.5|1.0001k|三点五|0.99999999999999999999", "whole"},
		{whole, "9223372036854775808|1e30", "too large"},
		{fraction, "1e999", "too large"},
		{plain, "| \n|\u3000", "empty"},
		{options, "refunds|not refund|refund or 退货|a.|...", "refund, in_stock"},
		{value.Type{Kind: value.Int, Enum: []any{1, 2}}, "3", "one of"},
		{value.ListOf(whole), "100,200", "comma"},
		{value.ListOf(whole), "1, x", "item 2"},
		{value.ListOf(plain), ",|、", "items"},
		{value.ListOf(plain), "[a, b", "JSON"},
		{person, "three", "JSON"},
	} {
		for text := range strings.SplitSeq(c.answers, "|") {
			if got, err := Parse(c.t, text); err == nil || !strings.Contains(err.Error(), c.words) {
				t.Errorf("%q as %s = %#v, %v; want an error with %q", text, c.t, got, err, c.words)
			}
		}
	}
}

func FuzzAnswerFitsItsType(f *testing.F) {
	for _, c := range understood {
		for text := range strings.SplitSeq(c.answers, "|") {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, typ := range []value.Type{boolean, whole, fraction, plain, options, person, value.ListOf(whole), value.ListOf(options)} {
			if got, err := Parse(typ, text); err == nil {
				if again, err := typ.Coerce(got); err != nil || !cmp.Equal(got, again) {
					t.Errorf("%q as %s = %#v, which does not fit: %v", text, typ, got, err)
				}
			}
		}
	})
}
