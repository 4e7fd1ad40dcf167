package openapi

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/routers"
)

// template is one path of the description. kin-openapi's routers need the
// whole document and do not know that a ref may hold slashes, hence our own.
type template struct {
	path      string
	segments  []string
	literals  int
	lastParam int // index into segments, or -1
	item      []byte
}

// templatesOf puts the most literal paths first, so that pulls/comments is not
// taken for pulls/{pull_number}.
func templatesOf(paths object) []template {
	var all []template
	for path, item := range paths {
		t := template{path: path, segments: strings.Split(path, "/"), lastParam: -1, item: item}
		for i, segment := range t.segments {
			if strings.HasPrefix(segment, "{") {
				t.lastParam = i
			} else {
				t.literals++
			}
		}
		all = append(all, t)
	}
	slices.SortFunc(all, func(a, b template) int {
		return cmp.Or(cmp.Compare(b.literals, a.literals), cmp.Compare(a.path, b.path))
	})
	return all
}

func (d *description) find(method, escapedPath string) (*routers.Route, map[string]string, error) {
	segments := strings.Split(escapedPath, "/")
	for _, t := range d.templates {
		params, matched := t.match(segments)
		if !matched {
			continue
		}
		route, err := d.route(method, t)
		if err != nil {
			return nil, nil, err
		}
		if route != nil && (len(segments) == len(t.segments) || t.allowsSlashes(route.Operation)) {
			return route, params, nil
		}
	}
	return nil, nil, errors.New("no such route")
}

// match lets the last parameter take any surplus segments.
func (t template) match(segments []string) (map[string]string, bool) {
	surplus := len(segments) - len(t.segments)
	if surplus < 0 || surplus > 0 && t.lastParam < 0 {
		return nil, false
	}
	params := map[string]string{}
	for i, want := range t.segments {
		n := 1
		if i == t.lastParam {
			n += surplus
		}
		got, err := url.PathUnescape(strings.Join(segments[:n], "/"))
		segments = segments[n:]
		switch {
		case err != nil:
			return nil, false
		case strings.HasPrefix(want, "{") && got != "":
			params[strings.Trim(want, "{}")] = got
		case got != want:
			return nil, false
		}
	}
	return params, true
}

func (t template) allowsSlashes(op *openapi3.Operation) bool {
	param := op.Parameters.GetByInAndName(openapi3.ParameterInPath, strings.Trim(t.segments[t.lastParam], "{}"))
	return param != nil && param.Extensions["x-multi-segment"] == true
}
