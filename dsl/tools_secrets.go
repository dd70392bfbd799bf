package dsl

import (
	"sync"

	"github.com/graphrun/graphrun/internal/connect/model"
	"github.com/graphrun/graphrun/internal/connect/tool"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
)

// secretsOf returns a function that gives the secrets to remove from a tool's output.
// Call it only after compiling. It covers those of all tools and models, since a
// command could print any of them.
func (c *compiler) secretsOf(e *toolEntry) func() *tool.Secrets {
	return sync.OnceValue(func() *tool.Secrets {
		usual := lists.Map(model.KeyVariables(), func(name string) tool.Variable { return tool.Variable{Name: name, Value: c.Getenv(name)} })
		return tool.NewSecrets(append(usual, c.secrets...), e.variables)
	})
}

// noteModelKeys adds the variables that models authenticate with to the secrets.
func (c *compiler) noteModelKeys(models *syntax.Node) {
	if models == nil {
		return
	}
	for _, pair := range models.Pairs {
		for _, option := range []string{"api_key", "headers"} {
			variables, _ := c.variablesUnder(c.settings, option, pair.Value.Get(option))
			c.secrets = append(c.secrets, variables...)
		}
	}
}
