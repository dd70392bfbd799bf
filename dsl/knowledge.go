package dsl

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"github.com/tmc/langchaingo/vectorstores"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/lang/grammar"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/search/document"
	"github.com/graphrun/graphrun/internal/search/knowledge"
	"github.com/graphrun/graphrun/internal/search/searchapi"
	"github.com/graphrun/graphrun/internal/search/terms"
	"github.com/graphrun/graphrun/internal/text/textfile"
	"github.com/graphrun/graphrun/nodes"
)

// longTermMemory names long-term memory in a retrieve node's from, so no knowledge
// base may have that name.
const longTermMemory = "memory"

// A knowledgeEntry is one entry of knowledge.
type knowledgeEntry struct {
	retriever nodes.Retriever
	usesModel bool
	unopened  *syntax.Pair // of a library, until the flow uses it
}

func (c *compiler) declareKnowledge(n *syntax.Node) {
	c.knowledge = map[string]knowledgeEntry{}
	for _, pair := range c.entries(n, "`knowledge`") {
		name := pair.Key.Text
		if name == longTermMemory {
			c.Errorf(pair.Key.Pos, "invalid-name", "memory is the name of long-term memory; give the knowledge base another")
		}
		if c.knowledge[name] = (knowledgeEntry{unopened: &pair}); !c.isShared(pair) {
			c.openedKnowledge(name)
		}
	}
	for name, retriever := range c.Retrievers {
		c.knowledge[name] = knowledgeEntry{retriever: knowledge.Guarded(name, retriever), usesModel: true}
	}
}

func (c *compiler) openedKnowledge(name string) knowledgeEntry {
	if pair := c.knowledge[name].unopened; pair != nil {
		c.knowledge[name] = knowledgeEntry{}
		s := c.section("knowledge base "+name, pair.Value, pair.Key.Pos, grammar.Knowledge, c.settings)
		if s != nil && c.Retrievers[name] == nil {
			c.knowledge[name] = knowledgeSection{s}.openKnowledge(name)
		}
	}
	return c.knowledge[name]
}

// A knowledgeSection reads one entry of knowledge.
type knowledgeSection struct{ *section }

func (s knowledgeSection) openKnowledge(name string) knowledgeEntry {
	c := s.c
	config := knowledge.Config{Name: name, Dir: filepath.Dir(s.at.File), IndexDir: c.IndexDir, Notify: c.Notify}
	config.Files, config.Owner = s.filePatterns(config.Dir), c.graph.Name+"/"+name
	if files := s.value("files"); files != nil && strings.Contains(value.JSON(files.Value()), "${") {
		config.Owner += fmt.Sprintf("%q", config.Files) // several of its indexes may be in use at once
	}
	config.Language = s.language()
	if chunk := s.group("chunk"); chunk != nil {
		config.ChunkSize, config.ChunkOverlap = chunking(chunk)
	}
	if entry := s.usedModel("embedding"); entry != nil && !c.Offline {
		config.Embedder = entry.embedder()
	}
	if entry := s.usedModel("ocr"); entry != nil && !c.Offline {
		config.OCR, config.OCRName = ocrWith(entry), entry.Name()
	}
	usesModel := config.Embedder != nil || config.OCR != nil
	if _, unset := c.environment(s.node); unset != nil {
		c.readiness = append(c.readiness, func() error { return unset })
		return knowledgeEntry{retriever: unusableRetriever{unset}}
	}
	if s.Constant("store") == "postgres" {
		if library, ok := c.Store.(knowledge.Library); ok {
			return knowledgeEntry{retriever: knowledge.NewShared(config, library), usesModel: usesModel}
		}
		// The same flow must run on a laptop, so this is no error.
		c.readiness = append(c.readiness, sync.OnceValue(func() error {
			if c.Store != nil && c.Notify != nil {
				c.Notify(fmt.Sprintf("knowledge %q has store: postgres, but the database is not PostgreSQL; its index stays on this machine", name))
			}
			return nil
		}))
	}
	base := knowledge.New(config)
	c.closers = append(c.closers, base)
	return knowledgeEntry{retriever: base, usesModel: usesModel}
}

func ocrWith(model nodes.Model) document.OCR {
	return func(ctx context.Context, mediaType string, picture []byte) (string, error) {
		prompt, err := modelapi.OCRPrompt(mediaType, picture)
		if err != nil {
			return "", err
		}
		reply, err := model.Generate(ctx, prompt, nil)
		return modelapi.OCRText(reply.Message), err
	}
}

