package dsl

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/graphrun/graphrun/internal/connect/model"
	"github.com/graphrun/graphrun/internal/connect/tool"
	"github.com/graphrun/graphrun/internal/lang/exprs"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/nodes"
)

// evalNow evaluates a template at compile time. It returns nil, without an error,
// if the template reads a variable that is not set: checking a flow must work
// without its environment.
func (c *compiler) evalNow(t nodes.Template, n *syntax.Node) any {
	if known, ok := t.(constant); ok || t == nil {
		return known.value
	}
	c.fixVars(readsOf(t))
	env, unset := c.environment(n)
	if unset != nil || c.unreadable["vars"] {
		return nil
	}
	v, err := t.Eval(c.settingsEnv(env))
	if failure, ok := errors.AsType[evalError](err); ok {
		c.Errorf(failure.pos, "invalid-value", "%v", failure.cause)
	}
	return v
}

// settingsEnv supplies the names that are known before a run.
func (c *compiler) settingsEnv(env map[string]any) nodes.Env {
	return fixedEnv{map[string]any{"vars": c.vars, "env": env}, time.Now()}
}

// environment returns the variables that the settings under n read, as the value
// of env. The error is that of variablesUnder.
func (c *compiler) environment(n *syntax.Node) (env map[string]any, unset error) {
	variables, unset := c.variablesUnder(c.settings, "", n)
	return envOf(variables), unset
}

func envOf(variables []tool.Variable) map[string]any {
	env := map[string]any{}
	for _, v := range variables {
		if v.Value != "" {
			env[v.Name] = v.Value
		}
	}
	return env
}

// variablesUnder returns the variables that the templates under n, the value of
// key, read. The error names the first that is not set and has no default with ??.
func (c *compiler) variablesUnder(scope *exprs.Scope, key string, n *syntax.Node) (variables []tool.Variable, unset error) {
	n.VisitText(key, func(key string, text *syntax.Node) {
		if scope == nil || !strings.Contains(text.Text, "env") {
			return
		}
		for _, read := range readsUnder(scope, text) {
			if read.Root != "env" || read.Field == "" {
				continue
			}
			v := tool.Variable{Name: read.Field, Value: c.Getenv(read.Field), Key: key}
			if v.Value == "" && unset == nil && !strings.Contains(text.Text, "??") {
				unset = fmt.Errorf("%s: the environment variable %s is not set", text.Span(read.Offset, read.Length), read.Field)
			}
			variables = append(variables, v)
		}
	})
	return variables, unset
}

// readsUnder returns what the templates under n read. Those with errors count as reading nothing.
func readsUnder(scope *exprs.Scope, n *syntax.Node) (reads []exprs.Read) {
	n.VisitText("", func(_ string, text *syntax.Node) {
		if strings.Contains(text.Text, "${") {
			if e, _ := scope.Template(text.Text); e != nil {
				reads = append(reads, e.Reads()...)
			}
		}
	})
	return reads
}

// refuse reports why the value of n is not what is wanted. The cause may quote
// the value, so it is left out if the value comes from the environment.
func (c *compiler) refuse(n *syntax.Node, code, wanted string, cause error) {
	if env, _ := c.environment(n); len(env) > 0 {
		cause = fmt.Errorf("with the value of env.%s, which is not shown, this is not %s", strings.Join(sortedKeys(env), " and env."), wanted)
	}
	c.Errorf(n.Pos, code, "%v", cause)
}

// redactCause returns why t failed. If t reads the environment, the cause could
// quote a secret, and only the variables' names are given.
func redactCause(t nodes.Template, cause error) error {
	var names []string
	for _, read := range readsOf(t) {
		if read.Root == "env" {
			names = append(names, cmp.Or(read.Field, "*"))
		}
	}
	if len(names) == 0 {
		return cause
	}
	slices.Sort(names)
	return fmt.Errorf("this gives no usable value; the cause is not shown, since it could quote env.%s", strings.Join(slices.Compact(names), " or env."))
}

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
