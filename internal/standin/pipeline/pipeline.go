// Package pipeline runs a declarative Jenkinsfile on this machine, for tests.
// Its shell steps really run, and the result is what Jenkins would keep of the
// build: the console log, the test report and the archived files.
//
// It knows only the part of the language that examples/Jenkinsfile uses, and
// refuses anything else, so that no part of a file is passed over in silence.
// It follows the source of Jenkins and of its declarative pipeline, durable task,
// credentials binding, git and JUnit plugins. It has not been compared with a live server.
package pipeline

import "slices"

// Pipeline is a Jenkinsfile that has been read.
type Pipeline struct {
	// Parameters are the string parameters that it declares.
	Parameters []Parameter
	// Environment holds the variables of its environment section.
	Environment map[string]string

	stages []stage
}

// Parameter is a declared string parameter.
type Parameter struct{ Name, Default string }

type stage struct {
	name   string
	steps  []step
	always []step // its post section
}

// Parse reads a Jenkinsfile.
func Parse(source string) (*Pipeline, error) {
	r, p := newReader(source), &Pipeline{Environment: map[string]string{}}
	file := &node{line: 1, text: "the file", body: r.statements("")}
	root := r.sections(file, []string{"pipeline"})["pipeline"]
	if r.err != nil {
		return nil, r.err
	}
	sections := r.sections(root, []string{"agent", "options", "stages"}, "parameters", "environment")
	for _, n := range sections["agent"].body {
		r.call(n, "label", signature{"": stringKind}, "")
	}
	r.options(sections["options"])
	for _, n := range sections["parameters"].body {
		args := r.call(n, "string", signature{"name": stringKind, "defaultValue": stringKind, "description": stringKind}, "name")
		p.Parameters = append(p.Parameters, Parameter{args["name"].text, args["defaultValue"].text})
	}
	for _, n := range sections["environment"].body {
		if n.kind != assignmentKind || n.args[0].kind != stringKind {
			r.fail(n.line, "expected NAME = 'value'")
			break
		}
		p.Environment[n.text] = n.args[0].text
	}
	for _, n := range sections["stages"].body {
		p.stages = append(p.stages, r.stage(n))
	}
	if r.err != nil {
		return nil, r.err
	}
	return p, nil
}

// options only checks them, as none changes what happens in a build here.
func (r *reader) options(section *node) {
	skipsCheckout := false
	for _, n := range section.body {
		switch n.text {
		case "skipDefaultCheckout", "disableRestartFromStage":
			r.call(n, n.text, nil)
			skipsCheckout = skipsCheckout || n.text == "skipDefaultCheckout"
		case "buildDiscarder":
			rotator := r.call(n, n.text, signature{"": callKind}, "")[""]
			r.call(rotator, "logRotator", signature{"daysToKeepStr": stringKind}, "daysToKeepStr")
		default:
			r.fail(n.line, "unknown option %s", n.text)
		}
	}
	if !skipsCheckout {
		r.fail(section.line, "options needs skipDefaultCheckout(), as there is no default checkout here")
	}
}

func (r *reader) stage(n *node) stage {
	if n.text != "stage" {
		r.fail(n.line, "expected stage, found %s", n.text)
	}
	s := stage{name: r.bind(n, signature{"": stringKind}, "")[""].text}
	sections := r.sections(n, []string{"steps"}, "post")
	s.steps = r.steps(sections["steps"])
	if post := sections["post"]; post.body != nil {
		s.always = r.steps(r.sections(post, []string{"always"})["always"])
	}
	return s
}

// sections gives the blocks in a block by name. One that is absent is an empty node.
func (r *reader) sections(parent *node, required []string, optional ...string) map[string]*node {
	found := map[string]*node{}
	for _, name := range slices.Concat(required, optional) {
		found[name] = &node{}
	}
	for _, n := range parent.body {
		switch {
		case found[n.text] == nil:
			r.fail(n.line, "unknown section %s in %s", n.text, parent.text)
		case found[n.text].body != nil:
			r.fail(n.line, "%s has a second %s", parent.text, n.text)
		case len(n.body) == 0 || len(n.args) > 0:
			r.fail(n.line, "%s takes no arguments, and a block that is not empty", n.text)
		}
		found[n.text] = n
	}
	for _, name := range required {
		if found[name].body == nil {
			r.fail(parent.line, "%s needs %s", parent.text, name)
		}
	}
	return found
}

// A signature gives the kind of each argument by name. The positional one is "".
type signature map[string]kind

// call checks that n calls name without a block, and gives its arguments.
func (r *reader) call(n *node, name string, takes signature, required ...string) map[string]*node {
	if n.kind != callKind || n.text != name {
		r.fail(n.line, "expected a call of %s, found %s", name, n.text)
	} else if n.body != nil {
		r.fail(n.line, "%s takes no block", name)
	}
	return r.bind(n, takes, required...)
}

// bind gives a call's arguments by name. One that is absent is an empty node.
func (r *reader) bind(n *node, takes signature, required ...string) map[string]*node {
	args := map[string]*node{}
	for key := range takes {
		args[key] = &node{}
	}
	for _, arg := range n.args {
		switch {
		case takes[arg.key] == "":
			r.fail(arg.line, "%s has an unknown %s", n.text, argumentName(arg.key))
		case args[arg.key].kind != "":
			r.fail(arg.line, "%s has a second %s", n.text, argumentName(arg.key))
		case arg.kind != takes[arg.key]:
			r.fail(arg.line, "the %s of %s must be %s", argumentName(arg.key), n.text, takes[arg.key])
		default:
			args[arg.key] = arg
		}
	}
	for _, key := range required {
		if args[key].kind == "" {
			r.fail(n.line, "%s needs the %s", n.text, argumentName(key))
		}
	}
	return args
}

func argumentName(key string) string {
	if key == "" {
		return "positional argument"
	}
	return "argument " + key
}
