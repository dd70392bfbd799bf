package exprs

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/graphrun/graphrun/engine/value"
)

func TestCompileNamesTheMistakeAndItsPlace(t *testing.T) {
	for source, want := range map[string]finding{
		`len(state.doc) > 0`:          {codeUnknownField, "doc", `state has no field "doc"; did you mean "docs"?`},
		`"杭州" == state.目地`:            {codeUnknownField, "目地", `did you mean "目的地"?`},
		`state["nme"]`:                {codeUnknownField, `"nme"`, `did you mean "name"?`},
		`state.tags.length`:           {codeUnknownField, "length", "write len(state.tags)"},
		`state.docs.title`:            {codeUnknownField, "title", "map(state.docs, .title)"},
		`state.people[0].zzz`:         {codeUnknownField, "zzz", "it has name, age"},
		`run.visits.serch < 3`:        {codeUnknownNode, "serch", `did you mean "search"?`},
		`len(docs)`:                   {codeUnknownName, "docs", `did you mean "state.docs"?`},
		`any(state.docs, score > 1)`:  {codeUnknownName, "score", `did you mean ".score"?`},
		`any(state.docs, #score > 1)`: {codeUnknownName, "#", "#.score"},
		`stat.count`:                  {codeUnknownName, "stat", `did you mean "state"?`},
		`state.mode == fast`:          {codeUnknownName, "fast", "put it in quotes"},
		`state.budget == None`:        {codeUnknownName, "None", "write null"},
		`state.done == True`:          {codeUnknownName, "True", "write true"},
		`$env.state`:                  {codeUnknownName, "$env", "unknown name"},
		`env.KEY`:                     {codeOutOfScope, "env", "only under models"},
		`map(state.tags, #acc)`:       {codeOutOfScope, "#", "only inside reduce"},

		`token(input)`:                    {codeUnknownFunction, "token", `did you mean "tokens"?`},
		`length(input)`:                   {codeUnknownFunction, "length", `did you mean "len"?`},
		`input.lower()`:                   {codeUnknownFunction, "lower", "write lower(input"},
		`input.startswith("a")`:           {codeUnknownFunction, "startswith", "write input startsWith"},
		`state.messages[0].MarshalJSON()`: {codeUnknownFunction, "MarshalJSON", "message has no method"},
		`now().year()`:                    {codeUnknownFunction, "year", `did you mean "Year"?`},

		`state.name + 1`:                        {codeMismatch, "state.name + 1", "string()"},
		`state.tags + state.tags`:               {codeMismatch, "state.tags + state.tags", "concat"},
		`(state.count + 1) * 2 == "4"`:          {codeMismatch, `(state.count + 1) * 2 == "4"`, "never equal"},
		`state.docs > 0`:                        {codeMismatch, "state.docs > 0", "len(state.docs)"},
		`state.done && take(state.docs, 1)`:     {codeMismatch, "take(state.docs, 1)", "len(take(state.docs, 1)) > 0"},
		`!now()`:                                {codeMismatch, "now()", "needs bool"},
		`"a" in input`:                          {codeMismatch, `"a" in input`, `input contains "a"`},
		`1 in state.tags`:                       {codeMismatch, `1 in state.tags`, "never in list<string>"},
		`state.tags contains "a"`:               {codeMismatch, "state.tags", "in state.tags"},
		`state.name ?: "x"`:                     {codeMismatch, "state.name", "??"},
		`state.tags[state.count / 2]`:           {codeMismatch, "state.count / 2", "int() or round()"},
		`state.count / 0`:                       {codeMismatch, "state.count / 0", "division by zero"},
		`upper(state.count)`:                    {codeMismatch, "state.count", "upper needs string"},
		`len()`:                                 {codeMismatch, "len", "takes 1 argument, not 0"},
		`count(state.docs)`:                     {codeMismatch, "state.docs", "len()"},
		`sort(state.docs)`:                      {codeMismatch, "state.docs", "sortBy"},
		`filter(state.docs, .title)`:            {codeMismatch, ".title", "filter needs bool"},
		`has_tool_calls(state.docs)`:            {codeMismatch, "state.docs", "needs messages"},
		`duration("3 days")`:                    {codeMismatch, `duration("3 days")`, "not a duration"},
		`state.messages[0].created_at > "2026"`: {codeMismatch, `state.messages[0].created_at > "2026"`, "date()"},

		`state.mode == "fsat"`:                       {codeEnum, `"fsat"`, `did you mean "fast"?`},
		`"other" != state.mode`:                      {codeEnum, `"other"`, "the values are fast, slow"},
		`state.mode not in ["fast", "x"]`:            {codeEnum, `"x"`, "never"},
		`state.mode == (state.done ? "fast" : "x")`:  {codeEnum, `"x"`, "never"},
		`"x" in state.modes`:                         {codeEnum, `"x"`, "never holds"},
		`any(state.messages, .role == "human")`:      {codeEnum, `"human"`, "system, user"},
		`(get(state.modes, 0) ?? "fast") == "quick"`: {codeEnum, `"quick"`, "never"},
		`sortBy(state.docs, .score, "down")`:         {codeEnum, `"down"`, "desc"},

		``:                            {codeSyntax, "", "empty"},
		`state.count = 1`:             {codeSyntax, "=", "compare with =="},
		`state.count === 1`:           {codeSyntax, "=", "compare with =="},
		`${state.count} > 1`:          {codeSyntax, "${", "already an expression"},
		`state.目的地 == “杭州”`:           {codeSyntax, "“", "curly quote"},
		`len（input）`:                  {codeSyntax, "（", `write "("`},
		`state.count ＞ 1`:             {codeSyntax, "＞", `write ">"`},
		`len(input > 1`:               {codeSyntax, "(", "never closed"},
		`state.count >`:               {codeSyntax, ">", "ends too early"},
		`input == "杭州`:                {codeSyntax, `"杭州`, "no closing quote"},
		`state.budget is None`:        {codeSyntax, "is", "!= null"},
		`state.done | !state.done`:    {codeSyntax, "|", "||"},
		`any(state.docs, d => d.id)`:  {codeSyntax, "=", "# for a list's element"},
		`input matches "(a"`:          {codeSyntax, `"(a"`, "bad regular expression"},
		`{a: 1, a: 2}`:                {codeSyntax, "a", "twice"},
		`99999999999999999999`:        {codeSyntax, "99999999999999999999", "too large"},
		`input matches "\d" || false`: {codeSyntax, `"\d`, "backticks"},
		`map(state.docs, {id: .id})`:  {codeSyntax, ":", "({key: value})"},
		`1..1e12`:                     {codeLimit, "1..1e12", "at most 1000000"},
	} {
		e, problems := testScope().Compile(source)
		if e != nil {
			t.Errorf("%s compiles", source)
		}
		wantProblems(t, source, problems, want)
	}
}

