package dsl

import (
	"slices"
	"strings"
)

// compileBudget must follow the nodes, since it needs to know which models they use.
// Those of this flow and its subflows begin at firstModel.
func (c *compiler) compileBudget(firstModel int) {
	for _, entry := range c.usedModels[firstModel:] {
		for ; entry != nil; entry = entry.fallback {
			if entry.config.Price == nil && !slices.Contains(c.graph.Unpriced, entry.Name()) {
				c.graph.Unpriced = append(c.graph.Unpriced, entry.Name())
			}
		}
	}
	s := c.top.group("budget")
	if s == nil {
		return
	}
	b := &c.graph.Budget
	b.Calls, _ = s.static("calls").(int)
	b.Tokens, _ = s.static("tokens").(int)
	cost, limitsCost := s.static("cost").(float64)
	switch b.Cost = cost; {
	case limitsCost && cost == 0:
		s.Errorf("cost", "invalid-value", "`cost` must be above 0; for no limit, leave it out")
	case !limitsCost || c.unreadable["models"]:
	case c.Model != "" && slices.Contains(c.graph.Unpriced, c.Model):
		s.Errorf("cost", "unpriced-model", "a budget for cost needs a price for every model, and none is given for %s, "+
			"which replaces the default; name it in `models` instead, with its `price`", c.Model)
	// A default that is not declared may come from the flow that runs this one.
	case slices.ContainsFunc(c.graph.Unpriced, func(name string) bool { return name != defaultModel }):
		s.Errorf("cost", "unpriced-model", "a budget for cost needs a price for every model, and none is given for %s; "+
			"add `price: {input: …, output: …}` to its entry of `models`", strings.Join(c.graph.Unpriced, ", "))
	}
}
