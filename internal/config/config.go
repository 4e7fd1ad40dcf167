// Package config turns YAML into checked projects.
//
// A project that Parse or Load returns has its defaults filled in and no
// faults: every name that it uses exists, its needs have no cycle, and its
// matrix is within the limit. Otherwise every fault is reported with its place.
package config

import (
	"slices"
	"strings"
	"time"
)

// Project is one repository's entry in the config.
type Project struct {
	APIVersion string   `yaml:"apiVersion" enum:"ci-bot/v1"`
	Kind       string   `yaml:"kind" enum:"Project"`
	Metadata   Metadata `yaml:"metadata"`
	Spec       `yaml:"spec"`

	source Source
}

// Source is a project's document, as it was loaded.
type Source struct{ File, Text string }

// Source gives the project's document.
func (p *Project) Source() Source { return p.source }

// Teams lists the teams that have a role.
func (a Access) Teams() []string {
	return slices.Concat(a.Admins.Teams, a.Committers.Teams, a.Triagers.Teams)
}

// Metadata names a project.
type Metadata struct {
	Name string `yaml:"name"`
}

// Spec says what a project builds, and for whom.
type Spec struct {
	Repository    string        `yaml:"repository"`
	Mentions      []string      `yaml:"mentions"`
	SlashCommands bool          `yaml:"slashCommands"`
	Phrases       Map[Meanings] `yaml:"phrases"`
	Greeting      string        `yaml:"greeting"`
	Trigger       string        `yaml:"trigger" enum:"auto,manual,jenkins"`
	Branches      []string      `yaml:"branches"`
	StatusPrefix  string        `yaml:"statusPrefix"`
	Statuses      string        `yaml:"statuses" enum:"all,gate,checks"`
	Access        Access        `yaml:"access"`
	Gate          Gate          `yaml:"gate"`
	Merge         Merge         `yaml:"merge"`
	Failures      Failures      `yaml:"failures"`
	Breakages     Breakages     `yaml:"breakages"`
	Notify        []string      `yaml:"notify" enum:"failure,success"`
	Jenkins       Jenkins       `yaml:"jenkins"`
	Flags         `yaml:",inline"`
	PullLabels    PullLabels          `yaml:"pullLabels"`
	Options       Options             `yaml:"options"`
	Companions    Map[string]         `yaml:"companions"` // the parameter that gets each repository's pinned commit
	Axes          Map[Map[AxisValue]] `yaml:"axes"`
	Jobs          []Job               `yaml:"jobs"`
}

// Values of the keys that take one of a few words.
const (
	TriggerAuto    = "auto"
	TriggerManual  = "manual"
	TriggerJenkins = "jenkins"
	StatusesChecks = "checks"
	StatusesGate   = "gate"
	UnstablePass   = "pass"
	NotifyFailure  = "failure"
	NotifySuccess  = "success"
	ForksApprove   = "approve"
)

// GateStatus is the name of the gate's commit status.
const GateStatus = "ci-bot/gate"

// Access says who holds each role.
type Access struct {
	Admins     Group  `yaml:"admins"`
	Committers Group  `yaml:"committers"`
	Triagers   Group  `yaml:"triagers"`
	Forks      string `yaml:"forks" enum:"open,approve"`
	// CommandsPerHour is how many an author may give; 0 for no limit.
	CommandsPerHour int `yaml:"commandsPerHour"`
}

// Gate says what the gate asks for beside a pass of each required variant.
type Gate struct {
	Require []string      `yaml:"require"`
	MaxAge  time.Duration `yaml:"maxAge"`
	MinAge  time.Duration `yaml:"minAge"`
}

// Merge says how ci-bot merges.
type Merge struct {
	Method string `yaml:"method" enum:"merge,squash,rebase"`
	// MaxBehind is by how many commits the base may have moved on since a pass; nil for no limit.
	MaxBehind *int `yaml:"maxBehind"`
}

// Requires reports whether the gate waits for another system's status or check run of this name.
func (s *Spec) Requires(name string) bool {
	return slices.ContainsFunc(s.Gate.Require, func(required string) bool { return strings.EqualFold(required, name) })
}

// Group is a set of people. Any one of its three tests is enough.
type Group struct {
	Users      []string `yaml:"users"`
	Teams      []string `yaml:"teams"`
	Permission string   `yaml:"permission" enum:"read,triage,write,maintain,admin"`
}

// Jenkins says where a job's builds run.
type Jenkins struct {
	Path string `yaml:"path"`
}

// Flags is what a project, a job or an axis value adds to a build.
type Flags struct {
	CMake      Map[string] `yaml:"cmake"`
	Parameters Map[string] `yaml:"parameters"`
}

// AxisValue is one way to vary a build along an axis.
type AxisValue struct {
	Flags `yaml:",inline"`
	Only  Map[string] `yaml:"only"`
}

// Job is a named entry in a project's list.
type Job struct {
	Name          string        `yaml:"name"`
	Labels        Map[string]   `yaml:"labels"`
	Needs         []string      `yaml:"needs"`
	Matrix        Map[[]string] `yaml:"matrix"`
	Exclude       []Map[string] `yaml:"exclude"`
	Jenkins       Jenkins       `yaml:"jenkins"`
	Flags         `yaml:",inline"`
	Options       Options       `yaml:"options"`
	Timeout       time.Duration `yaml:"timeout"`
	Unstable      string        `yaml:"unstable" enum:"fail,pass"`
	Artifacts     []Artifact    `yaml:"artifacts"`
	Trigger       string        `yaml:"trigger" enum:"auto,manual"`
	RunOn         []string      `yaml:"runOn" enum:"pulls,pushes"`
	Schedule      string        `yaml:"schedule"`
	Who           string        `yaml:"who" enum:"author,triager,committer,admin"`
	Branches      []string      `yaml:"branches"`
	Paths         Paths         `yaml:"paths"`
	Reuse         bool          `yaml:"reuse"`
	MaxConcurrent int           `yaml:"maxConcurrent"`
	Optional      bool          `yaml:"optional"`
	Required      string        `yaml:"required" enum:"whenRun"`
	Replaces      []string      `yaml:"replaces"`
	PullLabels    []string      `yaml:"pullLabels"`
}

// Map is a YAML mapping that keeps the order in which it was written.
type Map[V any] []Entry[V]

// Entry is one key of a Map, with its value.
type Entry[V any] struct {
	Key   string
	Value V
}

// Get returns the value under key.
func (m Map[V]) Get(key string) (value V, ok bool) {
	for i := range m {
		if m[i].Key == key {
			return m[i].Value, true
		}
	}
	return value, false
}

// Keys lists the keys in order.
func (m Map[V]) Keys() []string { return slices.AppendSeq(make([]string, 0, len(m)), m.keys) }

func (m Map[V]) keys(yield func(string) bool) {
	for i := range m {
		if !yield(m[i].Key) {
			return
		}
	}
}

// ordered tells the decoder that this slice is written as a mapping.
func (Map[V]) ordered() {}