func TestCompileReportsEveryProblemOnce(t *testing.T) {
	const source = `1 < state.cuont + 1 < 5 && foo(state.naem) && state.mode == "x"`
	_, problems := testScope().Compile(source)
	wantProblems(t, source, problems, finding{codeUnknownField, "cuont", ""}, finding{codeUnknownFunction, "foo", ""},
		finding{codeUnknownField, "naem", ""}, finding{codeEnum, `"x"`, ""})
}

func TestTypesSurviveEveryListFunction(t *testing.T) {
	for _, one := range []string{
		`first(L)`, `last(L)`, `take(L, 1)[0]`, `concat(L, [], L)[0]`, `reverse(L)[0]`, `uniq(L)[0]`, `sortBy(L, 1)[0]`,
		`reduce(L, #)`, `reduce(L, concat(#acc, [#]), [])[0]`, `filter(L, true)[0]`, `find(L, true)?`, `map(L, #)[0]`,
		`map(L, {{x: #}})[0].x`, `groupBy(L, 1).k[0]`, `values(groupBy(L, 1))[0][0]`, `flatten([L, L])[0]`, `L[1:][0]`,
		`(L | reverse() | first())`, `(let l = L; l[0])`, `(state.done ? L : [])[0]`, `(get(L, 0) ?? L[0])`,
	} {
		for _, list := range []string{"state.docs", "state.行程"} {
			source := strings.ReplaceAll(one, "L", list) + ".typo"
			_, problems := testScope().Compile(source)
			wantProblems(t, source, problems, finding{codeUnknownField, "typo", ""})
		}
	}
}

