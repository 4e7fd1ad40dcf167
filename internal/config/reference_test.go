package config

import (
	"reflect"
	"regexp"
	"strings"
	"testing"
)

// referenceTables says under which heading of docs/config.md a type's keys are
// listed. Any other type's keys are listed in its parent's table, with dots.
var referenceTables = map[reflect.Type]string{
	reflect.TypeFor[Project]():   "Document",
	reflect.TypeFor[Spec]():      "Project",
	reflect.TypeFor[Group]():     "Group",
	reflect.TypeFor[AxisValue](): "Axis value",
	reflect.TypeFor[Job]():       "Job",
	reflect.TypeFor[Options]():   "Options",
	reflect.TypeFor[Artifact]():  "Artifacts",
}

func TestReferenceListsEveryKeyWithItsDefault(t *testing.T) {
	listed := referenceRows(t)
	for part, heading := range referenceTables {
		for _, key := range dottedKeys(part) {
			if listed[heading][key] == "" {
				t.Errorf("docs/config.md: the table under %q lacks %s, or its default", heading, key)
			}
			delete(listed[heading], key)
		}
		for key := range listed[heading] {
			t.Errorf("docs/config.md: the table under %q lists %s, which does not exist", heading, key)
		}
		delete(listed, heading)
	}
	for heading := range listed {
		t.Errorf("docs/config.md: the keys under %q belong to no type in referenceTables", heading)
	}
}

func dottedKeys(part reflect.Type) (keys []string) {
	for _, field := range fieldsOf(part) {
		inner := field.Value.Type
		for inner.Kind() == reflect.Pointer || inner.Kind() == reflect.Slice {
			if isMap(inner) {
				inner = mapValue(inner)
			} else {
				inner = inner.Elem()
			}
		}
		if inner.Kind() != reflect.Struct || isParsed(inner) || referenceTables[inner] != "" {
			keys = append(keys, field.Key)
			continue
		}
		for _, key := range dottedKeys(inner) {
			keys = append(keys, field.Key+"."+key)
		}
	}
	return keys
}

// referenceRows reads the defaults in the tables of keys, by heading and key.
func referenceRows(t *testing.T) map[string]map[string]string {
	rows, code := map[string]map[string]string{}, regexp.MustCompile("`([^`]+)`")
	heading, inTable := "", false
	for line := range strings.Lines(committed(t, "docs/config.md")) {
		switch cells := strings.Split(line, "|"); {
		case strings.HasPrefix(line, "##"):
			heading, inTable = strings.Trim(line, "# \n"), false
		case strings.HasPrefix(line, "| Key | Default |"):
			if inTable = true; rows[heading] == nil {
				rows[heading] = map[string]string{}
			}
		case inTable && len(cells) > 3:
			for _, key := range code.FindAllStringSubmatch(cells[1], -1) {
				rows[heading][key[1]] = strings.TrimSpace(cells[2])
			}
		default:
			inTable = false
		}
	}
	return rows
}
