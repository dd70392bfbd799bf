package dsl

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/grammar"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/search/document"
	"github.com/graphrun/graphrun/internal/search/knowledge"
	"github.com/graphrun/graphrun/nodes"
)

// longTermMemory is what retrieve's from calls it, so no knowledge base may.
const longTermMemory = "memory"

// A knowledgeEntry is one entry of knowledge.
type knowledgeEntry struct {
	retriever nodes.Retriever
	usesModel bool
}

func (c *compiler) declareKnowledge(n *syntax.Node) {
	c.knowledge = map[string]knowledgeEntry{}
	for _, pair := range c.entries(n, "`knowledge`") {
		name := pair.Key.Text
		if name == longTermMemory {
			c.Errorf(pair.Key.Pos, "invalid-name", "memory is the name of long-term memory; give the knowledge base another")
		}
		c.knowledge[name] = knowledgeEntry{}
		s := c.section("knowledge base "+name, pair.Value, pair.Key.Pos, grammar.Knowledge, c.settings)
		if s != nil && c.Retrievers[name] == nil {
			c.knowledge[name] = knowledgeSection{s}.openKnowledge(name)
		}
	}
	for name, retriever := range c.Retrievers {
		c.knowledge[name] = knowledgeEntry{retriever: retriever, usesModel: true}
	}
}

// A knowledgeSection reads one entry of knowledge.
type knowledgeSection struct{ *section }

func (s knowledgeSection) openKnowledge(name string) knowledgeEntry {
	c := s.c
	config := knowledge.Config{Name: name, Dir: filepath.Dir(c.source.Path), IndexDir: c.IndexDir, Notify: c.Notify}
	config.Files, config.Owner = s.filePatterns(config.Dir), c.graph.Name+"/"+name
	if files := s.value("files"); files != nil && strings.Contains(value.JSON(files.Value()), "${") {
		config.Owner += fmt.Sprintf("%q", config.Files) // several of its indexes may be in use at once
	}
	if chunk := s.group("chunk"); chunk != nil {
		config.ChunkSize, config.ChunkOverlap = chunking(chunk)
	}
	if entry := s.usedModel("embedding"); entry != nil && !c.Offline {
		config.Embedder = entry
	}
	if _, unset := c.environment(s.node); unset != nil {
		c.readiness = append(c.readiness, func() error { return unset })
		return knowledgeEntry{retriever: unusableRetriever{unset}}
	}
	if s.Constant("store") == "postgres" {
		if library, ok := c.Store.(knowledge.Library); ok {
			return knowledgeEntry{retriever: knowledge.NewShared(config, library), usesModel: config.Embedder != nil}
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
	return knowledgeEntry{retriever: base, usesModel: config.Embedder != nil}
}

func (s knowledgeSection) filePatterns(dir string) []string {
	written, known := s.static("files").([]any)
	if known && len(written) == 0 {
		s.Errorf("files", "invalid-value", "`files` names no file")
	}
	patterns := make([]string, len(written))
	for i, pattern := range written {
		patterns[i] = value.Text(pattern)
		if _, err := document.Find(dir, patterns[i:i+1]); err != nil {
			n := s.value("files")
			if len(n.Items) == len(written) {
				n = n.Items[i]
			}
			s.c.refuse(n, "unknown-file", "the path of any file", err)
		}
	}
	return patterns
}

func chunking(s *section) (size, overlap int) {
	size, _ = s.static("size").(int)
	overlap, given := s.static("overlap").(int)
	if !given {
		overlap = size * knowledge.DefaultChunkOverlap / knowledge.DefaultChunkSize
	}
	if size > 0 && overlap >= size {
		s.Errorf("overlap", "invalid-value", "`overlap` must be less than `size`")
	}
	return size, overlap
}

func (s *section) Retriever(option string) (retriever nodes.Retriever, usesModel bool) {
	name, given := s.Constant(option).(string)
	entry, known := s.c.knowledge[name]
	if given && !known && !s.c.unreadable["knowledge"] {
		s.Errorf(option, "unknown-knowledge", "`knowledge` has no entry %q%s", name,
			s.c.hint(name, namesIn(s.c.knowledge, longTermMemory), "the choices are"))
	}
	return entry.retriever, entry.usesModel
}

type unusableRetriever struct{ cause error }

func (r unusableRetriever) Retrieve(context.Context, nodes.Query) ([]value.Document, error) {
	return nil, r.cause
}
