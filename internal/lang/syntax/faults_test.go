package syntax

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

// In each source, § marks the place of the one finding.
var faults = []struct{ source, code, words string }{
	{"a:\n  when: §! done\n", codeTag, `'! done'`},
	{"a:\n  when: §!done\n  b: 1\n", codeTag, `'!done'`},
	{"when: §!state.a && state.b\n", codeTag, `'!state.a && state.b'`},
	{"when: §!(a || b)\n", codeTag, "not"},
	{"when: §!state.完成\n", codeTag, "not"},
	{"when: §!!done\n", codeTag, "not"},
	{"when: §! \"x\"\n", codeTag, "not"},
	{"when: §!\n", codeTag, "not"},
	{"when: &a §! done\n", codeTag, "not"},
	{"when:\n  §! done\n", codeTag, "not"},
	{"assert:\n  - §! done\n", codeTag, "not"},
	{"目的: {何时: §! done}\n", codeTag, "not"},
	{"e: {when: §!done}\n", codeTag, "not"},
	{"a: §!include b.yaml\n", codeTag, "{file: b.yaml}"},
	{"a: {b: §!include b.md}\n", codeTag, "use: [b.md]"},
	{"a: §!done b\n", codeTag, "tag"},
	{"when: any(docs, §#.score > 0.5)\n", codeComment, `'any(docs, #.score > 0.5)'`},
	{"when: all(文档, §# > 1)\n", codeComment, "quotes"},
	{"when: all(docs, { §#.ok })\n", codeComment, "quotes"},
	{"text: Best ${map(docs, §#.title)} here\n", codeComment, "quotes"},
	{"when: input == \"a §#b\"\n", codeComment, "quotes"},
	{"text: Order §#${state.id}\n", codeComment, "quotes"},
	{"when: a &&\n  any(docs, §#.ok)\n", codeComment, "quotes"},
	{"when: any(docs, §#.ok) &&\n  b\n", codeComment, "quotes"},
	{"assert: [any(docs, §#.ok)]\nb: 1\n", codeComment, "quotes"},
	{"text: Your order §#123 left\n", codeComment, "'Your order #123 left'"},
	{"colour: §#ff0000\n", codeComment, "'#ff0000'"},
	{"a: 1\ntext: §${a ? b : c}\n", codeQuotes, `'${a ? b : c}'`},
	{"text: §${a ? 'b' : 'c'} # why\n", codeQuotes, `"${a ? 'b' : 'c'}"`},
	{"l:\n  - §${a ? b : c}\n", codeQuotes, `'${a ? b : c}'`},
	{"l:\n  - §a ? \"b\" : \"c\" + d\n", codeQuotes, "quotes"},
	{"l:\n  - §reply contains \"a: b\"\n", codeQuotes, "quotes"},
	{"text: §Note: this\n", codeQuotes, `'Note: this'`},
	{"text: §Choose one:\n", codeQuotes, `'Choose one:'`},
	{"u: {k: §${x}}\n", codeQuotes, "${…}"},
	{"u: [§${x}]\n", codeQuotes, "${…}"},
	{"u: [\n  \"${a}\",\n  §${x},\n]\n", codeQuotes, "${…}"},
	{"u: {q: How are you §?}\n", codeQuotes, `"?"`},
	{"when: §\"x\" in tags\n", codeQuotes, `'"x" in tags'`},
	{"l:\n  - §'x' in tags\n", codeQuotes, `"'x' in tags"`},
	{"text: §'it's fine'\n", codeQuotes, "quotes"},
	{"when: §[1, 2] == a\n", codeQuotes, `'[1, 2] == a'`},
	{"text: §{name}, hello\n", codeQuotes, "quotes"},
	{"text: {§name}\n", codeQuotes, "${name}"},
	{"text: {{§name}}\n", codeQuotes, "${name}"},
	{"n: {text: Hello, §world}\n", codeQuotes, "comma"},
	{"n: {when: §f(a, b), to: c}\n", codeQuotes, "comma"},
	{"l: [§max(a, b) > 1]\n", codeQuotes, "comma"},
	{"text: §*bold* text\n", codeQuotes, `'*bold* text'`},
	{"files: §**/*.md\n", codeQuotes, "quotes"},
	{"text: §@ann\n", codeQuotes, `'@ann'`},
	{"text: §`code`\n", codeQuotes, "quotes"},
	{"text: §> 5\n", codeQuotes, "quotes"},
	{"text: §- a\n", codeQuotes, "quotes"},
	{"a: 1\n§---\nb: 2\n", codeDocument, "second"},
	{"---\na: 1\n...\n§---\n# c\nb: 2\n", codeDocument, "second"},
	{"a: 1\nb: 2\n§a: 3\n", codeDuplicate, "line 1"},
	{"{\"a\": 1, §\"a\": 2}", codeDuplicate, `"a"`},
	{"a:\n§\tb: 1\n", codeIndent, "tab"},
	{"a:\n  b: 1\n§\tc: 1\n", codeIndent, "tab"},
	{"a:\n  b: 1\n  §\tc: 1\n", codeIndent, "tab"},
	{"a: |\n§\ttext\n", codeIndent, "tab"},
	{"a:\n  -§\tb\n", codeIndent, "tab"},
	{"a:\n§\u3000b: 1\n", codeIndent, "full-width space"},
	{"a:\n§\u00a0\u00a0b: 1\n", codeIndent, "no-break space"},
	{"a:\n §\u00a0b: 1\n", codeIndent, "no-break space"},
	{"a: 1\nb:§\u00a0c\n", codeIndent, "no-break space"},
	{"a:\n  -§\u3000b\n", codeIndent, "full-width space"},
	{"a:\n    b: 1\n  §c: 2\n", codeIndent, "line up"},
	{"a:\n  b:\n     §c: 1\n    d: 2\n    e: 3\n", codeIndent, "make it 4"},
	{"a:\n  b:\n  §c: 1\n    d: 2\n", codeIndent, "make it 4"},
	{"a:\n §b:\n    c: 1\n  d:\n    e: 2\n", codeIndent, "make it 2"},
	{"a:\n  §-from: b\n    to: c\n", codeSyntax, "space"},
	{"z: 0\na:\n  b: 1\n    §c: 2\nd: 3\n", codeIndent, "siblings"},
	{"a:\n  - b: 1\n  §c: 2\n", codeIndent, "line up"},
	{"a:\n  b: 1\n  §- c\n", codeIndent, "list"},
	{"a:\n  b: |\n  §some text\n", codeIndent, "text above"},
	{"a:\n  b: |\n      one\n    §two\n", codeIndent, "indent"},
	{"text: §“hello”\n", codePunctuation, "curly"},
	{"text: §‘你好’\n", codePunctuation, "curly"},
	{"text: §“a: b”\n", codePunctuation, "curly"},
	{"l: [§“a”, b]\n", codePunctuation, "curly"},
	{"text: \"hello§”\nb: \"x\"\n", codePunctuation, "curly"},
	{"version§：1\nname: a\n", codePunctuation, "full-width colon"},
	{"a:\n  type§：llm\n", codePunctuation, "full-width colon"},
	{"a:\n  type§： llm\n  b: 1\n", codePunctuation, "full-width colon"},
	{"a: 1\nnodes§：\n  b: 1\n", codePunctuation, "full-width colon"},
	{"state:\n  目的地§：string\n", codePunctuation, "full-width colon"},
	{"vars:\n  a: 1\n  城市§：北京\n", codePunctuation, "full-width colon"},
	{"nodes:\n  回答§：\n    type: llm\n", codePunctuation, "full-width colon"},
	{"e:\n  - from§：START\n    to: a\n", codePunctuation, "full-width colon"},
	{"a:\n  update§：{b: 1}\n", codePunctuation, "full-width colon"},
	{"a: {type§：llm}\n", codePunctuation, "full-width colon"},
	{"enum: [低§，中，高]\n", codePunctuation, "comma"},
	{"l: [\"a\"§，\"b\"]\n", codePunctuation, "comma"},
	{"{\"a\"§：1}", codePunctuation, "ASCII"},
	{"§```yaml\na: 1\n```\n", codeSyntax, "fence"},
	{"a: 1\n§// why\nb: 2\n", codeSyntax, `"#"`},
	{"a: 1\nb§:2\n", codeSyntax, "space"},
	{"a:\n  b§:2\n  c: 3\n", codeSyntax, "space"},
	{"a: {b§:2}\n", codeSyntax, "space"},
	{"nodes:\n  §answer\n    type: llm\n", codeSyntax, "colon"},
	{"a:\n  b: 1\n  §type llm\n  c: 1\n", codeSyntax, "colon"},
	{"a: §\"open\nb: \"x\"\n", codeSyntax, "never closed"},
	{"a: §[b, c\nd: 1\n", codeSyntax, "never closed"},
	{"match: \"我§\\d+\"\n", codeSyntax, "single quotes"},
	{"path: \"C:§\\Users\"\n", codeSyntax, "single quotes"},
	{"a: &base 1\nb: §*bsae\n", codeSyntax, `"base"`},
	{"a: 1\nb: [c, §*d]\n", codeSyntax, "anchor"},
	{"a: &a [§*a]\n", codeSyntax, "inside"},
	{"a:\n  §<<: 1\n", codeSyntax, "mapping"},
	{"{\n  \"a\": 1\n  §\"b\": 2\n}\n", codeSyntax, "JSON"},
	{"a: §9223372036854775808\n", codeLimit, "64 bits"},
	{"a: §1e999\n", codeLimit, "64 bits"},
	{"a: 1\nb: §\xc4\xe3\xba\xc3\n", codeEncoding, "not UTF-8 (byte 0xC4)"},
	{"a: b§\x1b\n", codeEncoding, "U+001B"},
}

