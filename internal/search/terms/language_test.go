package terms

import (
	"slices"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/internal/search/rank"
)

func languageOf(t testing.TB, codes string) Language {
	t.Helper()
	l, err := ParseLanguage(strings.Fields(codes)...)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

// scoresIn scores each of the texts.
func scoresIn(l Language, query string, texts ...string) []float64 {
	q, a := l.NewQuery(query, nil), Analyzer{Language: l}
	holding, matches := make([]int, len(q.Terms())), make([][]Match, len(texts))
	for at, text := range texts {
		held := a.Append(nil, text)
		matches[at] = make([]Match, len(holding))
		for i, term := range q.Terms() {
			if slices.Contains(held, term) {
				holding[i]++
				matches[at][i].Count = 1
			}
		}
	}
	scorer := q.Scorer(len(texts), holding)
	var scores []float64
	for _, m := range matches {
		scores = append(scores, rank.Score(scorer.Strength(m, 1)))
	}
	return scores
}

// A search must find the text right, and refuse the text wrong.
type search struct{ language, query, right, wrong string }

func check(t *testing.T, searches []search) {
	t.Helper()
	for _, s := range searches {
		l := languageOf(t, s.language)
		if got := scoresIn(l, s.query, s.right, s.wrong); got[0] < 0.4 || got[1] >= 0.4 {
			t.Errorf("%q in [%s] scores %.2f on %q and %.2f on %q", s.query, s.language, got[0], s.right, got[1], s.wrong)
		}
		if len(l.NewQuery(s.query, nil).Spans(s.right)) == 0 {
			t.Errorf("%q in [%s] marks nothing in %q", s.query, s.language, s.right)
		}
	}
}

func TestParseLanguage(t *testing.T) {
	for names, want := range map[string]string{
		"":                       "",
		"de":                     "de",
		"DE-at german deu":       "de",
		"English pt_BR":          "pt en",
		"nb nn no":               "no",
		"zh-Hant-TW JAPANESE":    "zh ja",
		"ko Russian ru-RU Irish": "ga ru ko",
	} {
		l := languageOf(t, names)
		if got := strings.Join(l.Codes(), " "); got != want || languageOf(t, got) != l {
			t.Errorf("%q gives %q, want %q", names, got, want)
		}
	}
	for _, name := range []string{"", "pl", "Deutsch", "de, en", "und", "und-DE"} {
		if _, err := ParseLanguage("en", name); err == nil || !strings.Contains(err.Error(), `"`+name+`"`) || !strings.Contains(err.Error(), "de (German)") {
			t.Errorf("%q gives %v", name, err)
		}
	}
}

func TestAQuestionFindsAnotherFormOfItsWordInEachLanguage(t *testing.T) {
	check(t, []search{
		{"ar", "كيف يمكنني الحصول على الفاتورة؟", "نرسل فاتورة كل شهر", "كيف يمكنني الحصول على خصم؟"},
		{"da", "Hvor kan jeg finde min pakke?", "Pakkerne sendes mandag.", "Hvor kan jeg finde min kode?"},
		{"de", "Wo finde ich bitte meinen Vertrag?", "Verträge liegen im Konto.", "Wo finde ich bitte meinen Code?"},
		{"es", "¿Cómo puedo obtener una factura?", "Enviamos las facturas.", "¿Cómo puedo obtener una clave?"},
		{"fi", "Miten voin saada laskun?", "Laskut lähetetään postitse.", "Miten voin saada koodin?"},
		{"fr", "Comment puis-je obtenir l'attestation ?", "Les attestations arrivent.", "Comment puis-je obtenir l'adresse ?"},
		{"ga", "Cá bhfuil an bhille?", "Seoltar bille gach mí.", "Cá bhfuil an cód?"},
		{"hu", "Hol találom a számlát?", "A számlákat postázzuk.", "Hol találom a kódot?"},
		{"it", "Come posso trovare l'ordine?", "Lo stato degli ordini.", "Come posso trovare l'indirizzo?"},
		{"nl", "Waar vind ik mijn factuur?", "Facturen komen per post.", "Waar vind ik mijn code?"},
		{"no", "Hvor finner jeg pakken?", "Pakker sendes mandag.", "Hvor finner jeg koden?"},
		{"pt", "Como posso obter a fatura?", "Enviamos as faturas.", "Como posso obter a senha?"},
		{"ro", "Unde găsesc factura?", "Facturile vin prin poștă.", "Unde găsesc parola?"},
		{"ru", "Подскажите, как получить посылку?", "Посылки выдаёт курьер.", "Подскажите, как получить пароль?"},
		{"sv", "Var hittar jag fakturan?", "Fakturor skickas per post.", "Var hittar jag koden?"},
		{"ta", "புத்தகம் எங்கே?", "புத்தகங்கள் கடையில்", "கடை எங்கே?"},
		{"tr", "Faturamı nasıl alabilirim?", "Faturalar postayla gelir.", "Şifremi nasıl alabilirim?"},
		{"ko", "반품은 어떻게 하나요?", "반품은 일주일 안에 됩니다.", "결제는 어떻게 하나요?"},
	})
}

func TestSpellingsInALanguage(t *testing.T) {
	for codes, groups := range map[string][][]string{
		"":      {{"Müller", "Mueller"}, {"доставка", "доставки"}},
		"de":    {{"Kündigung", "Kuendigung", "Kundigung", "KÜNDIGUNGEN"}, {"Straße", "Strassen"}, {"Statue", "Statuen"}, {"Steuer", "Steuern"}},
		"es":    {{"facturación", "facturacion", "FACTURACIÓN"}, {"devolución", "devoluciones"}},
		"fr":    {{"livrée", "livrées", "livree"}, {"œuf", "oeufs"}, {"l’hôtel", "d'hotels"}, {"M", "taille M"}},
		"ro":    {{"garanție", "garanţie", "garantie"}},
		"ru":    {{"счёт", "счета", "сче́том"}, {"laptop", "laptops"}},
		"tr":    {{"İade", "iade", "IADE", "iadeler"}, {"IŞIK", "ışıklar", "isik"}, {"Ankara'ya", "Ankara’dan"}},
		"de en": {{"shipped", "shipping", "ships"}, {"Vertrag", "Verträgen"}, {"order", "ordered"}},
	} {
		for _, group := range groups {
			for _, written := range group {
				if got := scoresIn(languageOf(t, codes), group[0], written, "xyz")[0]; got < 0.5 {
					t.Errorf("%q in [%s] scores %.2f on %q", group[0], codes, got, written)
				}
			}
		}
	}
}

func TestAStopWordOfOneLanguageIsAWordInAnother(t *testing.T) {
	check(t, []search{
		{"de", "Not", "Hilfe in der Not", "Der Vertrag"},
		{"de", "MIT", "Die MIT-Lizenz", "Tee mit Milch"},
		{"fr", "thé", "Du thé vert", "Du café"},
		{"", "thé", "Du thé vert", "The end"},
		{"de en", "Where is the hat?", "A hat costs more.", "Where is the shop?"},
		{"de en", "Wo ist die Mine?", "Die Mine ist leer.", "Wo ist die Kasse?"},
		{"de en", "die Rechnung", "Rechnungen kommen.", "die Kasse"},
		{"ru", "Где купить the Kindles?", "Купить Kindle", "The end"},
	})
}

func TestJoinedNouns(t *testing.T) {
	check(t, []search{
		{"de", "Versand", "Die Versandkosten sind gering.", "Die Versicherung zahlt."},
		{"de", "Frist", "Die Kündigungsfrist endet.", "Der Friseur kommt."},
		{"de", "Rechnung", "Ihre Rechnungsadresse", "Die Berechnung"},
		{"de", "Kündigungsfrist", "Die Frist für eine Kündigung", "Die Frist für eine Zahlung"},
		{"de", "Liefer Adresse", "Ihre Lieferadresse", "Ihre Nummer"},
		{"nl", "kosten", "De verzendkosten zijn laag.", "De code"},
	})
	if got := scoresIn(languageOf(t, "de"), "Kredit", "Ein Kredit", "Eine Kreditkarte"); got[0] <= got[1] {
		t.Errorf("the word scores %.2f, and a compound %.2f", got[0], got[1])
	}
}

func TestGermanVerbs(t *testing.T) {
	check(t, []search{
		{"de", "Was kostet das?", "Die Kosten sind gering.", "Das Kostüm"},
		{"de", "anmelden", "Sie sind angemeldet.", "Sie sind abgemeldet."},
		{"de", "gebucht", "Sie buchte es.", "Der Buchstabe"},
		{"de", "Gas", "Strom und Gas", "Ein Gast"},
	})
}

func TestChineseInEitherScript(t *testing.T) {
	for _, c := range [][2]string{{"請問這裡的發票", "请问这里的发票"}, {"臺灣 台灣 裏面 看著", "台湾 台湾 里面 看着"}, {"用户説明 啟動", "用戶說明 启动"}} {
		if !slices.Equal(termsOf(c[0]), termsOf(c[1])) {
			t.Errorf("%q and %q give different terms", c[0], c[1])
		}
	}
	check(t, []search{
		{"", "請問怎麼辦理退換貨？", "七天内可以退换货。", "请问怎么办理会员？"},
		{"", "优惠券", "優惠券不能轉讓。", "會員積分"},
		{"", "軟體怎麼更新", "软件每周更新。", "地图每周更新。"},
		{"", "打印机", "印表機在二樓。", "影印室在三樓。"},
	})
}

func TestJapaneseEndingsCountForLittle(t *testing.T) {
	for _, codes := range []string{"", "ja"} {
		check(t, []search{
			{codes, "解約できますか？", "解約は月末まで受け付けます。", "住所は画面で変更できますか？"},
			{codes, "領収書を発行していただけますでしょうか", "領収書の発行は無料。", "ご連絡していただけますでしょうか"},
			{codes, "送料について教えてください", "送料は無料。", "会員について教えてください"},
			{codes, "りんごはありますか", "青森のりんごを売る。", "みかんはありますか"},
			{codes, "在庫はありますか", "在庫を確認する。", "車庫はありますか"},
			{codes, "パスワードを忘れてしまったのですが", "パスワードを忘れた場合", "商品が壊れてしまったのですが"},
		})
	}
}

func FuzzEachLanguageTakesAnyText(f *testing.F) {
	f.Add(uint32(1<<len(grammars)-1), "l'İade'yi getUser_ID C++ .NET Kündigungsfrist счёт الفاتورة புத்தகம் 軟體ですか \xff")
	f.Add(uint32(4), "Straßenbahnhaltestelle a_B ́ ﷺ x_1,000.5A")
	f.Fuzz(func(t *testing.T, set uint32, text string) {
		end := -1
		for _, s := range (Language{set % (1 << len(grammars))}).NewQuery(text, nil).Spans(text) {
			if s.Start <= end || s.End <= s.Start || s.End > len(text) {
				t.Fatalf("span %v after %d", s, end)
			}
			end = s.End
		}
	})
}
