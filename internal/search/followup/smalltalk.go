package followup

import (
	"context"
	"regexp"
	"strings"
	"sync"

	"github.com/graphrun/graphrun/internal/text/clause"
)

// maxAside is the most own words that a remark beside a question may have, to be passed over.
const maxAside = 2

// pleasantry matches a greeting, an acknowledgement or a hesitation at the start of a text. Unlike
// the words of the vocabulary, many of these mean something within a sentence: 收到, "I see".
var pleasantry = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^[\s\pP\pS]*((` +
		`o+k+(ay)?|kk|hm+|u+[hm]+|erm|[ao]h+|wow|lol|ha(ha)+|well|so|yes|yeah|yep|yup|sure|al+ ?right|sorry|please|pl[sz]|` +
		`hi|hello|hey|(good)?bye|good (morning|afternoon|evening|night)|cheers|(many )?thanks?( you)?( (so|very) much| a lot)?|thx|ty|` +
		`((sounds|looks|that['’]?s|that is|all|very) )?(good|great|perfect|cool|nice|awesome|excellent)( to know)?|(sounds|that['’]?s) (fine|right)|` +
		`got it|gotcha|i see|understood|noted|(that )?makes sense|that helps|no problem|no thanks|never ?mind|will do` +
		`)\b|((` +
		`[你您]好|[很太挺]?好|行|可以|收到|嗯|哦|噢|啊|呃|哈|[对對是]的|我?(知道|明白|懂)|了解|[没沒](问题|問題|事)|不[错錯]|算了|` +
		`(非常|多)?感?[谢謝]+[你您]?|辛苦|再[见見]|拜拜` +
		`)[的了吧啊呀啦哒滴嘞呐]*)+([\s\pP\pS]|$))[\s\pP\pS]*`)
})

// trimPleasantries returns text from its first word that says something.
func trimPleasantries(text string) string {
	for {
		opening := pleasantry().FindString(text)
		if opening == "" {
			return text
		}
		text = text[len(opening):]
	}
}

// IsSmallTalk reports a message such as "ok, thanks" or 收到, which asks for nothing, whatever came before it.
func IsSmallTalk(text string) bool {
	return text != "" && Fits(text) && trimPleasantries(text) == ""
}

// cutAsides parts a text into a question that has only a pronoun for its subject, and the
// few words around it: "Brilliant. How long does that take mate?". ok is false if it is not of that form.
func cutAsides(text string) (question message, asides string, ok bool) {
	for _, c := range clause.Split(text) {
		at := pronounQuestion().FindStringSubmatchIndex(c)
		if ok || at == nil {
			asides += c + "\n"
			continue
		}
		question, ok = read(c[at[2]:at[3]]+"?"), true
		asides += c[:at[2]] + "\n" + c[at[3]:] + "\n"
	}
	own, _ := splitWords(asides)
	ok = ok && question.isBare() && question.classes&pronoun != 0
	return question, asides, ok && own.weight() <= maxAside && !clause.Asks(asides) && !referent().MatchString(asides)
}

// pronounQuestion matches a clause from the word that opens its question, to its end or to a word that completes it.
var pronounQuestion = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(\bhow (?:much|long) is it\b|\b(?:how|what|when|where|why|(?:is|are|does|do|will) (?:it|that|this|they))\b` +
		`(?:.*\b(?:it|that|this|they)\b)?(?:.*\b(?:take|cost|free)\b|.*)|^[那这這它].*(?:多久|多少|[吗嗎呢]).*)`)
})

// referent matches a word that brings in something for a pronoun to point to, or that narrows the question: "I bought a yacht", "to Mars".
var referent = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(an?|the|my|our|your|want|need|like|about|to|for|from|in|on|at|by|with|if|and)\b|[想要买買的]`)
})

// read returns a message without the words around its question, if the documents have nothing on them.
func (s *searcher) read(ctx context.Context, text string) (message, error) {
	m := read(text)
	if m.long || len(m.own) == 0 {
		return m, nil
	}
	question, asides, ok := cutAsides(trimPleasantries(text))
	if !ok {
		return m, nil
	}
	hits, err := s.search(ctx, strings.TrimSpace(asides))
	if err != nil || s.answers(hits) {
		return m, err
	}
	return question, nil
}