// unmark returns source without its §, and the line and column at which that stood.
func unmark(source string) (text, place string) {
	before, after, _ := strings.Cut(source, "§")
	column := utf8.RuneCountInString(before[strings.LastIndex(before, "\n")+1:]) + 1
	return before + after, fmt.Sprintf("f.yaml:%d:%d", strings.Count(before, "\n")+1, column)
}

func TestAFaultIsReportedOnceInItsPlaceWithItsFix(t *testing.T) {
	for _, c := range faults {
		text, place := unmark(c.source)
		for _, text := range []string{text, strings.ReplaceAll(text, "\n", "\r\n"), strings.TrimSuffix(text, "\n")} {
			_, found := Parse("f.yaml", []byte(text))
			if len(found) != 1 || found[0].Pos.String() != place || found[0].Code != c.code || !strings.Contains(found[0].Message, c.words) {
				t.Errorf("%q: want %s at %s with %q, got\n%v", text, c.code, place, c.words, found)
				break
			}
		}
	}
}

func TestParsingGoesOnAfterABrokenValue(t *testing.T) {
	file, found := Parse("f.yaml", []byte(`nodes:
  a:
    when: "x" in tags
    text: ${a ? b : c}
      and more
    type：llm
  b:
    when: ! done
    update: {k: ${x}}
    text: |
      fine: "here
    text: again
  c: *missing
last: 目的地
`))
	var got []string
	for _, d := range found {
		got = append(got, fmt.Sprint(d.Line, " ", d.Code))
	}
	want := "3 needs-quotes, 4 needs-quotes, 6 punctuation, 8 yaml-tag, 9 needs-quotes, 12 duplicate-key, 13 yaml-syntax"
	if strings.Join(got, ", ") != want {
		t.Errorf("got\n%v\nwant %s", found, want)
	}
	for _, pair := range file.Root.Get("nodes").Get("a").Pairs {
		if pair.Value.Kind != Invalid {
			t.Errorf("%s is %s, want it invalid", pair.Key.Text, pair.Value.Kind)
		}
	}
	if last := file.Root.Get("last"); last.Text != "目的地" || last.Pos.String() != "f.yaml:14:7" {
		t.Errorf("the last value is %q at %s", last.Text, last.Pos)
	}
}
