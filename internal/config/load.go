package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Limits on one config file, and on one project.
const (
	MaxFileSize = 1 << 20
	MaxNodes    = 100_000 // with every alias written out
	MaxVariants = 1000
)

// File is a config file's name and content.
type File struct {
	Name string
	Text []byte
}

// Parse checks the projects of the files. Its error is of type Faults.
func Parse(files ...File) ([]*Project, error) {
	r := &reader{places: map[any]Place{}, broken: map[any]bool{}}
	var projects []*Project
	for _, file := range files {
		projects = append(projects, r.file(file)...)
	}
	r.distinct(projects)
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
}

func (r *reader) file(file File) []*Project {
	r.source = file.Name
	documents, ok := r.documents(file.Text)
	if ok && len(documents) == 0 {
		r.faultAt(1, 1, "the file holds no Project")
	}
	var projects []*Project
	budget := MaxNodes
	for _, root := range documents {
		if budget = spend(root, budget); budget < 0 {
			r.faultAt(root.Line, root.Column,
				"with its aliases written out, the file is over the limit of %d YAML nodes", MaxNodes)
			break
		}
		project := &Project{}
		r.decode(root, reflect.ValueOf(project).Elem(), "")
		if !r.broken[project] {
			// Only a sound document is sure to be shallow, and so cheap to write out.
			if r.check(project); len(r.faults) == 0 {
				text, _ := yaml.Dump(root) // what was just read can be written
				project.source = Source{file.Name, string(text)}
			}
			projects = append(projects, project)
		}
	}
	return projects
}

// documents returns the root of each document that is not empty, up to the
// first error of syntax.
func (r *reader) documents(text []byte) (roots []*yaml.Node, ok bool) {
	if len(text) > MaxFileSize {
		r.faultAt(1, 1, "the file is over the limit of %d MiB", MaxFileSize>>20)
		return nil, false
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return slices.DeleteFunc(roots, isNull), true
		}
		if err != nil {
			r.syntax(err, text)
			return slices.DeleteFunc(roots, isNull), false
		}
		roots = append(roots, document.Content...)
	}
}

func (r *reader) syntax(err error, text []byte) {
	load, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		r.faultAt(1, 1, "not valid YAML: %v", err)
		return
	}
	message := load.Message
	if load.ContextMsg != "" && load.ContextMark.Line > 0 {
		message += fmt.Sprintf(" (%s from line %d)", load.ContextMsg, load.ContextMark.Line)
	}
	// The parser's words are no help with a character that cannot be seen.
	if lines := strings.Split(string(text), "\n"); load.Mark.Line >= 1 && load.Mark.Line <= len(lines) {
		before := lines[max(load.Mark.Line-2, 0):load.Mark.Line]
		if strings.HasPrefix(strings.TrimLeft(lines[load.Mark.Line-1], " "), "\t") {
			message = "the line is indented with a tab; use spaces"
		} else if i := slices.IndexFunc(before, func(line string) bool { return strings.Contains(line, "\u00a0") }); i >= 0 {
			message = fmt.Sprintf("line %d holds a no-break space; use a plain one", load.Mark.Line-len(before)+1+i)
		}
	}
	r.faultAt(max(load.Mark.Line, 1), max(load.Mark.Column, 1), "not valid YAML: %s", message)
}

// spend takes the nodes under n from budget, following aliases, and stops once
// the budget is below zero. That also ends an alias that refers to itself.
func spend(n *yaml.Node, budget int) int {
	if budget--; budget >= 0 && n.Alias != nil {
		return spend(n.Alias, budget)
	}
	for _, child := range n.Content {
		if budget < 0 {
			break
		}
		budget = spend(child, budget)
	}
	return budget
}

func (r *reader) faultAt(line, column int, format string, args ...any) {
	r.faults = append(r.faults, Fault{Place{r.source, line, column}, fmt.Sprintf(format, args...)})
}

// fault reports at the first of the values that the file spells out, so that a
// missing key is blamed on its parent.
func (r *reader) fault(values []any, format string, args ...any) {
	for _, value := range values {
		if r.broken[value] {
			return
		}
		if place, ok := r.places[value]; ok {
			r.faults = append(r.faults, Fault{place, fmt.Sprintf(format, args...)})
			return
		}
	}
	r.faultAt(1, 1, format, args...)
}

func at(values ...any) []any { return values }

func (r *reader) written(value any) bool {
	_, ok := r.places[value]
	return ok
}
