package dsl

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/graphrun/graphrun/internal/connect/model"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/lang/grammar"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/nodes"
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
	s.offerProviders()
	config := &entry.config
	config.Getenv, config.Notify, config.Timeout = s.c.Getenv, s.c.Notify, s.Duration("timeout")
	config.BaseURL, _ = s.static("base_url").(string)
	config.APIKey, _ = s.static("api_key").(string)
	config.Extra, _ = s.static("extra").(map[string]any)
	config.API, _ = s.static("api").(string)
	config.RPM, _ = s.static("rpm").(float64)
	config.Concurrency, _ = s.static("concurrency").(int)
	written := s.in(s.c.constants) // a prefix is stored with its vectors, so it may not read env
	entry.queryPrefix, _ = written.static("query_prefix").(string)
	entry.passagePrefix, _ = written.static("passage_prefix").(string)
	if price := s.group("price"); price != nil {
		config.Price = readPrice(price)
	}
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
		} else if config.API != "" && !model.TakesAPI(config.Model) {
			s.Errorf("api", "invalid-value", "`api` picks one of OpenAI's APIs, which this provider does not speak; leave it out")
		} else if _, err := model.New(*config); err != nil {
			whole := *s.node // any of its options may hold a secret
			whole.Pos = s.pos("base_url")
			s.c.refuse(&whole, "invalid-value", "a usable model: check its address, key and headers", err)
		}
	}
	_, entry.unusable = s.c.environment(s.node)
}

func readPrice(s *section) *model.Price {
	var p model.Price
	p.Input, _ = s.static("input").(float64)
	p.Output, _ = s.static("output").(float64)
	cached, given := s.static("cached").(float64)
	if p.Cached = cached; !given {
		p.Cached = p.Input
	}
	return &p
}

// overrideModels applies Options.Model, BaseURL and Models.
func (c *compiler) overrideModels() {
	entry := c.models[defaultModel]
	if c.Model != "" && (entry == nil || entry.config.Model != c.Model) {
		// Nothing of the flow's entry is kept: its key, address and price were for another model.
		entry = &modelEntry{config: model.Config{Model: c.Model, Getenv: c.Getenv, Notify: c.Notify}}
		c.models[defaultModel] = entry
	}
	if entry != nil && c.BaseURL != "" {
		entry.config.BaseURL, entry.config.TrustBaseURL = c.BaseURL, true
	}
	for name, plugged := range c.Models {
		price := cmp.Or(c.models[name], &modelEntry{}).config.Price
		c.models[name] = &modelEntry{config: model.Config{Model: name, Price: price}, plugged: model.FromLangChain(name, plugged, price)}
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

// findModel looks in the flow and then in its callers. Theirs wins for the default,
// and for one that Options.Models supplies.
func (c *compiler) findModel(name string) *modelEntry {
	own := c.models[name]
	if c.parent == nil || own != nil && name != defaultModel && c.Models[name] == nil {
		return own
	}
	return cmp.Or(c.parent.findModel(name), own)
}

// namedModel returns nil after reporting an unknown name. The default model may
// be missing from the file, since --model can supply it.
func (s *section) namedModel(option, name string) *modelEntry {
	entry := s.c.findModel(name)
	switch {
	case entry != nil:
	case name == defaultModel:
		entry = missingDefault(s.c.source.Path)
	case s.c.unreadable["models"]:
	case model.CheckName(name) == nil:
		s.Errorf(option, "unknown-model", "`%s` names an entry of `models`; declare one there, as in `fast: %s`", option, name)
	default:
		s.Errorf(option, "unknown-model", "`models` has no entry %q%s", name, s.c.hint(name, namesIn(s.c.models), "its entries are"))
	}
	return entry
}

func missingDefault(flow string) *modelEntry {
	return &modelEntry{config: model.Config{Model: defaultModel}, unusable: fmt.Errorf(
		"%s needs a model: pass --model PROVIDER/NAME (with --base-url for a local server), or set models.default in the flow", flow)}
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
		c.readiness, c.usedModels = append(c.readiness, entry.ready), append(c.usedModels, entry)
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
		return entry.embedder()
	}
	return nil
}

// A modelEntry is one entry of models. Its client is made on first use.
type modelEntry struct {
	config   model.Config
	unusable error       // why no client can be made, such as a variable that is not set
	plugged  nodes.Model // from Options.Models, in place of a client
	fallback *modelEntry

	queryPrefix, passagePrefix string

	once   sync.Once
	client *model.Client
}

func (e *modelEntry) open() (*model.Client, error) {
	e.once.Do(func() {
		if e.plugged != nil {
			e.unusable = fmt.Errorf("model %s can only chat", e.Name())
		}
		if e.unusable == nil {
			e.client, e.unusable = model.New(e.config)
		}
	})
	return e.client, e.unusable
}

func (e *modelEntry) ready() error {
	if e.plugged != nil {
		return nil
	}
	client, err := e.open()
	if err != nil {
		return err
	}
	return client.Ready()
}

func (e *modelEntry) Name() string { return cmp.Or(e.config.Model, defaultModel) }

// Address is part of the cache key, since two servers may use the same model name.
func (e *modelEntry) Address() string { return e.config.Address() }

func (e *modelEntry) Generate(ctx context.Context, prompt nodes.Prompt, onText func(string)) (nodes.Reply, error) {
	chat := e.plugged
	if chat == nil {
		client, err := e.open()
		if err != nil {
			return nodes.Reply{}, err
		}
		chat = client
	}
	if e.fallback != nil {
		chat = model.WithFallback(chat, e.fallback)
	}
	return chat.Generate(ctx, prompt, onText)
}

func (e *modelEntry) embedder() nodes.Embedder {
	return modelapi.WithPrefixes(e, e.queryPrefix, e.passagePrefix)
}

func (e *modelEntry) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	client, err := e.open()
	if err != nil {
		return nil, err
	}
	return client.Embed(ctx, texts)
}

func (e *modelEntry) Rerank(ctx context.Context, query string, texts []string) ([]float64, error) {
	client, err := e.open()
	if err != nil {
		return nil, err
	}
	return client.Rerank(ctx, query, texts)
}
