package exprs

import (
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/builtin"

	"github.com/graphrun/graphrun/engine/value"
)

// results holds expressions with their value as JSON, on newEnv.
var results = map[string][][2]string{
	"names": {
		{`state.count + 1`, `4`}, {`state["name"]`, `"Ann"`}, {`state.行程[0].城市`, `"深圳"`},
		{`run.visits.search`, `1`}, {`null == nil`, `true`}, {`state.scores.missing ?? 7`, `7`},
		{`let input = 2; let $env = 3; input * $env`, `6`}, {`state[state.done ? "name" : "count"]`, `3`},
	},
	"null": {
		{`state.user?.name`, `null`}, {`state.user?.name[0:1] ?? "none"`, `"none"`}, {`first(state.facts)?.text`, `null`},
		{`state.facts == nil`, `false`}, {`state.facts ?? 1`, `[]`}, {`state.messages[0].sources ?? 1`, `[]`},
		{`concat([], []) ?? 1`, `[]`}, {`state.extra.none contains "a"`, `false`}, {`1 in state.extra.none`, `false`},
	},
	"numbers": {
		{`7 / 2`, `3.5`}, {`9007199254740993 + 2`, `9007199254740995`}, {`type(round(2.5))`, `"int"`},
		{`state.extra.n % 2`, `0`}, {`state.tags[state.extra.n]`, `"a"`}, {`int(" １２ ")`, `12`},
		{`fromJSON("9007199254740993")`, `9007199254740993`}, {`[1, {a: 2}] == [1.0, {a: 2.0}]`, `true`},
		{`uniq([1, 1.0, "1", [1], [1]])`, `[1,"1",[1]]`},
	},
	"runes": {
		{`state.目的地[:2]`, `"杭州"`}, {`state.目的地[-1]`, `"湖"`}, {`state.目的地[1:-1]`, `"州西"`}, {`state.目的地[9:]`, `""`},
		{`indexOf(state.目的地, "西")`, `2`}, {`lastIndexOf("西a西", "西")`, `2`}, {`indexOf("西", "x")`, `-1`},
		{`len(state.目的地)`, `4`}, {`get(state.目的地, 1)`, `"州"`},
	},
	"order": {
		{`keys(state.scores)`, `["a","k","m","z"]`}, {`values(state.scores)`, `[3,4,2,1]`},
		{`toPairs(state.scores)[0]`, `["a",3]`}, {`keys(groupBy(state.tags, #))`, `["a","b","c"]`},
		{`sortBy(1..20, # % 2, "desc")[:4]`, `[1,3,5,7]`}, {`sortBy([1, 2, 3], # != 2)`, `[2,1,3]`},
		{`let list = [[2, 9], [3, 1]]; sortBy(list, sortBy(#, -#)[0] + len(list))`, `[[3,1],[2,9]]`},
		{`sort(state.tags)`, `["a","b","c"]`}, {`reverse(state.tags)`, `["a","c","b"]`},
	},
	"records": {
		{`last(state.messages).tool_calls[0].name`, `"weather"`}, {`last(state.messages).tool_calls[0].args`, `{}`},
		{`state.docs | sortBy(.score, "desc") | map(.id)`, `["b","a"]`}, {`state.docs[1:][0].text`, `"Beta"`},
		{`merge(state.docs[0], {score: 1}).score`, `1`}, {`state.docs[0] in state.docs`, `true`},
		{`get(state.messages[0], "MarshalJSON")`, `null`}, {`get(state.messages[0], "ProviderData")`, `null`},
		{`string(state.messages[:1])`, `"user: Hi"`}, {`string(filter(state.docs, false))`, `""`},
		{`toJSON(state.messages) contains "signed"`, `false`}, {`toJSON("<a>")`, `"\"<a>\""`},
	},
	"time": {
		{`now().Format("2006-01-02 15:04")`, `"2026-03-02 12:00"`}, {`now().Month() == 3`, `true`},
		{`now() - state.messages[0].created_at >= duration("1h")`, `true`}, {`duration("2d").Hours()`, `48`},
		{`(now() + 2 * duration("12h")).Day()`, `3`}, {`now().In(state.extra.none ?? timezone("UTC")).Hour()`, `12`},
		{`date("2026-03-01") < now()`, `true`}, {`date(state.messages[0].created_at) < now()`, `true`},
		{`now().Weekday().String()`, `"Monday"`}, {`now()?.Month().String()`, `"March"`},
	},
	"added functions": {
		{`has_tool_calls(state.messages)`, `true`}, {`has_tool_calls(state.messages[:1])`, `false`},
		{`has_tool_calls(reverse(state.messages))`, `false`}, {`has_tool_calls([])`, `false`},
		{`contains_any(input, ["x", "world"])`, `true`}, {`contains_any("ｶ Σ", ["カ ς"])`, `true`},
		{`contains_any(input, ["", "no"])`, `false`}, {`input | contains_any("好,w")`, `true`},
		{`tokens("")`, `0`}, {`tokens(state.messages[:1]) > tokens("Hi")`, `true`},
		{`tokens(state.messages) == sum(state.messages, tokens(#))`, `true`},
		{`tokens(state.docs) == tokens(string(state.docs))`, `true`},
	},
	"large but ordinary": {
		{`len(repeat("字", 400000) + repeat("a", 1000000))`, `1400000`}, {`sum(map(1..100000, # * 2))`, `10000100000`},
		{`len(split(upper(repeat("ab ", 350000)), " "))`, `350001`}, {`repeat("a", 1000000) matches "^a+$"`, `true`},
		{`count(1..100000, string(#) in state.scores)`, `0`},
	},
}