func TestTypeIsInferred(t *testing.T) {
	for source, want := range map[string]string{
		`state.count * 2`: "int", `state.count / 2`: "number", `round(state.ratio)`: "int", `state.extra + 1`: "any",
		`state.extra + "a"`: "string", `state.done ? 1 : 2.5`: "number", `state.done ? 1 : "a"`: "any", `now()`: "string",
		`sort(state.tags)`: "list<string>", `keys(state.scores)`: "list<string>", `values(state.scores)`: "list<int>",
		`filter(state.docs, true)`: "documents", `groupBy(state.facts, .kind)`: "map<memories>", `max(1, state.ratio)`: "number",
		`reduce(state.docs, #acc + .score, 0)`: "number", `sum(state.docs, len(.text))`: "int", `state.budget ?? 0`: "int",
	} {
		if e := mustCompile(t, source); e.Type().String() != want {
			t.Errorf("%s is %s, want %s", source, e.Type(), want)
		}
	}
	if mustCompile(t, `state.extra`).IsList() || !mustCompile(t, `state.docs[1:]`).IsList() {
		t.Error("IsList must hold for what is certainly a list, and nothing else")
	}
}

func TestNullableValuesNeedAGuard(t *testing.T) {
	for source, unguarded := range map[string]string{
		`state.budget + 1`:                                                "state.budget",
		`abs(state.budget)`:                                               "state.budget",
		`state.user.name`:                                                 "state.user",
		`state.user?.age > 1`:                                             "state.user?.age",
		`state.budget == nil && state.budget > 1`:                         "state.budget",
		`state.budget != nil || state.budget > 1`:                         "state.budget",
		`state.budget != nil ? 0 : -state.budget`:                         "state.budget",
		`find(state.docs, true).id`:                                       "find(state.docs, true)",
		`any(state.people, .age > 1)`:                                     ".age",
		`(state.done || state.user != nil) && state.user.name == ""`:      "state.user",
		`any(state.people, .age != nil && any(state.people, #.age > 1))`:  "#.age",
		`state.budget != null && state.budget > 1`:                        "",
		`nil == state.budget or state.budget > 1`:                         "",
		`!(state.budget == nil) ? state.budget + 1 : 0`:                   "",
		`(state.budget ?? 0) + 1`:                                         "",
		`state.user?.age != nil && state.user.age > 1`:                    "",
		`state.user?.name == "a" && state.user.name != ""`:                "",
		`let b = state.budget; b != nil && b > 1`:                         "",
		`state.people | filter(.age != nil) | map(.age + 1)`:              "",
		`map(state.people, .age) | filter(# != nil) | map(# + 1)`:         "",
		`find(state.docs, true) != nil ? find(state.docs, true).id : "-"`: "",
		`last(state.messages).content + string(state.budget)`:             "",
	} {
		e, problems := testScope().Compile(source)
		if e == nil {
			t.Errorf("%s: a warning must not stop compiling: %+v", source, problems)
		}
		var want []finding
		if unguarded != "" {
			want = append(want, finding{codeNullable, unguarded, "may be null"})
		}
		wantProblems(t, source, problems, want...)
	}
}

func TestGuardsCarryOverToOtherExpressions(t *testing.T) {
	guards, _ := mustCompile(t, `state.budget != nil && state.user?.age != nil && find(state.docs, true) != nil`).Guards()
	if diff := cmp.Diff([]string{"state.budget", "state.user.age", "state.user"}, guards); diff != "" {
		t.Error(diff)
	}
	e, problems := testScope().Assuming(guards).Compile(`state.budget + state.user.age`)
	if len(problems) > 0 || len(e.Fits(integer)) > 0 {
		t.Errorf("guarded values still give %+v", problems)
	}
}

func TestWithElementDeclaresARecord(t *testing.T) {
	scope := testScope().WithElement("item", mustCompile(t, `state.messages[1:]`))
	const source = `item.created_at < now() && item.contnet != ""`
	_, problems := scope.Compile(source)
	wantProblems(t, source, problems, finding{codeUnknownField, "contnet", "a message has no field"})
	if e, problems := testScope().WithElement("item", nil).Compile(`item.x`); e == nil || e.Type().Kind != value.Any {
		t.Errorf("the element of a broken list gives %+v", problems)
	}
}

func TestCompileRefusesWhatIsTooLarge(t *testing.T) {
	for name, source := range map[string]string{
		"long":         `"` + strings.Repeat("a", maxSource) + `"`,
		"many parts":   strings.Repeat("1+", maxNodes) + "1",
		"deep":         strings.Repeat("(", 20000) + "1" + strings.Repeat(")", 20000),
		"shared parts": strings.Repeat("(", 80) + "true" + strings.Repeat(" ?: false)", 80),
	} {
		if _, problems := testScope().Compile(source); len(problems) != 1 || problems[0].Code != codeLimit {
			t.Errorf("%s: got %+v, want one limit", name, problems)
		}
	}
}
