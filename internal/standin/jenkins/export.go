package jenkins

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"sync"
)

// A property is a field of a view, described by its api tag: the name, then
// any of these options.
//
//	a number  the visibility, as in Jenkins's @Exported; 1 if not given
//	inline    the value is pruned as if it were not nested
//	tree      shown only when a tree asks for it
//	optional  omitted when zero, for a struct that stands for several classes
//
// A field may be a function without arguments, which is called only if the
// property is shown.
type property struct {
	index                      []int
	name                       string
	visibility                 int
	inline, treeOnly, optional bool
}

var propertyCache sync.Map // reflect.Type to []property

func propertiesOf(t reflect.Type) []property {
	cached, _ := propertyCache.Load(t)
	if properties, ok := cached.([]property); ok {
		return properties
	}
	var properties []property
	for _, field := range reflect.VisibleFields(t) {
		if field.Anonymous {
			continue
		}
		options := strings.Split(field.Tag.Get("api"), ",")
		p := property{index: field.Index, name: options[0], visibility: 1}
		for _, option := range options[1:] {
			p.inline = p.inline || option == "inline"
			p.treeOnly = p.treeOnly || option == "tree"
			p.optional = p.optional || option == "optional"
			if visibility, err := strconv.Atoi(option); err == nil {
				p.visibility = visibility
			}
		}
		properties = append(properties, p)
	}
	propertyCache.Store(t, properties)
	return properties
}

// A list makes its elements on demand, so that a range over a long history
// costs no more than it shows.
type list[T any] struct {
	length int
	at     func(i int) T
}

func listOf[S, T any](sources []S, convert func(S) T) list[T] {
	return list[T]{len(sources), func(i int) T { return convert(sources[i]) }}
}

func (l list[T]) Len() int { return l.length }

func (l list[T]) Index(i int) reflect.Value { return reflect.ValueOf(l.at(i)) }

// A sequence is a list or a reflected slice.
type sequence interface {
	Len() int
	Index(i int) reflect.Value
}

// export answers an api/json request with a view.
func (s *Server) export(c call, object any) reply {
	depth, _ := strconv.Atoi(c.Form.Get("depth")) // Absent means zero.
	var p pruner = byDepth(1 - depth)
	if c.Form.Has("tree") {
		t, err := parseTree(c.Form.Get("tree"))
		if err != nil {
			return failure(http.StatusInternalServerError, err.Error())
		}
		p = t
	}
	var e encoder
	e.value(reflect.ValueOf(object), p)
	if e.err != nil {
		return failure(http.StatusInternalServerError, e.err.Error())
	}
	return reply{status: http.StatusOK, body: e.Bytes()}.
		with("Content-Type", "application/json;charset=utf-8").
		with("X-Jenkins", version).
		with("X-Jenkins-Session", fmt.Sprintf("%08x", s.boots+1))
}

type encoder struct {
	bytes.Buffer
	err error
}

func (e *encoder) value(v reflect.Value, p pruner) {
	switch v.Kind() {
	case reflect.Invalid:
		e.WriteString("null")
	case reflect.Pointer, reflect.Interface:
		e.value(v.Elem(), p)
	case reflect.Func:
		e.value(v.Call(nil)[0], p)
	case reflect.Slice:
		e.sequence(v, p)
	case reflect.Struct:
		if l, ok := reflect.TypeAssert[sequence](v); ok {
			e.sequence(l, p)
		} else {
			e.object(v, p)
		}
	default:
		text, err := json.Marshal(v.Interface())
		if err != nil {
			e.err = err
		}
		e.Write(text)
	}
}

func (e *encoder) sequence(l sequence, p pruner) {
	from, to := p.bounds()
	e.WriteByte('[')
	for i := from; i < min(to, l.Len()); i++ {
		if i > from {
			e.WriteByte(',')
		}
		e.value(l.Index(i), p)
	}
	e.WriteByte(']')
}

func (e *encoder) object(v reflect.Value, p pruner) {
	e.WriteByte('{')
	separator := ""
	for _, prop := range propertiesOf(v.Type()) {
		field, inner := v.FieldByIndex(prop.index), p.descend(prop)
		if prop.name == "_class" {
			inner = p // No pruner removes it.
		}
		if inner == nil || prop.optional && field.IsZero() {
			continue
		}
		e.WriteString(separator + `"` + prop.name + `":`)
		e.value(field, inner)
		separator = ","
	}
	e.WriteByte('}')
}
