package pipeline

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
)

// Agent is the machine that a build runs on.
type Agent struct {
	// Workspace is an absolute path. It may hold an earlier build's files.
	// Scripts and credentials go in a folder beside it, whose name ends in "@tmp".
	Workspace string
	// Environment is all that a script inherits, so it must have PATH.
	Environment map[string]string
	// Credentials are Jenkins's, by id.
	Credentials map[string]Credential
}

// Credential is of the kind "Username with password".
type Credential struct{ Username, Password string }

// Outcome is what Jenkins keeps of a build.
type Outcome struct {
	Result string // SUCCESS, UNSTABLE or FAILURE
	// Log is the console between the "Started by" and the "Finished:" line.
	Log       string
	Artifacts map[string][]byte // by relative path
	Tests     []TestCase
}

// An abort is a failure of the build, as opposed to one of this package.
type abort string

func (a abort) Error() string { return string(a) }

// build is a build under way.
type build struct {
	Agent
	env      map[string]string
	secrets  []string // masked in the log
	log      strings.Builder
	outcome  Outcome
	unstable bool
}

// Run runs one build. A build that fails is an outcome; an error means that it could not be run.
func (p *Pipeline) Run(ctx context.Context, agent Agent, parameters map[string]string) (Outcome, error) {
	b := &build{Agent: agent, env: map[string]string{}, outcome: Outcome{Result: "SUCCESS", Artifacts: map[string][]byte{}}}
	if err := b.setEnvironment(p, parameters); err != nil {
		return Outcome{}, err
	}
	if err := os.MkdirAll(b.temporary(), 0o700); err != nil {
		return Outcome{}, err
	}
	b.println("[Pipeline] Start of Pipeline")
	err := b.block("node", "Running on agent in "+b.Workspace+"\n[Pipeline] {", func() error {
		if len(p.Environment) == 0 {
			return b.stages(ctx, p.stages)
		}
		return b.block("withEnv", "[Pipeline] {", func() error { return b.stages(ctx, p.stages) })
	})
	b.println("[Pipeline] End of Pipeline")

	var failure abort
	switch {
	case errors.As(err, &failure):
		b.println("ERROR: " + failure.Error())
		b.outcome.Result = "FAILURE"
	case err != nil:
		return Outcome{}, err
	case b.unstable:
		b.outcome.Result = "UNSTABLE"
	}
	b.outcome.Log = b.log.String()
	return b.outcome, nil
}

// setEnvironment passes on only declared parameters and, as Jenkins does, leaves an empty variable unset.
func (b *build) setEnvironment(p *Pipeline, parameters map[string]string) error {
	set := map[string]string{"WORKSPACE": b.Workspace, "WORKSPACE_TMP": b.temporary()}
	for _, declared := range p.Parameters {
		value, sent := parameters[declared.Name]
		if !sent {
			value = declared.Default
		}
		if strings.Contains(value, "$") {
			return fmt.Errorf("the parameter %s holds a $, which Jenkins would expand and this package does not", declared.Name)
		}
		set[declared.Name] = value
	}
	maps.Copy(b.env, b.Environment)
	maps.Copy(b.env, set)
	maps.Copy(b.env, p.Environment)
	maps.DeleteFunc(b.env, func(_, value string) bool { return value == "" })
	return nil
}

func (b *build) temporary() string { return b.Workspace + "@tmp" }

func (b *build) print(text string) {
	for _, secret := range b.secrets {
		text = strings.ReplaceAll(text, secret, "****")
	}
	b.log.WriteString(text)
}

func (b *build) println(line string) { b.print(line + "\n") }

// block logs a step that has a body. The opening is what follows the step's name.
func (b *build) block(name, opening string, body func() error) error {
	b.println("[Pipeline] " + name + "\n" + opening)
	err := body()
	b.println("[Pipeline] }\n[Pipeline] // " + name)
	return err
}

// stages returns the first failure. The stages after it are skipped, with their post sections.
func (b *build) stages(ctx context.Context, stages []stage) (first error) {
	for _, s := range stages {
		first = b.block("stage", "[Pipeline] { ("+s.name+")", func() error {
			if first != nil {
				b.println(`Stage "` + s.name + `" skipped due to earlier failure(s)` + "\n[Pipeline] getContext")
				return first
			}
			return b.stage(ctx, s)
		})
	}
	return first
}

func (b *build) stage(ctx context.Context, s stage) error {
	err := b.steps(ctx, s.steps)
	var failure abort
	if s.always == nil || err != nil && !errors.As(err, &failure) {
		return err
	}
	b.println("Post stage")
	postErr := b.steps(ctx, s.always)
	if errors.As(postErr, &failure) {
		// Jenkins adds a stack trace. An earlier failure stays the build's.
		b.println("Error when executing always post condition:\nhudson.AbortException: " + failure.Error())
	}
	if postErr == nil || err != nil && errors.As(postErr, &failure) {
		return err
	}
	return postErr
}

func (b *build) steps(ctx context.Context, steps []step) error {
	for _, run := range steps {
		if err := run(ctx, b); err != nil {
			return err
		}
	}
	return nil
}

func (b *build) environ() (all []string) {
	for _, name := range slices.Sorted(maps.Keys(b.env)) {
		all = append(all, name+"="+b.env[name])
	}
	return all
}
