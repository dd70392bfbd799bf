package answer

import (
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The phrases that an answer may consist of, separated by "|". Polite ones decide nothing.
// "That's ok", "fine thanks" and 不错 are left out: each is said for both.
const (
	yesPhrases = "yes|y|yeah|yea|yep|yup|aye|ok|okay|sure|true|correct|right|alright|all right|of course|certainly|" +
		"absolutely|definitely|indeed|affirmative|agree|agreed|i agree|accept|accepted|i accept|approve|approved|i approve|" +
		"confirm|confirmed|i confirm|allow|proceed|continue|go ahead|go for it|do it|please do|sounds good|looks good|lgtm|" +
		"yeah ok|yeah okay|yeah sure|no problem|that's right|that's correct|that is right|that is correct|👍|✅|" +
		"是|是的|对|對|对的|對的|好|好的|行|可以|可以的|嗯|要|要的|需要|有|有的|确认|確認|确定|確定|同意|我同意|我确认|批准|允许|允許|" +
		"通过|通過|接受|继续|繼續|愿意|我愿意|当然|當然|正确|正確|没错|沒錯|没问题|沒問題"
	noPhrases = "no|n|nope|nah|false|never|negative|wrong|incorrect|disagree|i disagree|deny|denied|reject|rejected|" +
		"decline|declined|refuse|cancel|cancel it|stop|abort|don't|dont|do not|don't do it|do not do it|no way|not now|not yet|" +
		"not really|not at all|not ok|not okay|of course not|certainly not|absolutely not|definitely not|never mind|" +
		"that's wrong|👎|❌|" +
		"不|否|不是|不是的|不对|不對|不好|不行|不可以|不要|不用|不必|不了|不需要|不同意|我不同意|不批准|不允许|不允許|不通过|不通過|" +
		"不接受|不愿意|不确认|不正确|不正確|没有|沒有|别|別|拒绝|拒絕|我拒绝|取消|停止|算了|错|錯|当然不|當然不|当然不是|当然不行|" +
		"先不|先不要|先不用|暂时不|暂时不用|暂时不要"
	politePhrases = "please|thanks|thank you|sorry|oh|谢谢|謝謝|谢谢你|多谢|请|請|抱歉|了|吧|啊|呀|啦|哦|哒|嘞|滴"
	leadPhrases   = "yes|yep|ok|okay|sure|no|nope|嗯|好的|是的|对的|当然|當然"
)

const maxYesNo = 200 // bytes; a longer answer says more than yes or no

type meaning uint8

const (
	yes meaning = 1 << iota
	no
	polite meaning = 0
)

// Approval reads a yes, or a no with any reason after a colon. A yes may have no
// reason, since that could be a condition.
func Approval(text string) (approved bool, reason string, err error) {
	if at := strings.IndexAny(text, ":："); at >= 0 {
		if said, _ := yesOrNo(text[:at]); said == false {
			_, colon := utf8.DecodeRuneInString(text[at:])
			return false, strings.TrimSpace(text[at+colon:]), nil
		}
	}
	said, err := yesOrNo(text)
	return said == true, "", err
}

// yesOrNo accepts an answer only if every word of it is known and all agree,
// since it may approve a tool call: "yes, but not today" and 好不好 are errors.
func yesOrNo(text string) (any, error) {
	unclear := errors.New("expected yes or no (是 or 否)")
	if len(text) > maxYesNo {
		return nil, unclear
	}
	var said meaning
	clauses := strings.FieldsFunc(strings.ReplaceAll(fold(text), "’", "'"), func(r rune) bool {
		return strings.ContainsRune(".,;!~。、\uFE0F🏻🏼🏽🏾🏿", r) // the last ones only style an emoji
	})
	for _, clause := range clauses {
		said |= meaningOf(strings.TrimSpace(clause), len(clauses) == 1)
	}
	if said != yes && said != no {
		return nil, unclear
	}
	return said == yes, nil
}

// meaningOf reads the words between two punctuation marks. Two different
// phrases there may mean something else together, as "don't stop", 不要取消
// and 要是 do, so only a plain first word such as "yes" may lead another.
func meaningOf(clause string, isAlone bool) meaning {
	if isAlone && clause == "1" {
		return yes
	} else if isAlone && clause == "0" {
		return no
	}
	said, previous := polite, ""
	for clause != "" {
		phrase, means := longestPhrase(clause)
		if phrase == "" {
			return yes | no
		}
		if means != polite {
			if previous != "" && previous != phrase && !slices.Contains(strings.Split(leadPhrases, "|"), previous) {
				return yes | no
			}
			said, previous = said|means, phrase
		}
		clause = strings.TrimSpace(clause[len(phrase):])
	}
	return said
}

func longestPhrase(text string) (longest string, means meaning) {
	for candidate, phrases := range map[meaning]string{yes: yesPhrases, no: noPhrases, polite: politePhrases} {
		for phrase := range strings.SplitSeq(phrases, "|") {
			if rest, ok := strings.CutPrefix(text, phrase); ok && len(phrase) > len(longest) && endsWord(phrase, rest) {
				longest, means = phrase, candidate
			}
		}
	}
	return longest, means
}

// endsWord keeps "no" from matching "note". Chinese has no spaces to go by.
func endsWord(phrase, rest string) bool {
	next, _ := utf8.DecodeRuneInString(rest)
	return phrase[0] >= utf8.RuneSelf || !unicode.Is(unicode.Latin, next)
}
