package terms

import (
	"iter"
	"strings"
	"sync"
)

// A role is what a word does in a question.
type role uint8

const (
	content       role = iota
	light              // says little of the topic: work, need, 申请
	filler             // says nothing: the, 的
	ending             // says nothing, and is never part of a word that does: ます
	interrogative      // makes a clause a question or a request: how, 怎么
	personal           // opens a remark about the speaker: my, 我
)

func (r role) searched() bool { return r <= light }

// wordLists has the words of each role, apart by spaces.
type wordLists [personal + 1]string

// all yields the light words last, so that a word in two lists is still searched for.
func (l *wordLists) all() iter.Seq2[string, role] {
	return func(yield func(string, role) bool) {
		for _, r := range [...]role{filler, ending, interrogative, personal, light} {
			for w := range strings.FieldsSeq(l[r]) {
				if !yield(w, r) {
					return
				}
			}
		}
	}
}

var englishWords = wordLists{
	filler: `a about above after again all also am an and another any anyone anything are as at
		be because been before being below between both but by can cannot could did do does doing done
		dont during each either else ever few for from had has have having he her here hers herself him
		himself his if in into is it its itself just me might mine more most much many must myself no nor
		not of off on once only onto or other ours ourselves over own really same shall she should so
		some someone something such than that the their theirs them themselves then there these they this
		those through to too under until up upon us very was were while will with within would yet you
		your yours yourself yourselves`,
	interrogative: `how what whats when where which who whom whose why please tell`,
	personal:      `i im my we our hi hello hey thanks`,
	light: `able actually ask called come exactly explain find get gets getting give go going got
		happen happened happens help info information item items kind kinds know let like long look looking
		make may mean means need needed needs now offer often ok okay one option options out possible put
		question say see sort still take takes thank thing things try trying type types use used usually
		want wanted wants way ways wondering work works yes`,
}

// Forms that no stemmer can trace, as base:form,form.
const englishIrregular = `become:became begin:began,begun break:broke,broken bring:brought build:built
		buy:bought catch:caught child:children choose:chose,chosen come:came draw:drew,drawn drink:drank
		drive:drove,driven eat:ate,eaten feel:felt fight:fought find:found fly:flew,flown foot:feet
		forget:forgot,forgotten give:gave,given go:went,gone grow:grew,grown hear:heard hold:held keep:kept
		know:knew,known lead:led lose:lost make:made man:men mean:meant meet:met pay:paid ride:rode run:ran
		say:said see:saw,seen sell:sold send:sent sing:sang,sung sleep:slept speak:spoke,spoken spend:spent
		steal:stole,stolen swim:swam take:took,taken teach:taught think:thought tooth:teeth wear:wore,worn
		win:won woman:women write:wrote,written`

var englishBases = sync.OnceValue(func() map[string]string {
	bases := make(map[string]string, 80)
	for entry := range strings.FieldsSeq(englishIrregular) {
		base, forms, _ := strings.Cut(entry, ":")
		for form := range strings.SplitSeq(forms, ",") {
			bases[form] = base
		}
	}
	return bases
})

var chineseWords = wordLists{
	filler: `的 了 是 在 有 和 与 或 及 被 把 将 于 为 之 其 这 那 个 也 都 就 还 又 很 吧 啊 呀 哦 嘛 着 过 给 对 从
		你 妳 您 他 她 它 们 要 会 能 该 你们 他们 这个 那个 一个 一张 一份 一件 一下 一些 可以 能够 应该 如果 因为 所以 但是 还是 或者 已经`,
	interrogative: `什么 甚么 什么时候 什么时间 什么地方 什么样 为什么 为何 怎么 怎么样 怎么办 怎样 如何 多少 多少钱 多久 多长时间
		多大 几 几点 几个 哪 哪个 哪些 哪里 哪儿 哪种 哪位 哪一 哪一个 哪一种 哪年 哪一年 哪几 哪些地方 哪个地方 哪家 哪项 哪座 哪国 什么样子 什么名字 什么意思 谁 何时 何地 何处 何种 啥 咋 吗 呢 是否
		能否 可否 是不是 有没有 能不能 可不可以 会不会 请问 告诉我 想知道 想问 想了解`,
	personal: `我 我们 你好 您好 谢谢`,
	light: `想 请 帮 做 用 去 到 叫 买 需要 知道 东西 一般 通常 现在 目前 进行 申请 办理 支持 提供 情况 问题 介绍
		意思 内容 地方 流程 名字 方法 方式 主要 一共 大概 具体`,
}

var japaneseWords = wordLists{
	filler: `は が を に で と の も へ や お ご 御`,
	ending: `です でした でしょう ます ました ません ましょう します しました しません して した したい する される されて され できる でき 出来 出来る
		あり ある います いる ない なり なる たい から まで より には では とは への での ので のです んです けど ですが について として
		こと もの これ それ この その いい よい れば たら られ いただけ いただき もらえ かかり かかる
		しまい しまう しまった ている てい ござい おり いたし かった なかった なくて ければ ため よう`,
	interrogative: `ですか ますか ませんか でしょうか ましたか のですか んですか ください 下さい 教えて おしえて 知りたい お願い 何 なに なん なぜ いつ いくら いくつ どこ どれ
		どの どんな どちら どう どうやって どうすれば どうしたら どのように どのくらい どれくらい だれ 誰`,
	personal: `私 わたし 僕 こんにちは すみません ありがとう`,
	light:    `方法 場合 可能 必要 仕方 やり方`,
}

var koreanWords = wordLists{
	ending:        `합니다 입니다 됩니다 습니다 해요 하려면 하고 싶어요 싶습니다 에서 으로`,
	interrogative: `하나요 되나요 있나요 인가요 한가요 나요 까요 합니까 입니까 습니까 어떻게 어디 언제 얼마 얼마나 무엇 뭐예요 주세요 알려`,
	personal:      `안녕하세요 감사합니다`,
}
