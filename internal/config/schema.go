package config

import (
	"encoding/json"
	"reflect"
	"strings"
	"time"
)

// schema is the part of JSON Schema that the config needs.
type schema struct {
	Dialect    string             `json:"$schema,omitempty"`
	Title      string             `json:"title,omitempty"`
	Type       types              `json:"type"`
	Enum       []string           `json:"enum,omitempty"`
	Pattern    string             `json:"pattern,omitempty"`
	Minimum    *int               `json:"minimum,omitempty"`
	Required   []string           `json:"required,omitempty"`
	Items      *schema            `json:"items,omitempty"`
	Properties map[string]*schema `json:"properties,omitempty"`
	Additional any                `json:"additionalProperties,omitempty"` // false, or a *schema
}

type types []string

func (t types) MarshalJSON() ([]byte, error) {
	if len(t) == 1 {
		return json.Marshal(t[0])
	}
	return json.Marshal([]string(t))
}

// requiredKeys leaves out jenkins.path, which may stand on the project or on each job.
var requiredKeys = map[reflect.Type][]string{
	reflect.TypeFor[Project]():  {"spec"},
	reflect.TypeFor[Spec]():     {"repository", "jobs"},
	reflect.TypeFor[Job]():      {"name"},
	reflect.TypeFor[Artifact](): {"path"},
}

// measures are the types that are written as a number with a unit.
var measures = map[reflect.Type]*schema{
	reflect.TypeFor[time.Duration](): {Type: types{"string"}, Pattern: `^([0-9.]+ *([hH]|[mM]|[nuµmNUM]?[sS]) *)+$`},
	reflect.TypeFor[Size]():          {Type: types{"string", "integer"}, Pattern: `^[0-9.]+ *([kKmMgGtTpPeE][iI]?)?[bB]?$`, Minimum: new(1)},
	reflect.TypeFor[Growth]():        {Type: types{"string"}, Pattern: `^[0-9.]+ *(%|[bB]|[kKmMgGtTpPeE][iI]?[bB]?)$`},
}

// Schema returns the JSON Schema of a Project, made from the types that the
// decoder fills. It is in draft 7, the newest that editors widely know.
func Schema() ([]byte, error) {
	root := schemaOf(reflect.TypeFor[Project](), "", false)
	root.Dialect, root.Title = "http://json-schema.org/draft-07/schema#", "ci-bot Project"
	text, err := json.MarshalIndent(root, "", "  ")
	return append(text, '\n'), err
}

// schemaOf describes a type. Like the decoder, it takes a key with nothing
// after it for an empty list or mapping. Under a Map stand the admin's own
// values, which YAML may read as numbers or booleans: 10.10, or true.
func schemaOf(t reflect.Type, tag reflect.StructTag, inMap bool) *schema {
	switch {
	case t.Kind() == reflect.Pointer:
		return schemaOf(t.Elem(), tag, inMap)
	case measures[t] != nil:
		return measures[t]
	case isParsed(t):
		return &schema{Type: types{"string", "number"}}
	case t == reflect.TypeFor[Meanings]():
		return &schema{Type: types{"string", "array"}, Items: &schema{Type: types{"string"}}}
	case isMap(t):
		return &schema{Type: types{"object", "null"}, Additional: schemaOf(mapValue(t), "", true)}
	case t.Kind() == reflect.Slice:
		return &schema{Type: types{"array", "null"}, Items: schemaOf(t.Elem(), itemTag(tag), inMap)}
	case t.Kind() == reflect.Struct:
		s := &schema{Type: types{"object"}, Required: requiredKeys[t], Properties: map[string]*schema{}, Additional: false}
		if s.Required == nil {
			s.Type = append(s.Type, "null")
		}
		for _, field := range fieldsOf(t) {
			s.Properties[field.Key] = schemaOf(field.Value.Type, field.Value.Tag, false)
		}
		return s
	case t.Kind() == reflect.Bool:
		return &schema{Type: types{"boolean"}}
	case reflect.Zero(t).CanInt():
		return &schema{Type: types{"integer"}, Minimum: new(0)}
	case tag.Get("enum") != "":
		return &schema{Type: types{"string"}, Enum: strings.Split(tag.Get("enum"), ",")}
	case inMap:
		return &schema{Type: types{"string", "number", "boolean"}}
	default:
		return &schema{Type: types{"string"}}
	}
}

func isParsed(t reflect.Type) bool { return reflect.PointerTo(t).Implements(reflect.TypeFor[parsed]()) }

func isMap(t reflect.Type) bool { return t.Implements(reflect.TypeFor[interface{ ordered() }]()) }

// mapValue returns V, given Map[V].
func mapValue(t reflect.Type) reflect.Type {
	value, _ := t.Elem().FieldByName("Value")
	return value.Type
}
