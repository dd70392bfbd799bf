package knowledge

import (
	"fmt"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/internal/search/searchapi"
)

// Each entry is an English title and text, then the same in Chinese.
var shop = [][4]string{
	{"Returns", "Send anything back within 30 days for a full refund. Print the label from your order page.", "退货政策", "收到商品后30天内可以无理由退货，请保持包装完好。"},
	{"Shipping costs", "Shipping is free over £50 and costs £4 otherwise.", "运费", "订单满99元包邮，否则运费10元。"},
	{"Invoices", "Download a VAT invoice from your order page once the order has shipped.", "发票", "订单完成后可在订单页面开具电子发票。"},
	{"Payment methods", "We accept Visa, Mastercard and PayPal.", "付款方式", "我们接受支付宝、微信和银行卡付款。"},
	{"Forgotten password", "Choose Reset on the sign-in page and follow the link in the email.", "忘记密码", "在登录页面点击找回密码，按短信提示重置。"},
	{"Delivery times", "Parcels arrive in 2 to 4 working days.", "配送时间", "下单后两天内发货，一般三到五天送达。"},
	{"Cancelling an order", "You can cancel until the order leaves our warehouse.", "取消订单", "发货前可以随时取消订单。"},
	{"Damaged goods", "If a parcel arrives damaged, send us a photo and we replace it.", "商品破损", "如果收到的商品破损，请拍照联系客服换货。"},
	{"Warranty", "Every product has a two-year warranty against faults.", "保修", "所有产品保修两年。"},
	{"Opening hours", "Support is open from 9 to 5, Monday to Friday.", "客服时间", "客服工作时间为周一至周五九点到五点。"},
	{"Gift cards", "Gift cards never expire and can be spent on any product.", "礼品卡", "礼品卡永久有效，可购买任何商品。"},
	{"Changing your address", "Edit the delivery address under Account before dispatch.", "修改地址", "发货前可在账户中修改收货地址。"},
}

// The questions that each entry answers.
var shopQuestions = [][]string{
	{"How do I return an item?", "I live in Leeds. How do returns work?", "What is your return policy?", "Hi, I'm Sam from Leeds, can I get a refund?", "I want to return these shoes", "i live in leeds how do returns work",
		"我买的鞋子不合适，想退货", "怎么退货？", "我住在上海，怎么退货？", "我想申请退货", "退货流程是什么", "你好，请问可以退货吗"},
	{"How much is shipping?", "what does shipping cost", "Is there a shipping fee?", "运费多少钱", "你们包邮吗？", "运费怎么算"},
	{"Where can I find my invoice?", "I need an invoice for my company", "怎么开发票？", "能开发票吗", "我需要一张发票"},
	{"Do you take PayPal?", "Which payment methods do you offer?", "可以用微信付款吗？", "支持哪些付款方式"},
	{"I forgot my password", "How can I reset my password?", "密码忘了怎么办", "如何重置密码"},
	{"How long does delivery take?", "When will my parcel arrive?", "多久能送达？", "配送要几天"},
	{"Can I cancel my order?", "我想取消订单"},
	{"My parcel arrived damaged. What should I do?", "收到的东西破损了怎么办？"},
	{"How long is the warranty?", "保修期多久"},
	{"What are your opening hours?", "客服几点上班"},
	{"Do gift cards expire?", "礼品卡会过期吗"},
	{"How do I change my address?", "怎么改收货地址"},
}

var offTopic = []string{
	"What is the capital of France?", "Who won the World Cup?", "Tell me a joke", "How are you?", "hello", "What's the weather like today?",
	"How does a jet engine work?", "I prefer email. What is the capital of France?", "How many days are there in a leap year on Mars?",
	"Do you sell bicycles?", "How do I bake bread?",
	"今天天气怎么样", "法国的首都是哪里？", "讲个笑话", "你好", "你是谁", "谁赢了世界杯", "怎么做红烧肉", "明天会下雨吗", "我喜欢绿茶", "上海有多少人口", "推荐一部电影",
}

func TestDefaultThresholdSuitsASmallFAQ(t *testing.T) {
	for _, size := range []int{3, 5, 8, len(shop)} {
		for _, languages := range []string{"en", "zh", "en zh"} {
			t.Run(fmt.Sprint(size, " ", languages), func(t *testing.T) {
				pages := map[string]string{}
				for i, entry := range shop[:size] {
					for language := range strings.FieldsSeq(languages) {
						at := map[string]int{"zh": 2}[language]
						pages[fmt.Sprint(language, i, ".md")] = "# " + entry[at] + "\n\n" + entry[at+1]
					}
				}
				base := open(t, library(t, pages))
				for i, questions := range shopQuestions[:size] {
					for _, question := range questions {
						checkAnswer(t, base, pages, question, i)
					}
				}
				for _, question := range offTopic {
					if hits := search(t, base, searchapi.Query{Text: question, MinScore: 0.4}); len(hits) > 0 {
						t.Errorf("%q found %v", question, hits[0])
					}
				}
			})
		}
	}
}

func checkAnswer(t *testing.T, base *Base, pages map[string]string, question string, entry int) {
	t.Helper()
	want := fmt.Sprint("en", entry, ".md")
	if question[0] >= 0x80 {
		want = fmt.Sprint("zh", entry, ".md")
	}
	if pages[want] == "" {
		return
	}
	if hits := search(t, base, searchapi.Query{Text: question, TopK: 1}); len(hits) == 0 || hits[0].Source != want || hits[0].Score < 0.4 {
		t.Errorf("%q found %v", question, hits)
	}
}

func TestAChunksOwnHeadingOutweighsThePages(t *testing.T) {
	page := "# Returns\n\n## When do I get my refund?\n\nFive working days after the return.\n\n## How do I return an item?\n\nPrint the label and send it back."
	hits := search(t, open(t, library(t, map[string]string{"returns.md": page})), searchapi.Query{Text: "I live in Leeds. How do returns work?"})
	if len(hits) != 2 || !strings.HasSuffix(hits[0].Title, "return an item?") {
		t.Error(hits)
	}
}

func TestAHeadingsWordingTellsEntriesApart(t *testing.T) {
	page := "# Help\n\n## What is the risk?\n\nThe risk is low.\n\n## Who is at risk?\n\nOld people, and anyone with a weak heart or weak lungs."
	hits := search(t, open(t, library(t, map[string]string{"help.md": page})), searchapi.Query{Text: "Who is most at risk?"})
	if len(hits) != 2 || !strings.HasSuffix(hits[0].Title, "Who is at risk?") {
		t.Error(hits)
	}
}

func TestAShortPageIsNoBetterForHalfAMatch(t *testing.T) {
	pages := map[string]string{"short.md": "# Warranty\n\nWhat we sell lasts."}
	for i := range 30 {
		pages[fmt.Sprint(i, ".md")] = strings.Repeat(shop[i%len(shop)][1]+" ", 9)
	}
	if hits := search(t, open(t, library(t, pages)), searchapi.Query{Text: "Do you sell bikes?", MinScore: 0.4}); len(hits) > 0 {
		t.Error(hits)
	}
}