// filePatterns reads `files`: a list of paths and mappings, one of them, or a template that gives a list.
func (s knowledgeSection) filePatterns(dir string) (patterns []document.Pattern) {
	add := func(n *syntax.Node, path any, pattern document.Pattern) {
		if s.c.index.Path(n); path == nil { // faulty, or it reads a variable that is not set
			return
		}
		pattern.Path = value.Text(path)
		if key := conflictingMeta(patterns, pattern); key != "" {
			s.c.Errorf(n.Pos, "invalid-value", "an earlier entry gives this path another `meta.%s`; to give it both, write one entry with a list", key)
		}
		patterns = append(patterns, pattern)
		if s.c.replay != nil { // it reads no document
			return
		}
		if _, err := document.Find(dir, patterns[len(patterns)-1:]); err != nil {
			s.c.refuse(n, "unknown-file", "the path of any file", err)
		}
	}
	files := s.value("files")
	if files == nil {
		return nil
	}
	if files.Kind != syntax.Map && len(files.Items) == 0 {
		paths, known := s.static("files").([]any)
		if known && len(paths) == 0 {
			s.Errorf("files", "invalid-value", "`files` names no file")
		}
		for _, path := range paths {
			add(files, path, document.Pattern{})
		}
		return patterns
	}
	pathOption := &s.option("files").Options[0]
	for _, n := range files.OneOrMany() {
		if n.Kind != syntax.Map {
			add(n, s.c.evalNow(s.values("files").setting(n, pathOption), n), document.Pattern{})
		} else if entry := s.nested("files", n, n.Pos, "an entry of `files`"); entry != nil {
			add(entry.value("path"), entry.static("path"), document.Pattern{Encoding: declaredEncoding(entry), Meta: declaredMeta(entry)})
		}
	}
	return patterns
}

// conflictingMeta returns a key to which an earlier entry for the same path gives another value, or "".
func conflictingMeta(earlier []document.Pattern, entry document.Pattern) string {
	for _, other := range earlier {
		for _, key := range sortedKeys(entry.Meta) {
			if v, given := other.Meta[key]; given && filepath.Clean(other.Path) == filepath.Clean(entry.Path) && value.JSON(v) != value.JSON(entry.Meta[key]) {
				return key
			}
		}
	}
	return ""
}

func declaredEncoding(entry *section) textfile.Encoding {
	name, given := entry.static("encoding").(string)
	if !given {
		return textfile.UTF8
	}
	encoding, err := textfile.ParseEncoding(name)
	if err != nil {
		entry.c.refuse(entry.value("encoding"), "invalid-value", "the name of an encoding", err)
	}
	return encoding
}

// declaredMeta may read vars but not env, since meta reaches the state.
func declaredMeta(entry *section) map[string]any {
	n := entry.value("meta")
	if n == nil {
		return nil
	}
	template := entry.in(entry.c.constants).values("meta").setting(asWritten(n), entry.option("meta"))
	meta, _ := entry.c.evalNow(template, n).(map[string]any)
	if _, given := meta[searchapi.FolderKey]; given {
		entry.Errorf("meta", "invalid-name", "in `where`, folder means the path of a passage's file; give this key another name")
	}
	return meta
}

func (s knowledgeSection) language() terms.Language {
	names, given := s.static("language").([]any)
	if given && len(names) == 0 {
		s.Errorf("language", "invalid-value", "`language` names no language")
	}
	language, err := terms.ParseLanguage(lists.Map(names, value.Text)...)
	if err != nil {
		s.c.refuse(s.value("language"), "invalid-value", "a known language", err)
	}
	return language
}

func chunking(s *section) (size, overlap int) {
	size, _ = s.static("size").(int)
	overlap, given := s.static("overlap").(int)
	if !given {
		overlap = size * document.DefaultOverlap / document.DefaultSize
	}
	if size > 0 && overlap >= size {
		s.Errorf("overlap", "invalid-value", "`overlap` must be less than `size`")
	}
	return size, overlap
}

func (s *section) Retriever(option string) (retriever nodes.Retriever, usesModel bool) {
	if s.owner.node != "" {
		s.c.index.OfferWhole(s.node.Get(option), func() []inspect.Choice { return inspect.Words(inspect.Keyword, longTermMemory) })
	}
	name, given := s.Constant(option).(string)
	entry := s.c.openedKnowledge(name)
	if _, known := s.c.knowledge[name]; given && !known && !s.c.unreadable["knowledge"] {
		s.Errorf(option, "unknown-knowledge", "`knowledge` has no entry %q%s", name,
			s.c.hint(name, namesIn(s.c.knowledge, longTermMemory), "the choices are"))
	}
	return entry.retriever, entry.usesModel
}

type unusableRetriever struct{ cause error }

func (r unusableRetriever) Retrieve(context.Context, nodes.Query) ([]value.Document, error) {
	return nil, r.cause
}

// FromVectorStore makes an entry of [Options.Retrievers] of any langchaingo
// vector store. A passage's id, source and title are the metadata of those
// names. The store's scores must be similarities, and are cut to 0..1.
// A search with where fails, since each store has a filter of its own form.
func FromVectorStore(store vectorstores.VectorStore) nodes.Retriever {
	return knowledge.FromVectorStore(store)
}
