package followup

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/search/searchapi"
)

type retrieverFunc func(searchapi.Query) ([]value.Document, error)

func (f retrieverFunc) Retrieve(_ context.Context, q searchapi.Query) ([]value.Document, error) {
	return f(q)
}

func pages(t *testing.T, markdown string) searchapi.Retriever {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "help.md"), []byte(markdown), 0o600))
	return openFolder(t, dir, ".", nil)
}

func wantFirst(t *testing.T, hits []value.Document, title string) {
	t.Helper()
	if len(hits) == 0 || !strings.Contains(hits[0].Title, title) {
		t.Errorf("found %q, want %q first", titles(hits), title)
	}
}

const returning = "How do I return an item?"

func TestEverySearchKeepsTheFilterAndTheSynonyms(t *testing.T) {
	shop, like, searches := open(t, "shop", nil), usual, 0
	like.Where, like.Expand = map[string][]string{"folder": {"en"}}, map[string][]string{"gratis": {"free"}}
	spy := retrieverFunc(func(q searchapi.Query) ([]value.Document, error) {
		if searches++; !maps.EqualFunc(q.Where, like.Where, slices.Equal) {
			t.Errorf("%q has the filter %v", q.Text, q.Where)
		}
		return shop.Retrieve(t.Context(), q)
	})
	like.Text = "Is it gratis?"
	hits, err := Search(t.Context(), spy, like, []Turn{{Message: returning}})
	must(t, err)
	if wantFirst(t, hits, returning); searches != 3 {
		t.Errorf("made %d searches, want those for the message, the one before and the subject", searches)
	}
}

func TestAWholeMessageTakesOneSearch(t *testing.T) {
	shop, searches := open(t, "shop", nil), 0
	spy := retrieverFunc(func(q searchapi.Query) ([]value.Document, error) {
		searches++
		return shop.Retrieve(t.Context(), q)
	})
	query := usual
	query.Text = "How do I reset my password?"
	hits, err := Search(t.Context(), spy, query, []Turn{{Message: returning}})
	must(t, err)
	alone, err := shop.Retrieve(t.Context(), query)
	must(t, err)
	if searches != 1 || !reflect.DeepEqual(hits, alone) {
		t.Errorf("%d searches found %v, want %v", searches, hits, alone)
	}
}

func TestTopKAndMinScoreHold(t *testing.T) {
	shop := open(t, "shop", nil)
	all := play(t, shop, searchapi.Query{TopK: 10}, returning, "Can I exchange it for another order?")
	if len(all) < 3 || !slices.IsSortedFunc(all, func(a, b value.Document) int { return int(1e6 * (b.Score - a.Score)) }) || all[0].Score > 1 {
		t.Fatalf("found %v", all)
	}
	for _, like := range []searchapi.Query{{TopK: 1}, {TopK: 10, MinScore: all[0].Score}} {
		if hits := play(t, shop, like, returning, "Can I exchange it for another order?"); !reflect.DeepEqual(hits, all[:1]) {
			t.Errorf("%+v finds %v", like, hits)
		}
	}
	for _, d := range play(t, shop, searchapi.Query{}, returning, "Is it raining?") {
		if Answers(d) {
			t.Errorf("with no min_score, the subject alone earns %v", d)
		}
	}
}

// eager gives every text a high score, as a reranker does that reads the subject in the query.
type eager struct{ queries *[]string }

func (eager) Name() string { return "eager" }

func (r eager) Rerank(_ context.Context, query string, texts []string) ([]float64, error) {
	*r.queries = append(*r.queries, query)
	return slices.Repeat([]float64{0.77}, len(texts)), nil
}

func TestARerankerIsAskedOnceAndGetsTheSubjectOnlyForAFollowUp(t *testing.T) {
	shop := open(t, "shop", nil)
	for message, want := range map[string]string{"Is it free?": returning + "\nIs it free?", "Shipping cost?": "Shipping cost?", "Is it raining?": ""} {
		var queries []string
		query := searchapi.Query{Text: message, MinScore: 0.4, Reranker: eager{&queries}}
		hits, err := Search(t.Context(), shop, query, []Turn{{Message: returning}})
		must(t, err)
		if strings.Join(queries, "|") != want || (len(hits) > 0) != (want != "") || len(hits) > 0 && hits[0].Score != 0.77 {
			t.Errorf("%q: the reranker got %q, and the hits are %v", message, queries, hits)
		}
	}
}

func TestTheSubjectIsWhatTheReplyCited(t *testing.T) {
	query := usual
	query.Text = "How long does that take?"
	turn := Turn{Message: "Yes, please", Reply: "We ship internationally, to the European Union and China.", Sources: []string{"en/shipping.md"}}
	hits, err := Search(t.Context(), open(t, "shop", nil), query, []Turn{{Message: returning}, turn})
	must(t, err)
	wantFirst(t, hits, "abroad")
}

func TestAQuestionThatIsAHeadingIsWhole(t *testing.T) {
	help := pages(t, "# Notes\n\n## How do I reset my password?\n\nUse the link.\n\n## How much does it cost?\n\n$5 a month.\n\n"+
		"## How does it work?\n\nYou type, and we save.\n\n# Printing\n\n## How long does it take?\n\n3 days.\n")
	for message, want := range map[string]string{"How much is it? What does it cost?": "cost", "How does it work?": "work", "How long does it take?": "password"} {
		wantFirst(t, play(t, help, usual, "How do I reset my password?", message), want)
	}
}

func TestAFollowUpFindsItsPassageAmongManyThatMatchIt(t *testing.T) {
	var markdown strings.Builder
	for i := range 20 * minCandidates {
		fmt.Fprintf(&markdown, "# Model k%d\n\nIt is waterproof.\n\n", i)
	}
	wantFirst(t, play(t, pages(t, markdown.String()), usual, "Tell me about the k321", "Is it waterproof?"), "k321")
}

