package openai

import (
	"cmp"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/app/server/web"
	"github.com/graphrun/graphrun/internal/service"
	"github.com/graphrun/graphrun/internal/service/queue"
)

func streamCompletion(r *web.Request, run *queue.Run, withUsage bool) {
	stream := web.OpenStream(r.Writer)
	chunk := func(choices ...object) object { return completionOf(run.Record, "chat.completion.chunk", choices...) }
	send := func(delta object, finish any) {
		stream.Send("", "", chunk(object{"index": 0, "delta": delta, "finish_reason": finish}))
	}
	send(object{"role": value.RoleAssistant, "content": ""}, nil)
	spoken := false
	var cutShort error // the protocol cannot take text back, so nothing may follow half a message
	replies := service.ReplyMerger{
		Write: func(text string, first bool) {
			if first && spoken {
				text = "\n\n" + text
			}
			if spoken = true; cutShort == nil {
				send(object{"content": text}, nil)
			}
		},
		End: func(err error) {
			if cutShort = cmp.Or(cutShort, err); err != nil && run.Request.Temporary { // nobody would get what it goes on to do
				_ = r.Runs.Cancel(r.Context(), run.Thread, run.ID) // it may just have ended
			}
		},
	}
	outcome, err := stream.Follow(r.Context(), run, func(_ int, e engine.Event) { replies.Observe(e) })
	if err != nil {
		return
	}
	failure := failureOf(outcome)
	if cutShort != nil && outcome.Failure == nil {
		failure = &queue.Failure{Message: "the answer broke off after part of it was sent: " + cutShort.Error()}
	}
	if failure != nil {
		stream.Send("", "", openAIError("server_error", failure.Message))
		return
	}
	if whole := replyOf(outcome.Result); !spoken && whole != "" {
		replies.Write(whole, true)
	}
	send(object{}, finishReason(outcome.Result))
	if withUsage {
		last := chunk()
		last["usage"] = usageOf(outcome.Result.Usage)
		stream.Send("", "", last)
	}
	stream.Write("data: [DONE]\n\n")
}
