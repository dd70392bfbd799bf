package exprs

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/engine/value"
)

func TestManualExamplesGiveWhatTheySay(t *testing.T) {
	page, err := os.ReadFile("../../../docs/reference/expressions.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "## Differences from stock expr")
	section, _, _ = strings.Cut(section, "## ")
	rows := regexp.MustCompile("(?m)^\\| `(.+?)` \\| `(.+?)` \\|").FindAllStringSubmatch(section, -1)
	if len(rows) == 0 {
		t.Fatal("the manual has no examples")
	}
	for _, row := range rows {
		if got, err := mustCompile(t, row[1]).Eval(newEnv()); err != nil || value.JSON(got) != row[2] {
			t.Errorf("%s = %s, %v; the manual says %s", row[1], value.JSON(got), err, row[2])
		}
	}
}
