package dsl

import (
	"fmt"

	"github.com/graphrun/graphrun/internal/connect/model"
	"github.com/graphrun/graphrun/nodes"
)

// findModel prefers the caller's entry, since a subflow runs with its caller's models.
func (c *compiler) findModel(name string) *modelEntry {
	if c.parent != nil {
		if entry := c.parent.findModel(name); entry != nil {
			return entry
		}
	}
	return c.models[name]
}

// namedModel returns nil after reporting an unknown name. The default model may
// be missing from the file, since --model can supply it.
func (s *section) namedModel(option, name string) *modelEntry {
	entry := s.c.findModel(name)
	switch {
	case entry != nil:
	case name == defaultModel:
		entry = &modelEntry{config: model.Config{Model: name}, unusable: fmt.Errorf(
			"%s needs a model: pass --model PROVIDER/NAME (with --base-url for a local server), or set models.default in the flow", s.c.source.Path)}
	case s.c.unreadable["models"]:
	case model.CheckName(name) == nil:
		s.Errorf(option, "unknown-model", "`%s` names an entry of `models`; declare one there, as in `fast: %s`", option, name)
	default:
		s.Errorf(option, "unknown-model", "`models` has no entry %q%s", name, s.c.hint(name, namesIn(s.c.models), "its entries are"))
	}
	return entry
}

// usedModel returns the model that an option names, and has Flow.Ready check it.
func (s *section) usedModel(option string) *modelEntry {
	name, given := s.Constant(option).(string)
	if !given {
		return nil
	}
	return s.c.require(s.namedModel(option, name))
}

func (c *compiler) require(entry *modelEntry) *modelEntry {
	if entry != nil {
		c.readiness = append(c.readiness, entry.ready)
	}
	return entry
}

func (b nodeBuilder) Model(option string) nodes.Model {
	if entry := b.usedModel(option); entry != nil {
		return entry
	}
	return nil
}

func (b nodeBuilder) Reranker(option string) nodes.Reranker {
	if entry := b.usedModel(option); entry != nil && !b.c.Offline {
		return entry
	}
	return nil
}

func (b nodeBuilder) Embedder(name string) nodes.Embedder {
	if entry := b.c.require(b.c.findModel(name)); entry != nil && !b.c.Offline {
		return entry
	}
	return nil
}
