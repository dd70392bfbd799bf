package tokens

import (
	"math"
	"strings"
	"testing"

	"github.com/tiktoken-go/tokenizer"

	"github.com/graphrun/graphrun/engine/value"
)

// exactCounter returns the true count under o200k_base.
func exactCounter(t *testing.T) func(string) int {
	t.Helper()
	codec, err := tokenizer.Get(tokenizer.O200kBase)
	if err != nil {
		t.Fatal(err)
	}
	return func(text string) int {
		n, err := codec.Count(text)
		if err != nil {
			t.Fatal(err)
		}
		return n
	}
}

func relativeError(estimate, exact int) float64 { return float64(estimate-exact) / float64(exact) }

const (
	english = "I ordered a blue kettle last Tuesday, but it hasn't arrived. Could you check where the parcel is, or send another one?"
	chinese = "我上周二订购了一个蓝色的水壶，但是到现在还没有收到。请帮我查一下包裹在哪里，或者重新寄一个给我。"
)

// One sentence is too short to hold to 10%; the evaluation does that on corpora.
func TestCountIsNearTheTruthInAnyScript(t *testing.T) {
	const tolerance = 0.3
	exact := exactCounter(t)
	for name, text := range map[string]string{
		"English":  english,
		"Chinese":  chinese,
		"mixed":    "我的 iPhone 15 Pro 在 2026 年 3 月无法连接 Wi-Fi，订单号是 A1029384。",
		"Japanese": "先週の火曜日に青いやかんを注文しましたが、まだ届いていません。荷物がどこにあるか確認していただけますか。",
		"Korean":   "지난 화요일에 파란색 주전자를 주문했는데 아직 도착하지 않았습니다. 소포가 어디에 있는지 확인해 주시겠어요?",
		"Russian":  "В прошлый вторник я заказал синий чайник, но он до сих пор не пришёл. Проверьте, пожалуйста, где посылка.",
		"Arabic":   "طلبت إبريقا أزرق يوم الثلاثاء الماضي ولكنه لم يصل بعد. هل يمكنك التحقق من مكان الطرد؟",
		"Hindi":    "मैंने पिछले मंगलवार को नीली केतली मंगवाई थी, लेकिन वह अभी तक नहीं पहुँची। कृपया देखें कि पार्सल कहाँ है।",
		"Thai":     "ฉันสั่งกาต้มน้ำสีฟ้าเมื่อวันอังคารที่แล้วแต่ยังไม่ได้รับ ช่วยตรวจสอบว่าพัสดุอยู่ที่ไหน",
		"French":   "J'ai commandé une bouilloire bleue mardi dernier, mais elle n'est pas arrivée. Où se trouve le colis ?",
		"code":     "func sumPrices(items []Item) (total int) {\n\tfor _, item := range items {\n\t\ttotal += item.Price * 100\n\t}\n\treturn total\n}\n",
		"JSON":     `{"city":"Leeds","days":[1,2,3],"metric":true,"note":{"user_id":"ann","limit":2500.75}}`,
		"digits":   "3.14159265358979, 2026-03-02 12:00:45, 13800138000, 1,250,000",
		"hash":     "9f2c41d7-be03-4a6e-8c15-77d0fa3b92e4 5be1c0a94f7d3e28b6a1f09c4d7e82b3",
		"emoji":    "Thanks 🙏 that was fast 🎉🚀 see you 😊",
	} {
		if got, want := Count(text), exact(text); math.Abs(relativeError(got, want)) > tolerance {
			t.Errorf("%s: estimated %d tokens, not near %d", name, got, want)
		}
	}
}

func TestOnlyEmptyTextIsFree(t *testing.T) {
	if n := Count(""); n != 0 {
		t.Errorf("empty text costs %d", n)
	}
	for _, unit := range []string{" ", "\n", "a", "-", "a'", "7", "\xff", "\u200b", "𠀀"} {
		if one, many := Count(unit), Count(strings.Repeat(unit, 10000)); one < 1 || many < 100 {
			t.Errorf("%q costs %d once, and %d when repeated 10,000 times", unit, one, many)
		}
	}
}

func TestMessageCountsItsFrameAndToolCalls(t *testing.T) {
	m := value.Message{Role: value.RoleAssistant, Content: english}
	plain := Message(m)
	if plain <= Count(english) {
		t.Errorf("a message costs %d, no more than its content", plain)
	}
	m.ToolCalls = []value.ToolCall{{Name: "track", Args: map[string]any{"note": chinese}}}
	if got := Message(m); got <= plain+Count(chinese) {
		t.Errorf("with a tool call it costs %d, which leaves out the arguments", got)
	}
}

func BenchmarkCount(b *testing.B) {
	for name, sentence := range map[string]string{"English": english, "Chinese": chinese} {
		b.Run(name, func(b *testing.B) {
			text := strings.Repeat(sentence, 100)
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				Count(text)
			}
		})
	}
}
