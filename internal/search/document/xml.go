package document

import (
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"strconv"
)

const (
	maxElements = 2 << 20
	maxXMLDepth = 200
)

// An element is a node of XML, known by its local name. A nil element is empty.
type element struct {
	name     string
	text     []byte
	attrs    []xml.Attr
	children []*element
	target   string // the part or address that it refers to
}

func parseXML(file io.Reader) (*element, error) {
	d := xml.NewDecoder(file)
	open := []*element{{}}
	for count := 0; ; {
		token, err := d.Token()
		if errors.Is(err, io.EOF) && len(open[0].children) > 0 {
			return open[0].children[0], nil
		} else if err != nil {
			return nil, err
		}
		parent := open[len(open)-1]
		switch token := token.(type) {
		case xml.StartElement:
			if count++; count > maxElements || len(open) > maxXMLDepth {
				return nil, errTooLarge
			}
			e := &element{name: token.Name.Local, attrs: token.Attr}
			parent.children, open = append(parent.children, e), append(open, e)
		case xml.EndElement:
			open = open[:len(open)-1]
		case xml.CharData:
			if len(parent.children) == 0 {
				parent.text = append(parent.text, token...)
			}
		}
	}
}

func (e *element) all(name string) []*element {
	var found []*element
	for _, child := range cmp.Or(e, &element{}).children {
		if child.name == name {
			found = append(found, child)
		}
	}
	return found
}

func (e *element) child(name string) *element { return cmp.Or(e.all(name)...) }

// find returns the first descendant of that name.
func (e *element) find(name string) *element {
	for _, child := range cmp.Or(e, &element{}).children {
		if child.name == name {
			return child
		} else if found := child.find(name); found != nil {
			return found
		}
	}
	return nil
}

func (e *element) attr(name string) string {
	for _, a := range cmp.Or(e, &element{}).attrs {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// setting returns the val of a child, which is how Word stores properties.
func (e *element) setting(name string) string { return e.child(name).attr("val") }

func (e *element) number(name string, fallback int) int {
	if n, err := strconv.Atoi(e.setting(name)); err == nil {
		return n
	}
	return fallback
}

// isOn reads one of XML's booleans.
func isOn(value string) bool { return value == "1" || value == "true" }

// content returns the text directly within an element.
func (e *element) content() string { return string(cmp.Or(e, &element{}).text) }

// reference returns the part or address that an element refers to.
func (e *element) reference() string { return cmp.Or(e, &element{}).target }
