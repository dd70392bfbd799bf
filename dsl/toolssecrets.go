package dsl

import (
	"slices"
	"sync"

	"github.com/graphrun/graphrun/internal/model"
	"github.com/graphrun/graphrun/internal/syntax"
	"github.com/graphrun/graphrun/internal/tool"
)

// secretNames are the variables that a flow, with those it runs, reads.
type secretNames struct {
	ofModels, ofTools []string
	find              func() *tool.Secrets
}

// withheld returns the variables that no program inherits.
func (s *secretNames) withheld() []string {
	own := []string{"GRAPHRUN_API_KEY", "GRAPHRUN_DB", "OTEL_EXPORTER_OTLP_HEADERS", "OTEL_EXPORTER_OTLP_TRACES_HEADERS"}
	return slices.Concat(own, model.KeyVariables(), s.ofModels)
}

// finder returns a function to call once all is compiled. It covers every
// tool's secrets and the models' too, since a command can come upon any of them.
func (s *secretNames) finder(getenv func(string) string) func() *tool.Secrets {
	if s.find == nil {
		s.find = sync.OnceValue(func() *tool.Secrets {
			var values []string
			for _, name := range slices.Concat(model.KeyVariables(), s.ofModels, s.ofTools) {
				values = append(values, getenv(name))
			}
			return tool.NewSecrets(values...)
		})
	}
	return s.find
}

// noteModelKeys notes the variables that the entries of models authenticate with.
func (c *compiler) noteModelKeys(models *syntax.Node) {
	if models == nil {
		return
	}
	for _, pair := range models.Pairs {
		for _, option := range []string{"api_key", "headers"} {
			env, _ := c.environment(pair.Value.Get(option))
			c.secrets.ofModels = append(c.secrets.ofModels, sortedKeys(env)...)
		}
	}
}