func TestEvalGivesTheDocumentedResult(t *testing.T) {
	for name, cases := range results {
		t.Run(name, func(t *testing.T) {
			env := newEnv()
			for _, c := range cases {
				got, err := mustCompile(t, c[0]).Eval(env)
				if err != nil || value.JSON(got) != c[1] {
					t.Errorf("%s = %s, %v; want %s", c[0], value.JSON(got), err, c[1])
				}
			}
			if !reflect.DeepEqual(env, newEnv()) {
				t.Error("evaluating changed the state")
			}
		})
	}
}

var stockExpressions = []string{
	`1 + 2 * 3 - 4 % 3`, `2 ** 3 + 2 ^ 0.5`, `-state.count + +1`, `1 < state.count <= 3`, `not state.done and !false`,
	`state.done ?: true`, `if state.count > 5 { "a" } else if state.count > 1 { "b" } else { "c" }`, `1; 2`,
	`"a" not in state.tags`, `"z" in state.scores`, `state.name not contains "x"`, `state.name matches "^A" + "n"`,
	`state.name startsWith "A" || state.name endsWith "x"`, `state.tags[-1]`, `state.tags[:]`, `state.tags[2:1]`, `3..1`,
	`{a: 1, "b c": [2], 3: nil, (state.name): 4}`, `0x1F + 0b11 + 1_000 /* c */ // d`, "`a\\b` + 'c'", `::len("ab")`,
	`all(state.tags, len(#) == 1)`, `none(state.docs, .score > 1)`, `any(state.docs, {#.score > 0.5})`, `one(1..3, # == 2)`,
	`find(state.docs, .score > 0.5)`, `findIndex(1..3, # > 5)`, `findLast(1..3, # < 3)`, `findLastIndex(1..3, # < 3)`,
	`count([true, false])`, `count(1..9, # > 3)`, `sum([1, 2.5])`, `sum(state.docs, .score)`, `sum([])`,
	`map(state.tags, #index)`, `map(1..2, map(1..#, # * 2))`, `groupBy(1..5, # % 2)[1]`, `sortBy(state.docs, -.score)`,
	`reduce(1..4, #acc * #)`, `reduce(state.docs, #acc + .score, 0)`, `reduce(state.tags, concat(#acc, [#index]), [])`,
	`reduce(1..3, #acc == nil ? # : #acc + #, nil)`, `reduce(1..3, #index == 0 ? # : #acc * #, "")`,
	`reduce(1..3, {{n: (#acc.n ?? 0) + #}}, {})`, `reduce(state.docs, #acc.score > .score ? #acc : #).id`,
	`trim(" a ") + trim("xax", "x") + trimPrefix("ab", "a") + trimSuffix("ab", "b")`, `upper("é") + lower("É")`,
	`split("a,b,c", ",", 2)`, `splitAfter("a,b", ",")`, `replace("aaa", "a", "b", 2)`, `repeat("ab", 2)`, `join(state.tags, "-")`,
	`hasPrefix("ab", "a") && hasSuffix("ab", "b")`, `fromBase64(toBase64("字"))`, `toJSON({a: [1]})`, `fromJSON("[1.5]")`,
	`[abs(-2), abs(-2.5), ceil(1.2), floor(-1.2), round(2.5), int(-2.7), float("1.5"), log2(8)]`, `string(12)`,
	`[max(1, 2.5), min([3, 1]), mean(1..4), median([1, 9, 2]), max([])]`, `[type(1), type(1.5), type([]), type({}), type(nil)]`,
	`[bitand(6, 3), bitor(6, 3), bitxor(6, 3), bitnand(6, 3), bitshl(1, 3), bitshr(8, 1), bitushr(8, 1), bitnot(1)]`,
	`[first([]), last(state.tags), get(state.tags, 9), get(state.scores, "a")]`, `take(state.tags, 9)`,
	`flatten([1, [2, [3]]])`, `concat(state.tags, [1])`, `uniq([1, 2, 1])`, `sort([2, 1.5], "desc")`,
	`fromPairs([["a", 1]]).a`, `merge({a: 1}, {a: "x"}).a`, `(state.done ? {a: 1} : {b: 2}).b`,
	`date("2026-01-02", "2006-01-02", "UTC").Add(duration("1h")).Unix()`, `duration("90m").Round(duration("1h")).String()`,
}

