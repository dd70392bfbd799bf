package nodes

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/text/answer"
)

func askSpec() Spec {
	return Spec{
		Type:    "ask",
		Summary: "Waits for a person to answer a question.",
		Description: "The run stops, with no process left behind, until the thread's next message or `resume --answer`. " +
			"The answer is read as the type of `into`: yes, 是, `8,000`, 两万, `3 May 2027`, a value of an enum, or JSON. A `file` or `list<file>` takes what is attached to it. " +
			"Once one is accepted, the questions and answers are added to the conversation, if the state has one.",
		Options: []Option{
			{Name: "question", Kind: Text, Required: true, Description: "What to ask."},
			{Name: "into", Kind: WriteField, Description: "The field that receives the answer. Without it, the answer is only the run's `input`."},
			{Name: "check", Kind: Condition, Description: "What must hold of `answer` for it to be accepted."},
			{Name: "again", Kind: Text, Description: "What to ask after an answer that does not fit. By default, the question."},
			{
				Name: "by", Kind: Constant, Type: value.Type{Kind: value.String, Enum: []any{engine.ByUser, engine.ByOperator}},
				Description: "With `operator`, a server's end user can neither see nor answer the question.",
			},
		},
		NoForEach:  true,
		Asks:       true,
		Category:   engine.CategoryQuestion,
		InRequests: []string{"question", "again"},
		Example: `version: 1
state:
  messages: messages
  guests: int
nodes:
  how_many:
    type: ask
    question: For how many people?
    into: guests
    check: answer in 1..12
    again: We seat 1 to 12. For how many?
edges:
  - from: START
    to: how_many
`,
		Build: buildAsk,
	}
}

type askNode struct {
	question, again, check Template
	into, conversation     Field
	answerType             value.Type
	by                     string
}

func buildAsk(b Builder) engine.Action {
	n := &askNode{question: b.Template("question"), again: b.Template("again"), into: b.Field("into"), conversation: b.Conversation()}
	n.by, _ = b.Constant("by").(string)
	if n.again == nil {
		n.again = n.question
	}
	switch {
	case !b.Has("into"):
		n.answerType = stringType
	case n.into.Type.Kind == value.Messages:
		n.answerType, n.conversation, n.into = stringType, n.into, Field{}
	default:
		n.answerType = n.into.Type
		n.answerType.Nullable = false
	}
	n.check = b.With("answer", n.answerType).Template("check")
	return n.run
}

func (n *askNode) run(_ context.Context, task *engine.Task) error {
	var exchange []value.Message
	for e, question := (evaluator{env: task}), n.question; ; question = n.again {
		text := eval[string](&e, question)
		if e.err != nil {
			return e.err
		}
		reply, err := task.AskOf(n.by, strings.TrimSpace(text))
		if errors.Is(err, engine.ErrWaiting) && n.answerType.IsFiles() {
			task.Notify("the answer must have a file attached")
		}
		if err != nil {
			return err
		}
		exchange = append(exchange,
			value.Message{Role: value.RoleAssistant, Content: reply.Question, CreatedAt: reply.AskedAt.UTC()},
			value.Message{Role: value.RoleUser, Content: reply.Text, Files: reply.Files, CreatedAt: reply.At.UTC()})

		e.env = atTime{Bind(task, "input", reply.Text), reply.At} // the answer may come months later
		if v, refusal := n.read(e.env, reply); refusal != nil {
			task.Refuse(reply, refusal.Error())
		} else {
			if len(reply.Files) > 0 && !n.answerType.IsFiles() && n.conversation.Name == "" {
				task.Notify("the answer's files were not used: the question takes none, and the flow keeps no conversation")
			}
			if err := n.into.Write(task, n.into.onlyGiven(v, strings.TrimSpace(reply.Text))); err != nil {
				return err
			}
			return n.conversation.Write(task, exchange)
		}
	}
}

// read parses an answer and applies the check. If the check cannot be evaluated, as
// for a date that does not exist, the answer is refused. Failing the run instead would
// replay the same answer for ever.
func (n *askNode) read(env Env, reply engine.Answer) (any, error) {
	v, err := n.parse(reply)
	if err != nil || n.check == nil {
		return v, err
	}
	if passed, err := n.check.Eval(Bind(env, "answer", v)); err != nil || passed != true {
		return nil, errors.New("it does not pass the question's check")
	}
	return v, nil
}

func (n *askNode) parse(reply engine.Answer) (any, error) {
	switch files := value.FileList(reply.Files); {
	case !n.answerType.IsFiles():
		return answer.Parse(n.answerType, reply.Text)
	case len(files) == 0 || n.answerType.File && len(files) > 1:
		return nil, fmt.Errorf("the answer has %d files", len(files))
	case n.answerType.File:
		return files[0], nil
	default:
		return files, nil
	}
}
