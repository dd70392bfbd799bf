package answer_test

import (
	"testing"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/text/answer"
)

func TestAListOfDates(t *testing.T) {
	const both = `["2027-05-03","2027-05-08"]`
	for text, want := range map[string]string{
		"2027-05-03 to 2027-05-08": both, "2027-05-03 - 2027-05-08": both, "2027-05-03~2027-05-08": both, "从2027年5月3日到2027年5月8日": both,
		"From May 3, 2027 until May 8, 2027.": both, "3 May 2027, 8 May 2027": both, "2027-05-03": `["2027-05-03"]`,
		"3 to 8 May 2027": "", "2027-05-03 to 2027-02-30": "", "2027-05-03, budget 800": "", "03/05/2027 to 08/05/2027": "", "to": "",
	} {
		got, err := answer.Parse(value.ListOf(value.Type{Kind: value.String, Date: true}), text)
		if (err == nil) != (want != "") || err == nil && value.JSON(got) != want {
			t.Errorf("%q gives %v (%v), want %s", text, got, err, want)
		}
	}
}

func TestAnEdit(t *testing.T) {
	for text, want := range map[string]string{
		`edit: {"n": 1}`: `{"n":1}`, ` EDIT：{"n": 1}`: `{"n":1}`, `edit {"n": 1}`: `{"n":1}`,
		"edit": "faulty", "edit: n=1": "faulty", "edit: [1]": "faulty", "edit it first": "no edit", "no: edit": "no edit",
	} {
		changes, isEdit, err := answer.Edit(text)
		got := value.JSON(changes)
		if !isEdit {
			got = "no edit"
		} else if err != nil {
			got = "faulty"
		}
		if got != want {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}
