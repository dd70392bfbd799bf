package exprs

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// generate builds a well-formed expression, which mutating bytes seldom does.
// In a form, _ is an operand and @ is the body of a loop.
func generate(r *rand.Rand, depth int, inLoop bool) string {
	pick := func(list string) string {
		choices := strings.Split(list, "  ")
		return choices[r.IntN(len(choices))]
	}
	if depth == 0 || r.IntN(5) == 0 {
		if inLoop && r.IntN(2) == 0 {
			return pick(`#  #  #index  #acc  .score  .name`)
		}
		return pick(`0  1  -2  2.5  "a"  "asc"  true  nil  []  {}  input  now()  duration("1h")  timezone("UTC")  ` +
			`state.count  state.mode  state.budget  state.user  state.people  state.tags  state.scores  state.docs  ` +
			`state.messages  state.facts  state.extra  state.extra.n  state.extra.text  state.extra.list  state.extra.none`)
	}
	form := pick(`_ + _  _ - _  _ * _  _ / _  _ % _  _ ** _  -_  !_  _ == _  _ < _  _ && _  _ ?? _  _ in _  _.._  _ ? _ : _  ` +
		`_ contains _  _ matches _  [_, _]  {name: _}  {(_): _}  _[_]  _[_:]  _?.name  _.score  _?.[_]  _.Year()  _.Round(_)  ` +
		`_.In(_)  let x = _; [x, _]  map(_, @)  filter(_, @)  find(_, @)  count(_)  sum(_)  sum(_, @)  sortBy(_, @, _)  ` +
		`groupBy(_, @)  reduce(_, @)  reduce(_, @, _)  len(_)  first(_)  get(_, _)  take(_, _)  reverse(_)  uniq(_)  sort(_)  ` +
		`concat(_, _)  flatten(_)  keys(_)  values(_)  toPairs(_)  fromPairs(_)  merge(_, _)  max(_, _)  mean(_)  abs(_)  ` +
		`round(_)  int(_)  string(_)  toJSON(_)  join(_, _)  split(_, _)  type(_)  tokens(_)  date(_, _)  bitshl(_, _)`)
	var out strings.Builder
	for _, c := range form {
		if c == '_' || c == '@' {
			out.WriteString("(" + generate(r, depth-1, inLoop || c == '@') + ")")
		} else {
			out.WriteRune(c)
		}
	}
	return out.String()
}

func TestGeneratedExpressionsHaveTheirInferredType(t *testing.T) {
	r, scope, compiled := rand.New(rand.NewPCG(1, 2)), testScope(), 0
	for i := 0; i < 10000 && !t.Failed(); i++ {
		source := generate(r, 1+i%3, false)
		e, problems := scope.Compile(source)
		if verifyOutcome(t, source, e, problems); t.Failed() {
			t.Log(source)
		}
		if e != nil {
			compiled++
		}
	}
	if compiled < 1000 {
		t.Errorf("only %d expressions compiled", compiled)
	}
}
