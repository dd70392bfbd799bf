package cli

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/text/spell"
)

// A budgetFlag reads --budget calls=100,cost=2. It may be repeated.
type budgetFlag struct{ *engine.Budget }

func (budgetFlag) String() string { return "" }
func (budgetFlag) Type() string   { return "entries" }

func (f budgetFlag) Set(text string) error {
	for entry := range strings.SplitSeq(text, ",") {
		name, amount, _ := strings.Cut(entry, "=")
		name, amount = strings.TrimSpace(name), strings.TrimSpace(amount)
		whole, wholeErr := strconv.Atoi(amount)
		number, _ := strconv.ParseFloat(amount, 64) // 0 if it is none
		switch {
		case name != "calls" && name != "tokens" && name != "cost":
			return fmt.Errorf("expected NAME=AMOUNT%s", spell.HintOrList(name, []string{"calls", "tokens", "cost"}, "the names are"))
		case name == "cost" && (!(number > 0) || math.IsInf(number, 0)):
			return fmt.Errorf("cost must be a number above 0, such as 2.5, not %q", amount)
		case name == "cost":
			f.Cost = number
		case wholeErr != nil || whole < 1:
			return fmt.Errorf("%s must be a whole number above 0, not %q", name, amount)
		case name == "calls":
			f.Calls = whole
		default:
			f.Tokens = whole
		}
	}
	return nil
}