func TestEvalAgreesWithStockExpr(t *testing.T) {
	env := newEnv()
	for _, source := range stockExpressions {
		want, err := expr.Eval(source, map[string]any(env))
		if err != nil {
			t.Errorf("%s: stock expr fails: %v", source, err)
			continue
		}
		if got, err := mustCompile(t, source).Eval(env); err != nil || value.JSON(got) != value.JSON(want) {
			t.Errorf("%s = %s, %v; stock expr gives %s", source, value.JSON(got), err, value.JSON(want))
		}
	}
}

func TestEveryStockFunctionIsKnown(t *testing.T) {
	for _, name := range builtin.Names {
		if _, known := functions()[name]; !known && !isLoop(name) {
			t.Errorf("%s has no signature", name)
		}
	}
}

func TestEvalFailsWithOneClearLine(t *testing.T) {
	doubling := "let a = [1, 1]; " + strings.Repeat("let a = [a, a]; ", 60)
	for _, c := range [][2]string{
		{`1 + 6 / (state.count - 3)`, "6 / (state.count - 3): division by zero"},
		{`1 % (state.count - 3)`, "division by zero"},
		{`9223372036854775807 + state.count`, "does not fit"},
		{`-9223372036854775807 - state.count`, "does not fit"},
		{`4611686018427387904 * state.count`, "does not fit"},
		{`abs(-9223372036854775807 - 1)`, "does not fit"},
		{`sum([9223372036854775807, 1])`, "does not fit"},
		{`int(1e19)`, "does not fit"},
		{`10 ** 400`, "not a finite number"},
		{`float("inf")`, "not a finite number"},
		{`state.user.name`, `state.user.name: cannot read "name" of null`},
		{`state.budget > 1`, "cannot compare null with int"},
		{`state.tags[3]`, "state.tags[3]: index 3 is out of range: the length is 3"},
		{`state.extra.text + 1`, "+ does not work on string and int"},
		{`state.extra.text ^ 2`, "^ does not work on string and int"},
		{`state.extra.text && true`, "state.extra.text: expected bool, got string"},
		{"map(\n  state.extra.text,\n  #)", "state.extra.text: expected list, got string"},
		{`upper(state.extra.n)`, "expected string, got number"},
		{`max([state.extra.text], 1)`, "expected number, got string"},
		{`int(state.name)`, "int(state.name): the text is not a whole number"},
		{`state.extra.text.Year()`, "expected time, got string"},
		{`[state.messages[0], 1][0].MarshalJSON`, `no field "MarshalJSON"`},
		{`input matches state.name + "("`, "bad regular expression"},
		{`1..state.count * 1000000000000`, "a range may have at most"},
		{`repeat("ab", 1000000000000)`, "longer than 64 MiB"},
		{`let l = 1..5000; count(l, any(l, false))`, "too much time or memory"},
		{`let s = repeat("a", 1000000); count(1..100, contains_any(s, map(1..100, "b")))`, "too much time or memory"},
		{`split(repeat("a", 9000000), "")`, "too much time or memory"},
		{`reduce(1..40, #acc + #acc, "ab")`, "too much time or memory"},
		{`reduce(1..1000, [#acc], [])`, "nested more than 200"},
		{doubling + "a", "too much time or memory"},
		{doubling + "a == a", "too much time or memory"},
	} {
		_, err := mustCompile(t, c[0]).Eval(newEnv())
		if err == nil || !strings.Contains(err.Error(), c[1]) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s: got %v, want one line with %q", c[0], err, c[1])
		}
	}
}

type countingEnv struct {
	testEnv
	asked []string
}

func (e *countingEnv) Lookup(name string) any {
	e.asked = append(e.asked, name)
	return e.testEnv[name]
}

func TestEvalAsksOnceForEachNameItReaches(t *testing.T) {
	env := &countingEnv{testEnv: newEnv()}
	if _, err := mustCompile(t, `state.count > 1 && !state.done || run.step > 1`).Eval(env); err != nil {
		t.Fatal(err)
	}
	if got := strings.Join(env.asked, " "); got != "state" {
		t.Errorf("asked for %q, want state", got)
	}
}

func TestEvalIsSafeForConcurrentUse(t *testing.T) {
	e := mustCompile(t, `let n = state.count; sum(1..n) / n`)
	var group sync.WaitGroup
	for n := range 8 {
		group.Go(func() {
			env := testEnv{"state": map[string]any{"count": n}}
			for range 200 {
				if got, err := e.Eval(env); (err != nil) != (n == 0) || err == nil && got != float64(n+1)/2 {
					t.Errorf("with %d: got %v, %v", n, got, err)
				}
			}
		})
	}
	group.Wait()
}