// A plugged-in retriever may give neither ids nor titles, and the same slice every time.
func TestARetrieverWithBarePassages(t *testing.T) {
	shop, kept := open(t, "shop", nil), map[string][]value.Document{}
	bare := retrieverFunc(func(q searchapi.Query) ([]value.Document, error) {
		hits, err := shop.Retrieve(t.Context(), q)
		for i, d := range hits {
			hits[i] = value.Document{Text: d.Text, Score: d.Score}
		}
		if before, ok := kept[q.Text]; ok {
			if !reflect.DeepEqual(before, hits) {
				t.Errorf("the hits for %q were changed", q.Text)
			}
			return before, err
		}
		kept[q.Text] = hits
		return hits, err
	})
	if hits := play(t, bare, usual, returning, "Is it free?", "How long does that take?"); len(hits) == 0 || !strings.Contains(hits[0].Text, "30 days") {
		t.Errorf("found %v", hits)
	}
}

func TestAFailureOfAnySearchIsReturned(t *testing.T) {
	shop, down := open(t, "shop", nil), errors.New("down")
	for failing := range 3 {
		searches := 0
		flaky := retrieverFunc(func(q searchapi.Query) ([]value.Document, error) {
			if searches++; searches > failing {
				return nil, down
			}
			return shop.Retrieve(t.Context(), q)
		})
		if _, err := Search(t.Context(), flaky, searchapi.Query{Text: "Is it free?"}, []Turn{{Message: returning}}); !errors.Is(err, down) {
			t.Errorf("search %d fails, and the error is %v", failing+1, err)
		}
	}
}

func TestEarlier(t *testing.T) {
	user := func(text string) value.Message { return value.Message{Role: value.RoleUser, Content: text} }
	reply := func(text string, sources ...string) value.Message {
		return value.Message{Role: value.RoleAssistant, Content: text, Sources: sources}
	}
	messages := []value.Message{
		reply("Welcome"), user("now"), reply("Cited", "a.md"), reply("Anything else?"),
		user("b"), reply("Wait"), {Role: value.RoleTool, Content: "42"}, reply("Done"),
		user("now"), reply("One moment"), user("a prompt that a node added"),
	}
	if got := fmt.Sprint(Earlier(messages, "now")); got != "[{now Cited [a.md]} {b Done []}]" {
		t.Errorf("the turns are %s", got)
	}
	if got := Earlier(messages[:2], "now"); got != nil {
		t.Errorf("a first message has the turns %v", got)
	}
	long := Earlier(slices.Repeat([]value.Message{user(strings.Repeat("长", 9999))}, 99), "now")
	if len(long) != maxTurns || long[0].Message != strings.Repeat("长", maxTurnLength) {
		t.Errorf("a long conversation gives %d turns", len(long))
	}
}

func TestReadRewrite(t *testing.T) {
	earlier := []Turn{{Message: returning}}
	for reply, want := range map[string]string{
		` "How long does a return take?" `: "How long does a return take?", "Here is the question:\n\n**退货要多久？**": "退货要多久？",
		"": "", "How long does that take?": "", "Well.\nReturns are free.": "", strings.Repeat("return ", 100): "",
	} {
		if got := ReadRewrite(reply, "How long does that take?", earlier); got != want {
			t.Errorf("%q gives %q, want %q", reply, got, want)
		}
	}
	if got := ReadRewrite("Returns", "Shipping cost?", earlier); got != "" {
		t.Errorf("a change of subject is rewritten as %q", got)
	}
}

func BenchmarkSearch(b *testing.B) {
	shop, earlier := open(b, "shop", nil), []Turn{{Message: returning}}
	for name, text := range map[string]string{"whole": "How do I reset my password?", "follow-up": "How long does that take?"} {
		b.Run(name, func(b *testing.B) {
			query := usual
			query.Text = text
			for b.Loop() {
				_, err := Search(b.Context(), shop, query, earlier)
				must(b, err)
			}
		})
	}
}

func TestOneFileIsNotOneSubject(t *testing.T) {
	for _, title := range []string{"", "# Shop help\n\n"} {
		help := pages(t, title+"## How do I get an invoice?\n\nDownload it.\n\n## When do I get my refund?\n\nIn 5 days.\n\n"+
			"## How long does delivery take?\n\n3 days.\n\n## Is there a warranty?\n\nYes.\n")
		wantFirst(t, play(t, help, usual, "How do I get an invoice?", "How long does that take?"), "invoice")
	}
}

func TestAPassageThatIsOnlyWordedLikeTheSubjectIsNotLifted(t *testing.T) {
	help := pages(t, "# 银行\n## 如何办理借记卡？\n在柜台提交申请，审核需要 2 天。\n## 如何申请车贷？\n请带驾照到网点办理。\n"+
		"## 转账限额是多少？\n每日 2 万元。\n## 营业时间\n9 点到 17 点。\n")
	for _, d := range play(t, help, usual, "如何申请车贷", "需要什么材料") {
		if !strings.Contains(d.Title, "车贷") {
			t.Errorf("found %v", d)
		}
	}
}

func TestIsSmallTalk(t *testing.T) {
	for want, texts := range map[bool][]string{
		true:  {"ok", "OK, thanks a lot! 👍", "Sounds good.", "好", "好吧", "好的好的，谢谢", "收到", "可以的", "謝謝您"},
		false: {"", "?", "fine", "okra", "Great Wall", "ok refund", "没收到", "收到的商品", "可以吗", "行李", "好评"},
	} {
		for _, text := range texts {
			if IsSmallTalk(text) != want {
				t.Errorf("%q: want %v", text, want)
			}
		}
	}
}
