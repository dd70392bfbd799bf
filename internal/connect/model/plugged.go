package model

import (
	"context"
	"fmt"

	"github.com/tmc/langchaingo/llms"

	"github.com/graphrun/graphrun/internal/connect/modelapi"
)

// FromLangChain makes a Model of any llms.Model. Retries and timeouts are left
// to that model, and a schema is written into the prompt.
func FromLangChain(name string, llm llms.Model) modelapi.Model {
	return plugged{adapter{name: name, llm: llm, schemaMode: inPrompt, describeSchema: true}}
}

type plugged struct{ adapter }

func (p plugged) Name() string { return p.name }

func (p plugged) Generate(ctx context.Context, prompt modelapi.Prompt, onText func(string)) (reply modelapi.Reply, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = &failure{problem: "its client panicked", quote: fmt.Sprint(r)}
		} else if ctx.Err() != nil { // some clients then return the text so far, and no error
			err = interrupted(ctx)
		}
		if err != nil {
			f := suggestTrim(asFailure(err))
			f.model, f.quote = p.name, excerpt(f.quote)
			reply, err = modelapi.Reply{}, f
		}
	}()
	return p.generate(ctx, prompt, &reasoningFilter{onText: onText})
}
