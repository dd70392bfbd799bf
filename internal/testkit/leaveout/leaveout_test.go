package leaveout

import (
	"fmt"
	"strings"
	"testing"
)

func TestAGroupHasNoSayInTheValuesItIsMeasuredWith(t *testing.T) {
	x, out := 1.0, new(strings.Builder)
	Run(out, []Constant{Try("x", &x, 0, 2)}, []string{"more", "less"}, func(group string) (float64, string) {
		return map[string]float64{"more": x, "less": -x}[group], fmt.Sprint(x)
	})
	if want := "left out more, the rest change [x=0]: 0\nleft out less, the rest change [x=2]: 2\n"; !strings.HasSuffix(out.String(), want) || x != 1 {
		t.Errorf("x is %v after\n%s", x, out)
	}
}
