package exprs

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/parser/lexer"
	"golang.org/x/text/width"

	"github.com/graphrun/graphrun/internal/lang/diag"
)

// parse returns the tree of an expression, or else the first syntax error.
func (s *source) parse() (ast.Node, Problem) {
	switch {
	case len(s.text) > maxSource:
		return nil, newProblem(s.whole(), codeLimit, "the expression is longer than %d KiB", maxSource>>10)
	case !utf8.ValidString(s.text):
		return nil, newProblem(s.whole(), codeSyntax, "the expression is not valid UTF-8")
	case strings.TrimSpace(s.text) == "":
		return nil, newProblem(s.whole(), codeSyntax, "the expression is empty")
	}
	tree, err := parseTree(s.text)
	if err == nil {
		return tree, Problem{}
	}
	cause, ok := errors.AsType[*file.Error](err)
	if !ok {
		return nil, newProblem(s.whole(), codeSyntax, "%v", err)
	}
	if strings.Contains(cause.Message, "exceeds maximum") {
		return nil, s.tooLarge()
	}
	at, message := s.explain(cause)
	problem := newProblem(at, codeSyntax, "%s", message)
	problem.Fix = s.fixAt(at)
	return nil, problem
}

// parseTree guards against the parser, which panics on some input such as "(;".
func parseTree(text string) (_ ast.Node, err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("this is not a complete expression")
		}
	}()
	tree, err := parser.Parse(text)
	if err != nil {
		return nil, err
	}
	return tree.Node, nil
}

func (s *source) tooLarge() Problem {
	return newProblem(s.whole(), codeLimit, "the expression has more than %d parts; split it over several nodes", maxNodes)
}

// explain rewords the parser's error for someone who writes YAML, not Go.
func (s *source) explain(cause *file.Error) (span, string) {
	s.lex()
	at := s.locate(cause.Location)
	if i := s.templateMark(); i >= 0 {
		return s.locate(file.Location{From: s.tokens[i].From, To: s.tokens[i+1].To}),
			"this is already an expression, so drop the ${ and its }"
	}
	switch message := cause.Message; {
	case strings.HasPrefix(message, "unrecognized character"):
		return at, explainCharacter(s.slice(at))
	case strings.HasPrefix(message, "literal not terminated"):
		return s.unlexed(), "this text has no closing quote on its line"
	case strings.Contains(message, "escape"):
		return span{min(s.unlexed().from, at.from), at.to}, `unknown escape in text; write \\ for a backslash, or quote the text in backticks`
	case strings.Contains(message, "out of range"):
		return s.numberBefore(cause.Location), "the number is too large"
	case strings.HasPrefix(message, "expected at least"):
		return at, "the function needs a second argument, as in filter(list, # > 0)"
	case message == "expected name":
		return at, `expected a field's name after "."`
	case strings.HasSuffix(message, "EOF"), message == "unexpected end of expression":
		return s.explainEnd()
	case strings.HasPrefix(message, "unexpected token"):
		return s.explainToken(cause.Location)
	default:
		return at, shorten(strings.ToLower(message[:1])+message[1:], maxMessage)
	}
}

func (s *source) templateMark() int {
	for i := 0; i+1 < len(s.tokens); i++ {
		if s.tokens[i].Is(lexer.Identifier, "$") && s.tokens[i+1].Is(lexer.Bracket, "{") {
			return i
		}
	}
	return -1
}

// unlexed returns the text after the last token.
func (s *source) unlexed() span {
	rest := s.whole()
	if n := len(s.tokens); n > 0 {
		rest.from = s.locate(s.tokens[n-1].Location).to
	}
	rest.from = rest.to - len(strings.TrimLeft(s.slice(rest), " \t\r\n"))
	return rest
}

// numberBefore finds a number that the parser refused only once it had moved on.
func (s *source) numberBefore(where file.Location) span {
	for _, token := range slices.Backward(s.tokens) {
		if token.Kind == lexer.Number && token.From <= where.From {
			return s.locate(token.Location)
		}
	}
	return s.whole()
}

