package nodes

import (
	"context"
	"errors"
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/search/followup"
)

var rewriteOption = Option{
	Name: "rewrite", Kind: ModelName,
	Description: "From knowledge, with no `query`: an entry of `models` that turns each message after the first into a question that stands alone.",
	NoEffect:    "with `query`, from `memory`, or in a flow with no `messages` field; it rewrites the user's message, by its conversation, for a search of knowledge",
}

// searchInConversation searches for the user's message, which is query.Text.
func (n *retrieveNode) searchInConversation(ctx context.Context, task *engine.Task, query Query) (any, error) {
	if followup.IsSmallTalk(query.Text) { // with the request of any search, by which a stored run finds its answer
		return task.Do(ctx, n.request(query, queryValue(query)), func(context.Context, engine.Call) (engine.Response, error) {
			return engine.Response{Value: []value.Document{}}, nil
		})
	}
	var earlier []followup.Turn
	if field := task.Conversation(); field != "" && query.Text != "" {
		messages, _ := task.Field(field).([]value.Message)
		earlier = followup.Earlier(messages, query.Text)
	}
	if len(earlier) == 0 {
		return n.searchAlone(ctx, task, query)
	}
	if n.rewriter != nil && followup.Fits(query.Text) {
		if found, ok, err := n.searchRewritten(ctx, task, query, earlier); ok || err != nil {
			return found, err
		}
	}
	// A step that has searched for the message alone, as stored runs may have, must get the same answer again.
	body := queryValue(query)
	if !followup.MayFollow(query.Text) || task.HasAnswer(n.request(query, body)) {
		return n.searchAlone(ctx, task, query)
	}
	body["earlier"] = lists.Map(earlier, func(t followup.Turn) any {
		return map[string]any{"message": t.Message, "reply": t.Reply, "sources": listOf(t.Sources)}
	})
	return task.Do(ctx, n.request(query, body), func(ctx context.Context, _ engine.Call) (engine.Response, error) {
		documents, err := followup.Search(ctx, n.retriever, query, earlier)
		return engine.Response{Value: documents}, err
	})
}

// searchRewritten has a model make the message whole. ok is false if the model's reply is of no use.
func (n *retrieveNode) searchRewritten(ctx context.Context, task *engine.Task, query Query, earlier []followup.Turn) (found any, ok bool, err error) {
	message := query.Text
	reply, err := generate(ctx, task, mayBeSilent{n.rewriter}, Prompt{Messages: followup.RewritePrompt(message, earlier)}, nil)
	if err != nil {
		return nil, false, err
	}
	if query.Text = followup.ReadRewrite(reply.Content, message, earlier); query.Text == "" {
		return nil, false, nil
	}
	found, err = n.searchAlone(ctx, task, query)
	documents, _ := found.([]value.Document)
	return found, slices.ContainsFunc(documents, followup.Answers) || followup.IsRewriteOf(query.Text, message, earlier), err
}

// mayBeSilent takes a model's empty reply for an answer. That is then journalled, as
// a failure would not be, so that a resumed run does not ask again and go another way.
type mayBeSilent struct{ Model }

func (m mayBeSilent) Generate(ctx context.Context, prompt Prompt, onText func(string)) (modelapi.Reply, error) {
	reply, err := m.Model.Generate(ctx, prompt, onText)
	if errors.Is(err, modelapi.ErrEmptyReply) {
		reply.Message, err = value.Message{Role: value.RoleAssistant}, nil
	}
	return reply, err
}

func (m mayBeSilent) Address() string { return modelRequest(m.Model, Prompt{}).Target }
