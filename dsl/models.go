package dsl

import (
	"github.com/graphrun/graphrun/internal/connect/model"
	"github.com/graphrun/graphrun/internal/lang/grammar"
	"github.com/graphrun/graphrun/internal/lang/syntax"
)

const defaultModel = "default"

// A modelSection reads one entry of models.
type modelSection struct{ *section }

func (c *compiler) declareModels(n *syntax.Node) {
	c.models = map[string]*modelEntry{}
	sections := map[string]modelSection{}
	if n.IsScalar() && model.CheckName(n.Text) == nil {
		c.Errorf(n.Pos, "type-mismatch", "`models` must be a mapping of names; write `models: {default: %s}`", n.Text)
		n = nil
	}
	for _, pair := range c.entries(n, "`models`") {
		name := pair.Key.Text
		c.models[name] = &modelEntry{}
		if s := c.section("model "+name, spelledOut(pair, "model"), pair.Key.Pos, grammar.Model, c.settings); s != nil {
			sections[name] = modelSection{s}
			sections[name].configureModel(c.models[name])
		}
	}
	if c.parent == nil {
		c.overrideModels()
	}
	for _, name := range sortedKeys(sections) {
		sections[name].linkFallback(c.models[name])
	}
}

func (s modelSection) configureModel(entry *modelEntry) {
	config := &entry.config
	config.Getenv, config.Timeout = s.c.Getenv, s.Duration("timeout")
	config.BaseURL, _ = s.static("base_url").(string)
	config.APIKey, _ = s.static("api_key").(string)
	config.Extra, _ = s.static("extra").(map[string]any)
	if retries, given := s.static("retries").(int); given {
		config.Retries = &retries
	}
	headers, _ := s.static("headers").(map[string]any)
	config.Headers = make(map[string]string, len(headers))
	for name, text := range headers {
		config.Headers[name], _ = text.(string)
	}
	var known bool
	if config.Model, known = s.static("model").(string); known {
		if err := model.CheckName(config.Model); err != nil {
			s.c.refuse(s.value("model"), "unknown-model", "PROVIDER/NAME with a known provider", err)
		} else if _, err := model.New(*config); err != nil {
			s.refuseModel(err)
		}
	}
	_, entry.unusable = s.c.environment(s.node)
}

// overrideModels applies Options.Model, BaseURL and Models.
func (c *compiler) overrideModels() {
	entry := c.models[defaultModel]
	if c.Model != "" && (entry == nil || entry.config.Model != c.Model) {
		// Nothing of the flow's entry is kept: its key and address were for another model.
		entry = &modelEntry{config: model.Config{Model: c.Model, Getenv: c.Getenv}}
		c.models[defaultModel] = entry
	}
	if entry != nil && c.BaseURL != "" {
		entry.config.BaseURL, entry.config.TrustBaseURL = c.BaseURL, true
	}
	for name, plugged := range c.Models {
		c.models[name] = &modelEntry{config: model.Config{Model: name}, plugged: model.FromLangChain(name, plugged)}
	}
}

func (s modelSection) linkFallback(entry *modelEntry) {
	name, given := s.verbatim("fallback").(string)
	if !given {
		return
	}
	fallback := s.namedModel("fallback", name)
	for next := fallback; next != nil; next = next.fallback {
		if next == entry {
			s.Errorf("fallback", "recursion", "the fallbacks of this model lead back to it")
			return
		}
	}
	entry.fallback = fallback
}

// refuseModel reports an entry from which no client can be made.
func (s modelSection) refuseModel(cause error) {
	whole := *s.node
	whole.Pos = s.pos("base_url")
	s.c.refuse(&whole, "invalid-value", "a usable model: check its address, key and headers", cause)
}
