package knowledge

import (
	"crypto/rand"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/graphrun/graphrun/internal/search/index"
)

// A build takes vectors from any file in the folder that the same model made. Those
// that leave an index, or whose index is removed, go into a spare file for a while.
// A spare file is named for the time when it became one.
const (
	spareLife     = 30 * 24 * time.Hour
	maxSpareFiles = 500 // each edit of a document may make one

	sparePrefix   = "spare"
	vectorsSuffix = ".vectors"
	logSuffix     = ".embedded"
)

// spareName returns a name for a file's vectors, as spare from a time on. It keeps the model and the suffix.
func spareName(since time.Time, file string) string {
	_, model, _ := strings.Cut(file, "-")
	return fmt.Sprintf("%s.%s-%s", sparePrefixAt(since), rand.Text()[:8], model)
}

func sparePrefixAt(since time.Time) string {
	return sparePrefix + since.UTC().Format("20060102T150405")
}

// retire makes spare files of the vectors of an index that is being removed.
func (d diskFolder) retire(stem string) {
	for _, name := range d.list() {
		switch {
		case !strings.HasPrefix(name, stem+"-"):
		case strings.HasSuffix(name, vectorsSuffix), strings.HasSuffix(name, logSuffix):
			_ = os.Rename(filepath.Join(string(d), name), filepath.Join(string(d), spareName(time.Now(), name))) // or the next build does
		default:
			d.remove(name) // a killed build left it
		}
	}
}

func (d diskFolder) removeOldSpares() {
	spares := slices.DeleteFunc(d.list(), func(name string) bool { return !strings.HasPrefix(name, sparePrefix) })
	oldest := sparePrefixAt(time.Now().Add(-spareLife))
	for i, name := range spares {
		if name < oldest || i < len(spares)-maxSpareFiles {
			d.remove(name)
		}
	}
}

// A vectorSource is an open file from which vectors can be copied.
type vectorSource struct {
	name         string
	dimensions   int
	keys         []index.Key // of those that are intact
	appendVector func(dst []byte, i int) ([]byte, error)
	close        func()
}

// openSource returns nil for a file that cannot be read, or has no key that is wanted.
func openSource(f folder, name string, isWanted func(index.Key) bool) *vectorSource {
	if strings.HasSuffix(name, logSuffix) {
		log := readVectorLog(f, name, 0)
		keys := slices.Collect(maps.Keys(log.offsets))
		if !slices.ContainsFunc(keys, isWanted) || log.open() != nil {
			return nil
		}
		return &vectorSource{name, log.dimensions, keys, func(dst []byte, i int) ([]byte, error) { return log.appendVector(dst, keys[i]) }, log.close}
	}
	file := openPart(f, name, index.OpenVectors)
	if file == nil {
		return nil
	}
	s := &vectorSource{name: name, dimensions: file.Dimensions, close: func() { _ = file.Close() }} // it was only read
	if !file.HasAny(isWanted) {
		s.close()
		return nil
	}
	var slots []int
	for key, slot := range file.Intact() {
		s.keys, slots = append(s.keys, key), append(slots, slot)
	}
	copyVector := file.Copier()
	s.appendVector = func(dst []byte, i int) ([]byte, error) { return copyVector(dst, slots[i]) }
	return s
}

// A vectorPool has the stored vectors that one build can use.
type vectorPool struct {
	folder     folder
	own        string // the name of the index's file of vectors
	dimensions int    // 0 while any will do
	sources    []*vectorSource
	wanted     map[index.Key]storedVector
}

// A storedVector has no source if it is still to be found.
type storedVector struct {
	source *vectorSource
	at     int
}

// openPool looks for keys in the index's own file, then in the spare files, newest first, and then in other indexes.
func openPool(f folder, names fileNames, dimensions int, keys []index.Key) *vectorPool {
	p := &vectorPool{folder: f, own: names.vectors, dimensions: dimensions, wanted: make(map[index.Key]storedVector, len(keys))}
	for _, key := range keys {
		p.wanted[key] = storedVector{}
	}
	p.add(names.vectors, func(index.Key) bool { return true })
	_, model, _ := strings.Cut(strings.TrimSuffix(names.vectors, vectorsSuffix), "-")
	for _, name := range slices.Backward(f.list()) {
		ofModel := strings.HasSuffix(name, model+vectorsSuffix) || strings.HasSuffix(name, model+logSuffix)
		if !ofModel || name == names.vectors || name == names.log {
			continue
		}
		isSpare := strings.HasPrefix(name, sparePrefix) // and so to be rid of what this index holds
		p.add(name, func(key index.Key) bool {
			stored, wanted := p.wanted[key]
			return wanted && (isSpare || stored.source == nil)
		})
	}
	return p
}

func (p *vectorPool) add(name string, isWanted func(index.Key) bool) {
	s := openSource(p.folder, name, isWanted)
	if s == nil {
		return
	}
	if p.dimensions != 0 && p.dimensions != s.dimensions {
		s.close()
		return
	}
	p.dimensions, p.sources = s.dimensions, append(p.sources, s)
	for i, key := range s.keys {
		if stored, wanted := p.wanted[key]; wanted && stored.source == nil {
			p.wanted[key] = storedVector{s, i}
		}
	}
}

func (p *vectorPool) has(key index.Key) bool { return p.wanted[key].source != nil }

func (p *vectorPool) appendVector(dst []byte, key index.Key) ([]byte, error) {
	stored := p.wanted[key]
	return stored.source.appendVector(dst, stored.at)
}

// setAside follows the writing of the index's new file. What the old one and the
// spare files hold besides goes into new spare files. A failure costs only that.
func (p *vectorPool) setAside() {
	disk, onDisk := p.folder.(diskFolder)
	for _, s := range p.sources {
		if !onDisk || s.name != p.own && !strings.HasPrefix(s.name, sparePrefix) {
			continue
		}
		var keys []index.Key
		at := map[index.Key]int{}
		for i, key := range s.keys {
			if _, inUse := p.wanted[key]; !inUse {
				keys, at[key] = append(keys, key), i
			}
		}
		var err error
		if len(keys) > 0 {
			err = disk.replace(spareName(time.Now(), p.own), func(out io.Writer) error {
				return index.WriteVectors(out, "", s.dimensions, keys, func(dst []byte, key index.Key) ([]byte, error) { return s.appendVector(dst, at[key]) })
			})
		}
		if err == nil && s.name != p.own {
			disk.remove(s.name)
		}
	}
}

func (p *vectorPool) close() {
	for _, s := range p.sources {
		s.close()
	}
}
