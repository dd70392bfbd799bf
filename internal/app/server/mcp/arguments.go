package mcp

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/app/server/messages"
	"github.com/graphrun/graphrun/internal/app/server/web"
	"github.com/graphrun/graphrun/internal/service"
	"github.com/graphrun/graphrun/internal/service/queue"
	"github.com/graphrun/graphrun/internal/text/spell"
)

// arguments are those of a call, with their files taken out.
type arguments struct {
	thread string
	fields queue.Object
	queue.Request
}

func (c *call) readArguments() (*arguments, error) {
	var given queue.Object
	if raw := c.message.Params.Arguments; len(raw) > 0 {
		if c.request == nil { // else its whole body was counted
			if err := (web.BodyLimits{}).CheckCount(raw); err != nil {
				return nil, err
			}
		}
		if err := json.Unmarshal(raw, &given); err != nil {
			return nil, web.Invalidf("the arguments: %w", err)
		}
	}
	args, graph := &arguments{fields: queue.Object{}, Request: queue.Request{FromModel: true}}, c.flow.Graph
	fields := map[string]engine.Field{}
	for _, f := range c.inputs(graph) {
		fields[argumentOf(graph, f.Name)] = f
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		var err error
		switch f, isField := fields[name]; {
		case isField && given[name] == nil && !f.Required && !f.Type.Nullable: // some models write null for what they leave out
		case isField:
			args.fields[f.Name], err = messages.ReadFiles(f.Type, given[name], &args.Uploads)
		case name == messageArg:
			args.Message, err = textOf(given[name])
		case name == threadArg:
			args.thread, err = textOf(given[name])
		default:
			known := append([]string{messageArg, threadArg}, slices.Sorted(maps.Keys(fields))...)
			err = errors.New("there is no such argument" + spell.HintOrList(name, known, "the arguments are"))
		}
		if err != nil {
			return nil, web.Invalidf("%s: %w", name, err)
		}
	}
	_, text := service.SplitAnswer(args.Message)
	_, files, err := messages.ReadAnswer(text, &args.Uploads)
	if err != nil {
		return nil, web.Invalidf("%s: %w", messageArg, err)
	}
	if args.Attach = files; len(files) > 0 {
		args.Message = strings.TrimSuffix(args.Message, text)
	}
	if c.request != nil {
		err = c.request.CheckSize(args.Message, args.fields)
	}
	return args, err
}

// textOf takes null for absent, as some models write it.
func textOf(given any) (string, error) {
	text, isText := given.(string)
	if !isText && given != nil {
		return "", fmt.Errorf("expected text, got %.60s", value.JSON(given))
	}
	return text, nil
}