// fixAt returns what the token at a syntax error stands for on another keyboard or in another language.
func (s *source) fixAt(at span) diag.Fix {
	word, before, after := s.slice(at), s.text[:at.from-s.offset], s.text[at.to-s.offset:]
	if length := expressionLength(after); word == "${" && length > 0 {
		return diag.Fix{Old: word + after[:length+len("}")], New: strings.TrimSpace(after[:length]), Certain: strings.TrimSpace(before+after[length:]) == "}"}
	}
	meant := cmp.Or(map[string]string{
		"=": "==", "AND": "and", "OR": "or", "≥": ">=", "≤": "<=", "≠": "!=",
		"startswith": "startsWith", "starts_with": "startsWith", "endswith": "endsWith", "ends_with": "endsWith",
	}[word], narrow(word))
	if meant == word || utf8.RuneCountInString(word) > 1 && meant == narrow(word) || strings.HasSuffix(before, "=") || strings.HasPrefix(after, ">") || strings.HasPrefix(after, "<") {
		return diag.Fix{}
	}
	// Other characters may change how YAML reads the value.
	return diag.Fix{Old: word, New: meant, Certain: !strings.ContainsAny(meant, `:#,?[]{}"'`)}
}

func narrow(text string) string {
	return cmp.Or(map[string]string{"。": ".", "、": ",", "【": "[", "】": "]"}[text], width.Fold.String(text))
}

func explainCharacter(character string) string {
	switch plain := narrow(character); {
	case character == "":
		return "unexpected character"
	case strings.ContainsAny(character, "“”‘’「」『』"):
		return fmt.Sprintf(`%s is a curly quote; write a straight one, " or '`, character)
	case strings.ContainsAny(character, "≥≤≠"):
		return fmt.Sprintf("%s is not an operator; write >=, <= or !=", character)
	case plain != character:
		return fmt.Sprintf("%q is a full-width character; write %q", character, plain)
	default:
		return fmt.Sprintf("unexpected character %q", character)
	}
}

func (s *source) explainEnd() (span, string) {
	var open []lexer.Token
	for _, token := range s.tokens {
		switch change := nesting(token); {
		case change > 0:
			open = append(open, token)
		case change < 0 && len(open) > 0:
			open = open[:len(open)-1]
		}
	}
	switch {
	case len(open) > 0:
		bracket := open[len(open)-1]
		return s.locate(bracket.Location), fmt.Sprintf("this %q is never closed", bracket.Value)
	case len(s.tokens) == 0:
		return s.whole(), "the expression is empty"
	}
	last := s.locate(s.tokens[len(s.tokens)-1].Location)
	message := fmt.Sprintf("the expression ends too early, after %q", shorten(s.slice(last), maxMessage))
	if s.has("?") && !s.has(":") {
		message += "; a choice is written condition ? a : b"
	}
	return last, message
}

func (s *source) has(operator string) bool {
	return slices.ContainsFunc(s.tokens, func(t lexer.Token) bool { return t.Is(lexer.Operator, operator) })
}

func (s *source) explainToken(where file.Location) (span, string) {
	at := s.locate(where)
	word := s.slice(at)
	message := fmt.Sprintf("unexpected %q", shorten(word, maxMessage))
	i := slices.IndexFunc(s.tokens, func(t lexer.Token) bool { return t.From == where.From })
	if i > 0 {
		switch before := s.tokens[i-1]; {
		case before.Is(lexer.Operator, "==", "!=") && word == "=":
			return at, message + "; compare with " + before.Value
		case before.Is(lexer.Operator, "<") && word == ">":
			return at, message + "; compare with !="
		case before.Is(lexer.Operator, "|"):
			return s.locate(before.Location), `"|" passes a value to a function; for "or" write ||`
		case word == ":" && i > 1 && s.tokens[i-2].Is(lexer.Bracket, "{"):
			return at, message + "; to build an object for each element, put it in parentheses: ({key: value})"
		case word == ">" && before.Is(lexer.Operator, "="):
			word = "=>"
		}
	}
	if word == "=" && strings.HasPrefix(s.text[at.to-s.offset:], ">") {
		word = "=>"
	}
	return at, message + tokenHint(word)
}

func tokenHint(word string) string {
	switch word {
	case "=":
		return "; compare with =="
	case "=>":
		return "; write >= to compare, or # for a list's element, as in filter(list, # > 0)"
	case "&", "AND":
		return "; write && or and"
	case "OR":
		return "; write || or or"
	case "is":
		return "; compare with == or !=, as in x != null"
	case "if":
		return "; a choice is written condition ? a : b"
	case "for":
		return "; write map(list, …) or filter(list, …)"
	case "#", ".":
		return "; # and .field stand for an element only inside filter, map, any and the like"
	case "startswith", "starts_with":
		return `; did you mean "startsWith"?`
	case "endswith", "ends_with":
		return `; did you mean "endsWith"?`
	case "contains", "matches", "startsWith", "endsWith":
		return fmt.Sprintf(`; it is an operator, as in input %s "text"`, word)
	default:
		return ""
	}
}
