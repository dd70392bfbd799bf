package dsl

import (
	"slices"
	"sync"

	"github.com/graphrun/graphrun/internal/connect/model"
	"github.com/graphrun/graphrun/internal/connect/tool"
	"github.com/graphrun/graphrun/internal/lang/syntax"
)

// readVariables are those of the environment that a flow, with those it runs,
// gives to its models and tools.
type readVariables struct{ all []tool.Variable }

// secretsOf returns a function to call once all is compiled. It covers every
// tool's secrets and the models' too, since a command can come upon any of them.
func (c *compiler) secretsOf(e *toolEntry) func() *tool.Secrets {
	return sync.OnceValue(func() *tool.Secrets {
		var usual []tool.Variable
		for _, name := range model.KeyVariables() {
			usual = append(usual, tool.Variable{Name: name, Value: c.Getenv(name)})
		}
		return tool.NewSecrets(append(usual, c.secrets.all...), e.variables)
	})
}

// noteVariables notes and returns the variables that are read under n, the value of key.
func (c *compiler) noteVariables(key string, n *syntax.Node) (variables []tool.Variable) {
	if n == nil {
		return nil
	}
	for _, read := range c.envReads(n) {
		variables = append(variables, tool.Variable{Name: read.Field, Value: c.Getenv(read.Field), Key: key})
	}
	c.secrets.all = append(c.secrets.all, variables...)
	for _, item := range n.Items {
		variables = append(variables, c.noteVariables(key, item)...)
	}
	for _, pair := range n.Pairs {
		variables = slices.Concat(variables, c.noteVariables(key, pair.Key), c.noteVariables(pair.Key.Text, pair.Value))
	}
	return variables
}

// noteModelKeys notes the variables that the entries of models authenticate with.
func (c *compiler) noteModelKeys(models *syntax.Node) {
	if models == nil {
		return
	}
	for _, pair := range models.Pairs {
		for _, option := range []string{"api_key", "headers"} {
			c.noteVariables(option, pair.Value.Get(option))
		}
	}
}
