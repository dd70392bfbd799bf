package pdf

import (
	"errors"
	"fmt"
	"iter"

	"github.com/pdfcpu/pdfcpu/pkg/filter"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/model"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"
)

type file struct {
	table *model.XRefTable
	fonts map[int]*font // by object number
	work  int           // bytes unpacked and glyphs drawn so far, against maxWork
}

// An object is a PDF value with its reference resolved. Asking it for what it lacks gives a zero value.
type object struct {
	file  *file
	value types.Object
	id    int // the object number, if it has one
}

func (f *file) resolve(value types.Object) object {
	o := object{file: f, value: value}
	if ref, ok := value.(types.IndirectRef); ok {
		o.id = ref.ObjectNumber.Value()
		o.value, _ = f.table.Dereference(ref) // a broken object reads as null, and its user reports what is missing
	}
	return o
}

func (o object) key(name string) object {
	switch value := o.value.(type) {
	case types.Dict:
		return o.file.resolve(value[name])
	case types.StreamDict:
		return o.file.resolve(value.Dict[name])
	}
	return object{file: o.file}
}

func (o object) items() []object {
	array, _ := o.value.(types.Array)
	items := make([]object, len(array))
	for i, value := range array {
		items[i] = o.file.resolve(value)
	}
	return items
}

func (o object) numbers() []float64 {
	var numbers []float64
	for _, item := range o.items() {
		numbers = append(numbers, item.number())
	}
	return numbers
}

func (o object) number() float64 {
	if n, ok := o.value.(types.Integer); ok {
		return float64(n)
	}
	n, _ := o.value.(types.Float)
	return float64(n)
}

func (o object) name() string {
	name, _ := o.value.(types.Name)
	return string(name)
}

func (o object) text() string {
	text, _ := model.Text(o.value)
	return text
}

func (o object) or(fallback object) object {
	if o.value == nil {
		return fallback
	}
	return o
}

// stream unpacks the object's data.
func (o object) stream() ([]byte, error) {
	stream, ok := o.value.(types.StreamDict)
	if !ok {
		return nil, errors.New("damaged: its contents are missing")
	}
	if len(stream.Raw) == 0 {
		return nil, nil
	}
	data, err := stream.DecodeLengthWithLimit(-1, maxStreamBytes)
	o.file.work += len(data) + 256
	switch {
	case errors.Is(err, filter.ErrDecodeLimitExceeded), o.file.work > maxWork:
		o.file.work += maxStreamBytes
		return nil, errTooLarge
	case err != nil:
		return nil, fmt.Errorf("damaged: %w", err)
	}
	return data, nil
}

// A page is a leaf of the page tree, with what it inherits.
type page struct{ dict, resources, box object }

func (f *file) pages() iter.Seq[page] {
	return func(yield func(page) bool) {
		if f.table.Root == nil {
			return
		}
		none := object{file: f}
		seen := map[int]bool{}
		todo := []page{{f.resolve(*f.table.Root).key("Pages"), none, none}}
		for len(todo) > 0 {
			p := todo[len(todo)-1]
			todo = todo[:len(todo)-1]
			p.resources, p.box = p.dict.key("Resources").or(p.resources), p.dict.key("MediaBox").or(p.box)
			kids := p.dict.key("Kids")
			if kids.value == nil && !yield(p) {
				return
			}
			if id := max(p.dict.id, kids.id); id == 0 || !seen[id] {
				seen[id] = true
				items := kids.items()
				for i := len(items) - 1; i >= 0; i-- {
					todo = append(todo, page{items[i], p.resources, p.box})
				}
			}
		}
	}
}
