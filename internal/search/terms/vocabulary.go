package terms

import (
	"strings"
	"sync"
)

// A role is what a word does in a question.
type role uint8

const (
	content       role = iota
	light              // says little of the topic: work, need, 申请
	filler             // says nothing: the, 的
	interrogative      // makes a clause a question or a request: how, 怎么
	personal           // opens a remark about the speaker: my, 我
)

func (r role) searched() bool { return r <= light }

const (
	englishFiller = `a about above after again all also am an and another any anyone anything are as at
		be because been before being below between both but by can cannot could did do does doing done
		dont during each either else ever few for from had has have having he her here hers herself him
		himself his if in into is it its itself just me might mine more most much many must myself no nor
		not of off on once only onto or other ours ourselves over own really same shall she should so
		some someone something such than that the their theirs them themselves then there these they this
		those through to too under until up upon us very was were while will with within would yet you
		your yours yourself yourselves`
	englishInterrogative = `how what whats when where which who whom whose why please tell`
	englishPersonal      = `i im my we our hi hello hey thanks`
	englishLight         = `able actually ask called come exactly explain find get gets getting give go going got
		happen happened happens help info information item items kind kinds know let like long look looking
		make may mean means need needed needs now offer often ok okay one option options out possible put
		question say see sort still take takes thank thing things try trying type types use used usually
		want wanted wants way ways wondering work works yes`

	// Forms that no stemmer can trace, as base:form,form.
	englishIrregular = `become:became begin:began,begun break:broke,broken bring:brought build:built
		buy:bought catch:caught child:children choose:chose,chosen come:came draw:drew,drawn drink:drank
		drive:drove,driven eat:ate,eaten feel:felt fight:fought find:found fly:flew,flown foot:feet
		forget:forgot,forgotten give:gave,given go:went,gone grow:grew,grown hear:heard hold:held keep:kept
		know:knew,known lead:led lose:lost make:made man:men mean:meant meet:met pay:paid ride:rode run:ran
		say:said see:saw,seen sell:sold send:sent sing:sang,sung sleep:slept speak:spoke,spoken spend:spent
		steal:stole,stolen swim:swam take:took,taken teach:taught think:thought tooth:teeth wear:wore,worn
		win:won woman:women write:wrote,written`

	chineseFiller = `的 了 是 在 有 和 与 或 及 被 把 将 于 为 之 其 这 那 个 也 都 就 还 又 很 吧 啊 呀 哦 嘛 着 过 给 对 从
		你 您 他 她 它 们 要 会 能 该 你们 他们 这个 那个 一个 一张 一份 一件 一下 一些 可以 能够 应该 如果 因为 所以 但是 还是 或者 已经
		這 個 們 與 為 於 會 還 你們`
	chineseInterrogative = `什么 什么时候 什么时间 什么地方 什么样 为什么 为何 怎么 怎么样 怎么办 怎样 如何 多少 多少钱 多久 多长时间
		多大 几 几点 几个 哪 哪个 哪些 哪里 哪儿 哪种 哪位 哪一 哪一个 哪一种 哪年 哪一年 哪几 哪些地方 哪个地方 哪家 哪项 哪座 哪国 什么样子 什么名字 什么意思 谁 何时 何地 何处 何种 啥 咋 吗 呢 是否
		能否 可否 是不是 有没有 能不能 可不可以 会不会 请问 告诉我 想知道 想问 想了解
		什麼 甚麼 為什麼 怎麼 怎麼樣 怎麼辦 哪裡 誰 嗎 幾 請問 多少錢`
	chinesePersonal = `我 我们 我們 你好 您好 谢谢 謝謝`
	chineseLight    = `想 请 帮 做 用 去 到 叫 买 需要 知道 东西 一般 通常 现在 目前 进行 申请 办理 支持 提供 情况 问题 介绍
		意思 内容 地方 流程 名字 方法 方式 主要 一共 大概 具体`

	longestChinesePhrase = 4
)

type englishEntry struct {
	role role
	base string // of an irregular form
}

var englishWords = sync.OnceValue(func() map[string]englishEntry {
	words := make(map[string]englishEntry, 320)
	for r, list := range [...]string{light: englishLight, filler: englishFiller, interrogative: englishInterrogative, personal: englishPersonal} {
		for w := range strings.FieldsSeq(list) {
			words[w] = englishEntry{role: role(r)}
		}
	}
	for entry := range strings.FieldsSeq(englishIrregular) {
		base, forms, _ := strings.Cut(entry, ":")
		for form := range strings.SplitSeq(forms, ",") {
			words[form] = englishEntry{words[base].role, base}
		}
	}
	return words
})

var chinesePhrases = sync.OnceValue(func() map[string]role {
	phrases := make(map[string]role, 180)
	for r, list := range [...]string{light: chineseLight, filler: chineseFiller, interrogative: chineseInterrogative, personal: chinesePersonal} {
		for w := range strings.FieldsSeq(list) {
			phrases[w] = role(r)
		}
	}
	return phrases
})
