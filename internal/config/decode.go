package config

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"
)

// asTyped tags the values of a Map, which are passed on exactly as the admin wrote them.
const asTyped reflect.StructTag = `as:"typed"`

// decode fills v from n. The YAML library's own decoding does not keep values as typed or mappings in order,
// and does not record each value's position, which the checks need for their messages.
func (r *reader) decode(n *yaml.Node, v reflect.Value, tag reflect.StructTag) {
	n = resolve(n)
	r.places[v.Addr().Interface()] = Place{r.source, n.Line, n.Column}
	if problem := r.fill(n, v, tag); problem != "" {
		r.broken[v.Addr().Interface()] = true
		r.faultAt(n.Line, n.Column, "%s", problem)
	}
}

func (r *reader) fill(n *yaml.Node, v reflect.Value, tag reflect.StructTag) (problem string) {
	nested := !isParsed(v.Type()) && (v.Kind() == reflect.Struct || v.Kind() == reflect.Slice)
	switch {
	case nested && isNull(n):
	case !nested:
		return scalar(n, v, tag)
	case v.Type() == reflect.TypeFor[Meanings]() && n.Kind != yaml.SequenceNode:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		return scalar(n, v.Index(0), "")
	case v.Kind() == reflect.Slice && !isMap(v.Type()):
		if n.Kind != yaml.SequenceNode {
			return "expected a list, such as [a, b], but found " + describe(n)
		}
		v.Set(reflect.MakeSlice(v.Type(), len(n.Content), len(n.Content)))
		for i, item := range n.Content {
			r.decode(item, v.Index(i), itemTag(tag))
		}
	case n.Kind != yaml.MappingNode:
		return "expected keys with values, but found " + describe(n)
	case isMap(v.Type()):
		pairs := r.pairs(n)
		v.Set(reflect.MakeSlice(v.Type(), len(pairs), len(pairs)))
		for i, pair := range pairs {
			r.decode(pair.key, v.Index(i).FieldByName("Key"), "")
			r.decode(pair.value, v.Index(i).FieldByName("Value"), asTyped)
		}
	default:
		r.fields(n, v)
	}
	return ""
}

// itemTag gives a list's items the words that the list's tag allows.
func itemTag(list reflect.StructTag) reflect.StructTag {
	if list.Get("enum") == "" {
		return ""
	}
	return list
}

func (r *reader) fields(n *yaml.Node, v reflect.Value) {
	fields := fieldsOf(v.Type())
	for _, pair := range r.pairs(n) {
		field, ok := fields.Get(pair.key.Value)
		if !ok {
			r.faultAt(pair.key.Line, pair.key.Column, "unknown key %q%s",
				pair.key.Value, r.suggest(pair.key.Value, fields.keys))
			continue
		}
		target := v.FieldByIndex(field.Index)
		r.decode(pair.value, target, field.Tag)
		// Programs that write YAML, such as Helm, give null for a key with nothing after it.
		if target.Kind() == reflect.String && isNull(resolve(pair.value)) && !slices.Contains(requiredKeys[v.Type()], pair.key.Value) {
			target.SetString("")
		}
	}
}

// fieldsOf lists a struct's fields by their YAML keys.
func fieldsOf(t reflect.Type) Map[reflect.StructField] {
	var fields Map[reflect.StructField]
	for field := range t.Fields() {
		key := field.Tag.Get("yaml")
		if !field.IsExported() {
			continue
		}
		if key != ",inline" {
			fields = append(fields, Entry[reflect.StructField]{key, field})
			continue
		}
		for _, inner := range fieldsOf(field.Type) {
			inner.Value.Index = slices.Concat(field.Index, inner.Value.Index)
			fields = append(fields, inner)
		}
	}
	return fields
}

type pair struct{ key, value *yaml.Node }

// pairs lists a mapping's own keys, then those that "<<" merges in.
func (r *reader) pairs(n *yaml.Node) (pairs []pair) {
	listed := map[string]bool{}
	var add func(n *yaml.Node)
	add = func(n *yaml.Node) {
		var own []pair
		merged := n.Content
		switch n.Kind {
		case yaml.MappingNode:
			own, merged = r.ownPairs(n)
		case yaml.SequenceNode:
		default:
			r.faultAt(n.Line, n.Column, `"<<" merges keys with values, but found %s`, describe(n))
		}
		for _, pair := range own {
			if !listed[pair.key.Value] {
				listed[pair.key.Value] = true
				pairs = append(pairs, pair)
			}
		}
		for _, other := range merged {
			add(resolve(other))
		}
	}
	add(n)
	return pairs
}

// ownPairs splits a mapping into its own pairs and the nodes that its "<<" merges in.
func (r *reader) ownPairs(n *yaml.Node) (own []pair, merged []*yaml.Node) {
	seen := map[string]*yaml.Node{}
	for both := range slices.Chunk(n.Content, 2) {
		key, value := resolve(both[0]), both[1]
		switch first := seen[key.Value]; {
		case key.ShortTag() == "!!merge":
			merged = append(merged, value)
		case first != nil:
			r.faultAt(key.Line, key.Column, "key %q is already set on line %d", key.Value, first.Line)
		default:
			seen[key.Value] = key
			own = append(own, pair{key, value})
		}
	}
	return own, merged
}

// parsed is implemented by the types that parse themselves from a scalar.
type parsed interface {
	parse(text string) (problem string)
}

func scalar(n *yaml.Node, v reflect.Value, tag reflect.StructTag) (problem string) {
	if n.Kind == yaml.MappingNode && n.Style&yaml.FlowStyle != 0 {
		return `expected a single value; put quotes round one that starts with a placeholder, as in "{sha}"`
	}
	if n.Kind != yaml.ScalarNode {
		return "expected a single value, but found " + describe(n)
	}
	switch target := v.Addr().Interface().(type) {
	case *string:
		*target = n.Value
		// After | or >, the line's end is part of the value, and no name, path or pattern would match with it.
		if tag != asTyped && n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
			*target = strings.TrimRight(n.Value, "\n")
		}
		if words, ok := tag.Lookup("enum"); ok {
			return oneOf(target, strings.Split(words, ","))
		}
	case parsed:
		if problem := target.parse(n.Value); problem != "" {
			return problem + ", but found " + describe(n)
		}
	case *int:
		var err error
		if *target, err = strconv.Atoi(n.Value); err != nil || *target < 0 {
			return "expected a whole number, but found " + describe(n)
		}
	case **int:
		*target = new(int)
		return scalar(n, v.Elem(), tag)
	case *bool:
		switch strings.ToLower(n.Value) {
		case "true", "yes", "on":
			*target = true
		case "false", "no", "off":
		default:
			return "expected true or false, but found " + describe(n)
		}
	case *time.Duration:
		d, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(n.Value, " ", "")))
		if err != nil || d <= 0 {
			return "expected a length of time above zero, such as 90m or 8h, but found " + describe(n)
		}
		*target = d
	}
	return ""
}

// oneOf replaces *word by the allowed word that it spells in any letter case.
func oneOf(word *string, allowed []string) (problem string) {
	for _, candidate := range allowed {
		if strings.EqualFold(*word, candidate) {
			*word = candidate
			return ""
		}
	}
	return fmt.Sprintf("expected %s, but found %q", strings.Join(allowed, " or "), *word)
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Alias != nil {
		return n.Alias
	}
	return n
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

func describe(n *yaml.Node) string {
	switch n.Kind {
	case yaml.MappingNode:
		return "keys with values"
	case yaml.SequenceNode:
		return "a list"
	default:
		return fmt.Sprintf("%.60q", n.Value)
	}
}
