package dsl

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/graphrun/graphrun/internal/lang/exprs"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/nodes"
)

// evalNow evaluates a template that needs no run. It returns nil for one that
// reads a variable which is not set, since checking a flow needs no environment.
func (c *compiler) evalNow(t nodes.Template, n *syntax.Node) any {
	if known, ok := t.(constant); ok || t == nil {
		return known.value
	}
	c.fixVars(readsOf(t))
	env, unset := c.environment(n)
	if unset != nil {
		return nil
	}
	v, err := t.Eval(fixedEnv{map[string]any{"vars": c.vars, "env": env}, time.Now()})
	if failure, ok := errors.AsType[evalError](err); ok {
		c.Errorf(failure.pos, "invalid-value", "%v", failure.cause)
	}
	return v
}

// environment returns the variables that the templates under n read. The error
// names one that is not set, unless its template gives a default with ??.
func (c *compiler) environment(n *syntax.Node) (env map[string]any, unset error) {
	env = map[string]any{}
	var visit func(n *syntax.Node)
	visit = func(n *syntax.Node) {
		for _, item := range n.Items {
			visit(item)
		}
		for _, pair := range n.Pairs {
			visit(pair.Key)
			visit(pair.Value)
		}
		for _, read := range c.envReads(n) {
			if v := c.Getenv(read.Field); v != "" {
				env[read.Field] = v
			} else if unset == nil && !strings.Contains(n.Text, "??") {
				unset = fmt.Errorf("%s: the environment variable %s is not set", n.Span(read.Offset, read.Length), read.Field)
			}
		}
	}
	if n != nil {
		visit(n)
	}
	return env, unset
}

func (c *compiler) envReads(n *syntax.Node) []exprs.Read {
	if n.Kind != syntax.String || !strings.Contains(n.Text, "env") || c.settings == nil {
		return nil
	}
	e, _ := c.settings.Template(n.Text)
	if e == nil {
		return nil
	}
	var reads []exprs.Read
	for _, read := range e.Reads() {
		if read.Root == "env" && read.Field != "" {
			reads = append(reads, read)
		}
	}
	return reads
}

// refuse reports why the value of n is not what is wanted. The cause may quote
// the value, so it is withheld if that comes from the environment.
func (c *compiler) refuse(n *syntax.Node, code, wanted string, cause error) {
	if env, _ := c.environment(n); len(env) > 0 {
		cause = fmt.Errorf("with the value of env.%s, which is not shown, this is not %s", strings.Join(sortedKeys(env), " and env."), wanted)
	}
	c.Errorf(n.Pos, code, "%v", cause)
}

// discreet returns why t failed, or less if that could quote the environment.
func discreet(t nodes.Template, cause error) error {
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
