package followup

import (
	"regexp"
	"strings"
	"sync"
)

// A class is a kind of word that could be said about any subject, and so names none.
type class uint8

const (
	generic   class = 1 << iota // says nothing: take, 一般
	assent                      // takes note of an answer: thanks, 好的
	pronoun                     // points back: it, 这个
	addressee                   // makes a message about those who speak: you
	detail                      // asks for more on a subject: where, 怎么
	price                       // asks what it costs
	timing                      // asks when, or for how long

	// An aspect is a class for which a passage's text shows whether it has the answer.
	aspects = price | timing
)

// longestPhrase is that of the entries below, in words or in Chinese characters. An underscore joins words.
const longestPhrase = 4

var vocabulary = sync.OnceValue(func() map[string]class {
	words := map[string]class{}
	for c, list := range map[class]string{
		generic: `actually anyway approximately available come comes exactly extra get gets go goes happen happens know last lasts like
			lol no normally not pls plz possible process roughly see still take takes typically usually wait want well wonder wondering work works
			你们 你們 请 請 请问 請問 问 問 问下 問下 请教 請教 麻烦 麻煩 告诉 告訴 想 知道 帮 等 去 做 弄 办 辦 办理 申请 申請 操作 处理 處理 才 得 花 一般 通常 大概 大约 大約 大致 总共 一共
			最 最多 额外 另外 然后 然後 那么 那麼 的话 的話 不 没 沒 几点了 怎么了 怎么样 怎麼了 怎麼樣`,
		assent: `ah alright awesome cheers cool excellent fine good got great hmm nice oh ok okay perfect right sorry sure thank thanks
			so_much very_much thx understood yeah yep yes 好 好的 行 嗯 哦 明白 了解 收到了 谢谢 謝謝 多谢 感谢 谢谢你 你好 您好`,
		pronoun:   `it its that this they them their these those one ones 它 它们 它們 他们 他們 这 這 这个 這個 这些 這些 这样 這樣 那个 那個 那些 那样 那樣`,
		addressee: `you your yourself am_i 你 您 我在哪`,
		detail: `how where why need needed required more details explain elaborate steps next
			怎么 怎麼 怎样 怎樣 如何 哪 哪里 哪裡 哪儿 哪兒 为什么 為什麼 需要 条件 條件 要求 步骤 步驟 流程 详细 詳細 具体 具體`,
		price: `much cost costs price prices pricing fee fees free charge charges charged expensive cheap have_to_pay need_to_pay who_pays
			多少钱 多少錢 要钱 要錢 收钱 收錢 花钱 花錢 付钱 付錢 收费 收費 付费 付費 免费 免費 费用 費用 价格 價格 价钱 價錢 贵 貴 便宜`,
		timing: `long when soon fast quick quickly deadline time_limit much_time expire expires days hours weeks
			多久 多久时间 多长时间 多長時間 多少时间 多少天 几天 幾天 几个小时 几个月 几年 几点 多快 什么时候 什麼時候 啥时候 何时 何時 期限 时限 時限`,
	} {
		for word := range strings.FieldsSeq(list) {
			words[word] = c
		}
	}
	return words
})

// signs show that a passage is about an aspect, and that it states one: an amount of money or of time.
type signs struct{ inHeading, inText *regexp.Regexp }

var signsOf = sync.OnceValue(func() map[class]signs {
	return map[class]signs{
		price: {
			regexp.MustCompile(`(?i)\b(how much|free|pricing|(cost|price|fee|charge)s?)\b|[费費价價]|多少[钱錢]`),
			regexp.MustCompile(`(?i)\b(free|(cost|price|fee|charge)s?)\b|[\p{Sc}费費]|\d ?[元块塊]|包[邮郵]`),
		},
		timing: {
			regexp.MustCompile(`(?i)\b(how long|when|times?|hours)\b|多久|[时時][间間候效]|期限`),
			regexp.MustCompile(`(?i)(\d|\b(one|two|three|four|five|six|ten|next|few))[ -](\w+ )?(minute|hour|day|week|month|year)|\d ?[ap]m\b|\d:\d\d|` +
				`[\d一两兩二三四五六七八九十半] ?[个個]?(工作日|[天日周月年点點]|小[时時]|分[钟鐘])`),
		},
	}
})

// fragment matches a message that leaves out its question: "What about returns?", "And to China?", "那加急呢？".
var fragment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(^|[,.!，。！])\s*(and\b|or\b|also\b|what if\b|那)|\b(what|how) about\b|呢[\s\pP]*$`)
})

// emptyPronoun matches an "it" or a "that" that points to nothing earlier: "is it possible to", "a book that is".
var emptyPronoun = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\bit(['’]s)?(?P<rest>( \w+){1,2} (to|if|that) )|(?P<noun>\w )that(?P<verb> (is|are|was|were|has|have|i|you|we) )`)
})

// conjunction matches a word that begins a clause with no comma: "Can I return a book if it is used?".
var conjunction = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i) (if|when|while|once|after|before|because|and|but) `)
})

// connective matches the words that hide the start of a question with no mark: "and then how long does it take".
var connective = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^((and|but|or|so|also|then|now|actually|anyway|btw|roughly) )+`)
})
