package knowledge

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"github.com/graphrun/graphrun/internal/search/index"
	"github.com/graphrun/graphrun/internal/search/rowfile"
)

// fileNames are those of one configuration's index. Configurations that differ
// only in their model share all but the last two.
type fileNames struct{ lock, manifest, keywords, vectors, log string }

func namesOf(c Config) fileNames {
	stem := shortDigest(fmt.Sprintf("%q %q %d %d", c.absoluteDir(), c.Files, c.ChunkSize, c.ChunkOverlap))
	names := namesAt(stem)
	if c.Embedder != nil {
		stem += "-" + shortDigest(c.Embedder.Name())
		names.vectors, names.log = stem+".vectors", stem+".embedded"
	}
	return names
}

func namesAt(stem string) fileNames {
	return fileNames{lock: stem + ".lock", manifest: stem + ".files", keywords: stem + ".index"}
}

func shortDigest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:8])
}

// A snapshot is an index's files as they were when it opened them. A part is
// nil if it was missing or damaged. The parts may be from different builds.
type snapshot struct {
	Keywords *index.Keywords
	Vectors  *index.Vectors // nil without an embedding model
	manifest *manifest
}

func openSnapshot(f folder, names fileNames) *snapshot {
	s := &snapshot{manifest: openPart(f, names.manifest, openManifest)}
	s.Keywords = openPart(f, names.keywords, index.OpenKeywords)
	if names.vectors != "" {
		s.Vectors = openPart(f, names.vectors, index.OpenVectors)
	}
	return s
}

func openPart[T any](f folder, name string, open func(rowfile.Source) (*T, error)) *T {
	source, err := f.open(name)
	if err != nil {
		return nil
	}
	part, err := open(source)
	if err != nil {
		return nil
	}
	return part
}

func (s *snapshot) hasKeywords() bool {
	return s != nil && s.manifest != nil && s.Keywords != nil && s.manifest.id == s.Keywords.ID
}

func (s *snapshot) hasVectors() bool { return s.Vectors != nil && s.Vectors.ID == s.Keywords.ID }

// isFresh reports that s is whole and that no file can have changed since it was built.
func (s *snapshot) isFresh(files listing, withVectors bool) bool {
	return s.hasKeywords() && (!withVectors || s.hasVectors()) && files.sum != "" && s.manifest.sum == files.sum
}

// unreadable returns an error if s is empty because no file could be read.
// Otherwise its empty results would be taken for "I don't know".
func (s *snapshot) unreadable() error {
	if s.Keywords.Len > 0 {
		return nil
	}
	entries, err := s.manifest.entries()
	if problems := problemsOf(entries); len(problems) > 0 {
		return errors.New("no document could be read: " + strings.Join(problems[:min(len(problems), 5)], "; "))
	}
	return err
}

// close ignores errors: the files were only read.
func (s *snapshot) close() {
	if s == nil {
		return
	}
	if s.manifest != nil {
		_ = s.manifest.Close()
	}
	if s.Keywords != nil {
		_ = s.Keywords.Close()
	}
	if s.Vectors != nil {
		_ = s.Vectors.Close()
	}
}
