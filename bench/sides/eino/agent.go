package main

import (
	"context"

	"github.com/cloudwego/eino-ext/components/model/openai"
	"github.com/cloudwego/eino/adk"
	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/components/tool/utils"
	"github.com/cloudwego/eino/compose"

	"github.com/graphrun/graphrun/bench/job"
)

func runAgent(j *job.Job) (string, error) {
	ctx := context.Background()
	runner, err := newAgent(ctx, j.Model)
	if err == nil {
		_, err = ask(ctx, runner, "hello", nil) // to warm up
	}
	var lines []string
	j.StartTimer()
	for i := 0; i < len(j.Messages) && err == nil; i++ {
		lines, err = ask(ctx, runner, j.Messages[i], lines)
	}
	j.StopTimer()
	return job.Digest(lines), err
}

type arguments struct {
	N int `json:"n"`
}

func newAgent(ctx context.Context, url string) (*adk.Runner, error) {
	model, err := openai.NewChatModel(ctx, &openai.ChatModelConfig{Model: "mock", BaseURL: url})
	if err != nil {
		return nil, err
	}
	next, err := utils.InferTool("next", "The number after n.", func(_ context.Context, args arguments) (int, error) { return args.N + 1, nil })
	if err != nil {
		return nil, err
	}
	tools := adk.ToolsConfig{ToolsNodeConfig: compose.ToolsNodeConfig{Tools: []tool.BaseTool{next}}}
	agent, err := adk.NewChatModelAgent(ctx, &adk.ChatModelAgentConfig{Name: "helper", Description: "An agent with one tool.", Model: model, ToolsConfig: tools})
	if err != nil {
		return nil, err
	}
	return adk.NewRunner(ctx, adk.RunnerConfig{Agent: agent}), nil
}

// ask takes a turn, and adds the text of its messages to lines.
func ask(ctx context.Context, runner *adk.Runner, message string, lines []string) ([]string, error) {
	lines = append(lines, message)
	for events := runner.Query(ctx, message); ; {
		event, more := events.Next()
		if !more {
			return lines, nil
		}
		if event.Err != nil {
			return nil, event.Err
		}
		lines = append(lines, event.Output.MessageOutput.Message.Content)
	}
}
