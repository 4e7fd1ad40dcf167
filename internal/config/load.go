package config

import (
	"fmt"
	"reflect"

	"go.yaml.in/yaml/v4"
)

// Limits on one config file, and on one project.
const (
	MaxFileSize = 1 << 20
	MaxNodes    = 100_000 // with every alias written out
	MaxText     = 8 << 20 // bytes of keys and values, likewise
	MaxDepth    = 100     // lists and mappings within each other, as written
	MaxVariants = 1000
)

// File is a config file's name and content.
type File struct {
	Name string
	Text []byte
}

// Parse checks the projects of the files. Its error is of type Faults.
func Parse(files ...File) ([]*Project, error) {
	r := newReader()
	var projects []*Project
	for _, file := range files {
		projects = append(projects, r.file(file)...)
	}
	r.checkDistinct(projects)
	if len(r.faults) > 0 {
		return nil, r.faults.sorted()
	}
	return projects, nil
}

// reader decodes and checks projects, collecting faults as it goes.
type reader struct {
	source string        // the name of the file being read
	places map[any]Place // by the address of a decoded value
	broken map[any]bool  // values that could not be decoded, and so get no second fault
	faults Faults

	templates map[*string]template // the placeholders of each text that has been checked
	effort    int                  // the work spent on suggestions so far: see maxEffort
}

func newReader() *reader {
	return &reader{places: map[any]Place{}, broken: map[any]bool{}, templates: map[*string]template{}}
}

func (r *reader) file(file File) []*Project {
	r.source = file.Name
	documents, ok := r.documents(file.Text)
	if ok && len(documents) == 0 {
		r.faultAt(1, 1, "the file holds no Project")
	}
	var projects []*Project
	left := allowance{MaxNodes, MaxText}
	for _, root := range documents {
		if limit := left.spend(root, 0); limit != "" {
			r.faultAt(root.Line, root.Column, "with its aliases written out, the file is over the limit of %s", limit)
			break
		}
		project := &Project{}
		r.decode(root, reflect.ValueOf(project).Elem(), "")
		if !r.broken[project] {
			// Only a config with no faults is shown on the dashboard, so a faulty one is not dumped.
			if r.check(project); len(r.faults) == 0 {
				text, _ := yaml.Dump(root) // what was just read can be written
				project.source = Source{file.Name, string(text)}
			}
			projects = append(projects, project)
		}
	}
	return projects
}

// allowance is what a file may still hold, with its aliases written out.
type allowance struct{ nodes, bytes int }

// spend subtracts n and its descendants from the allowance, and names the limit that this exceeds, if any. The
// limit also stops an alias that refers to itself.
func (a *allowance) spend(n *yaml.Node, depth int) (limit string) {
	a.nodes, a.bytes = a.nodes-1, a.bytes-len(n.Value)
	switch {
	case a.nodes < 0:
		return fmt.Sprintf("%d YAML nodes", MaxNodes)
	case a.bytes < 0:
		return fmt.Sprintf("%d MiB", MaxText>>20)
	case depth > MaxDepth:
		return fmt.Sprintf("%d levels of nesting", MaxDepth)
	case n.Alias != nil:
		return a.spend(n.Alias, 0)
	}
	for _, child := range n.Content {
		if limit := a.spend(child, depth+1); limit != "" {
			return limit
		}
	}
	return ""
}

func (r *reader) faultAt(line, column int, format string, args ...any) {
	r.faults = append(r.faults, newFault(Place{r.source, line, column}, format, args...))
}

// fault reports a fault at the first of the values that is written in the file, so that a missing key is
// blamed on its parent. The values are pointers into the decoded project.
func (r *reader) fault(values []any, format string, args ...any) {
	for _, value := range values {
		if r.broken[value] {
			return
		}
		if place, ok := r.places[value]; ok {
			r.faults = append(r.faults, newFault(place, format, args...))
			return
		}
	}
	r.faultAt(1, 1, format, args...)
}

func at(values ...any) []any { return values }

// written reports whether the file sets the value that this pointer leads to.
func (r *reader) written(value any) bool {
	_, ok := r.places[value]
	return ok
}
