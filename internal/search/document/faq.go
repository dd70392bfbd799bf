package document

import (
	"slices"
	"strings"

	"github.com/graphrun/graphrun/internal/text/phrase"
)

// faqLevel is below any heading that a document can have.
const faqLevel = 100

var (
	questionNames = []string{"question", "questions", "q", "faq", "frage", "pregunta", "pergunta", "domanda", "vraag", "вопрос", "问题", "問題", "问", "質問", "질문"}
	answerNames   = []string{"answer", "answers", "a", "antwort", "réponse", "respuesta", "resposta", "risposta", "antwoord", "ответ", "答案", "回答", "答", "답변"}
)

// faqEntries returns a section for each row of a table of questions and answers, or nil for any other
// table. A question is then a heading, which is matched on its own, and a hit holds one answer.
func faqEntries(header row, rows []row) (entries [][]block) {
	column := func(names []string) int {
		return slices.IndexFunc(header.cells, func(name string) bool { return slices.Contains(names, strings.ToLower(strings.Trim(name, " :："))) })
	}
	question, answer := column(questionNames), column(answerNames)
	if question < 0 || answer < 0 {
		return nil
	}
	for _, r := range rows {
		var others []string
		for i := range r.cells {
			if i != question && i != answer && r.cell(i) != "" {
				others = append(others, strings.TrimPrefix(phrase.OneLine(header.cell(i))+": ", ": ")+r.cell(i))
			}
		}
		entries = append(entries, []block{
			{kind: heading, level: faqLevel, text: phrase.OneLine(r.cell(question)), place: r.place},
			{text: r.cell(answer), place: r.place},
			{kind: list, text: strings.Join(others, "\n"), place: r.place},
		})
	}
	return entries
}
