package openapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/routers"
)

// description keeps the document as raw text and parses an operation only when
// it is first used. Parsing all 13 MB would outlast most test runs.
type description struct {
	version    json.RawMessage
	templates  []template
	components map[string]object // by section, such as "schemas"

	mu     sync.Mutex
	routes map[string]*routers.Route // by method and path
}

func load(path string) (*description, error) {
	raw, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	top := split(raw)
	d := &description{
		version:    top["openapi"],
		templates:  templatesOf(split(top["paths"])),
		components: map[string]object{},
		routes:     map[string]*routers.Route{},
	}
	if d.version == nil || len(d.templates) == 0 {
		return nil, errors.New("not an OpenAPI description in JSON")
	}
	for section, members := range split(top["components"]) {
		if section != "examples" {
			d.components[section] = split(members)
		}
	}
	return d, nil
}

// route returns nil if the path has no such method.
func (d *description) route(method string, t template) (*routers.Route, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	key := method + " " + t.path
	if route, known := d.routes[key]; known {
		return route, nil
	}
	operation := split(t.item)[strings.ToLower(method)]
	if operation == nil {
		return nil, nil
	}
	pruned, err := json.Marshal(struct {
		Version    json.RawMessage   `json:"openapi"`
		Paths      map[string]object `json:"paths"`
		Components map[string]object `json:"components"`
	}{d.version, map[string]object{t.path: {strings.ToLower(method): operation}}, d.reachable(operation)})
	if err != nil {
		return nil, fmt.Errorf("pruning the description to %s: %w", key, err)
	}
	doc, err := openapi3.NewLoader().LoadFromData(pruned)
	if err != nil {
		return nil, fmt.Errorf("loading %s: %w", key, err)
	}
	item := doc.Paths.Value(t.path)
	d.routes[key] = &routers.Route{Spec: doc, Path: t.path, PathItem: item, Method: method, Operation: item.GetOperation(method)}
	return d.routes[key], nil
}

var reference = regexp.MustCompile(`"#/components/([^/"]+)/([^/"]+)`)

// reachable returns the components that text refers to, directly or not.
func (d *description) reachable(text []byte) map[string]object {
	found := map[string]object{}
	for queue := [][]byte{text}; len(queue) > 0; queue = queue[1:] {
		for _, match := range reference.FindAllSubmatch(queue[0], -1) {
			section, name := string(match[1]), string(match[2])
			if found[section][name] != nil {
				continue
			}
			component := d.components[section][name]
			if section == "examples" {
				component = json.RawMessage(`{"value":0}`) // they are large and decide nothing
			}
			if found[section] == nil {
				found[section] = object{}
			}
			found[section][name] = component
			queue = append(queue, component)
		}
	}
	return found
}

type object map[string]json.RawMessage

// split cuts a JSON object into its members without parsing them, which under
// the race detector is many times quicker than encoding/json. It checks no
// syntax; the members that get used are parsed properly later.
func split(raw []byte) object {
	members := object{}
	var name string
	depth, start := 0, 0 // start is 0 between members
	for i := 0; i < len(raw); i++ {
		switch c := raw[i]; c {
		case '"':
			end := closingQuote(raw, i)
			if depth == 1 && start == 0 {
				name = string(raw[i+1 : end])
			}
			i = end
		case ':':
			if depth == 1 {
				start = i + 1
			}
		case '{', '[':
			depth++
		case ',', '}', ']':
			if depth == 1 && start != 0 {
				members[name], start = bytes.TrimSpace(raw[start:i]), 0
			}
			if c != ',' {
				depth--
			}
		}
	}
	return members
}

func closingQuote(raw []byte, opening int) int {
	for i := opening + 1; i < len(raw); i++ {
		switch raw[i] {
		case '\\':
			i++
		case '"':
			return i
		}
	}
	return len(raw)
}
