package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Settings spells out a part of the config, such as a Job, as text by dotted
// key. What is empty is left out, and so is all under the keys to omit.
func Settings(part any, omit ...string) map[string]string {
	settings := map[string]string{}
	var walk func(key string, v reflect.Value)
	walk = func(key string, v reflect.Value) {
		under := func(name string) string { return strings.TrimPrefix(key+"."+name, ".") }
		if v = reflect.Indirect(v); !v.IsValid() || slices.Contains(omit, key) {
			return
		}
		switch t := v.Type(); {
		case isMap(t):
			for _, entry := range v.Seq2() {
				walk(under(entry.FieldByName("Key").String()), entry.FieldByName("Value"))
			}
		case t.Kind() == reflect.Struct && !isParsed(t):
			for _, field := range fieldsOf(t) {
				walk(under(field.Key), v.FieldByIndex(field.Value.Index))
			}
		default:
			if text := spell(v); text != "" {
				settings[key] = text
			}
		}
	}
	walk("", reflect.ValueOf(part))
	return settings
}

func spell(v reflect.Value) string {
	switch value := v.Interface().(type) {
	case bool, int:
		return fmt.Sprint(value)
	case Growth:
		return value.Text
	case Size:
		if value > 0 {
			return fmt.Sprintf("%d bytes", value) // its String rounds, and would hide a small change
		}
	}
	if v.IsZero() || v.Kind() == reflect.Slice && v.Len() == 0 {
		return ""
	}
	return fmt.Sprint(v.Interface())
}
