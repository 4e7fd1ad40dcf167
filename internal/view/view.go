// Package view turns state into what the dashboard shows and the API returns.
//
// It does no I/O. Its types are the API's: their JSON keys and the values of
// their constants never change. Words come from package report, so a page says
// what the pull request says. A project that keeps its logs private shows none here.
package view

import (
	"cmp"
	"strings"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
	"ci-bot/internal/matrix"
	"ci-bot/internal/report"
)

// Viewer converts one project's state to the types of this package.
type Viewer struct{ report.Writer }

// State is how a variant or a run stands.
type State string

// The states.
const (
	Passed     State = "passed"
	Failed     State = "failed"
	Errored    State = "error"
	Building   State = "building"
	Queued     State = "queued"
	Waiting    State = "waiting"
	Cancelled  State = "cancelled"
	Dropped    State = "dropped"
	Overridden State = "overridden"
	Expired    State = "expired"
	Skipped    State = "skipped"
	NotRun     State = "notRun"
)

func stateOf(r *ci.Run) State {
	switch {
	case r.Outcome != "":
		return State(r.Outcome)
	case r.Activity() == ci.InQueue:
		return Queued
	case r.Phase == build.Building, r.Phase == build.Ended:
		return Building
	}
	return Waiting
}

// Cell is how one variant stands on a head.
type Cell struct {
	Variant     string `json:"variant"`
	State       State  `json:"state"`
	Description string `json:"description"`
	Commit      string `json:"commit,omitempty"` // set on a branch, where each variant's latest result can be for another commit
	Required    bool   `json:"required"`         // by this subject's gate
	// Exemption says why it is not required.
	Exemption ci.Exemption `json:"exemption,omitempty"`
}

func (v Viewer) cell(s ci.State, variant *matrix.Variant) Cell {
	status, text := v.VariantState(s, variant)
	requirement := s.Requirement(v.Project, variant)
	c, r := Cell{Variant: variant.Name, Description: text, Required: requirement.Required(), Exemption: requirement.Exemption}, s.Current(variant)
	switch _, overridden := s.Overrides[variant.Name]; {
	case status == "":
		c.State, c.Description = NotRun, "Not run"
	case overridden:
		c.State = Overridden
	case v.Skipped(s, variant) != "":
		c.State = Skipped
	case s.Replacement(v.Project, variant, v.Now) != nil:
		c.State = Passed
	case s.Expired(v.Project, r, v.Now):
		c.State = Expired
	default:
		c.State = stateOf(r)
	}
	return c
}

// Project is a project, with the variants that it builds.
type Project struct {
	Name       string    `json:"name"`
	Repository string    `json:"repository"`
	OpenPulls  int       `json:"openPulls"`
	Variants   []Variant `json:"variants"`
}

// Variant describes one of a project's variants.
type Variant struct {
	Name     string `json:"name"`
	Job      string `json:"job"`
	Required bool   `json:"required"` // by the gate, without being asked for
}

// Describe returns the description of the project itself.
func (v Viewer) Describe(openPulls int) Project {
	p := Project{Name: cmp.Or(v.Project.Metadata.Name, v.Project.Repository), Repository: strings.ToLower(v.Project.Repository), OpenPulls: openPulls}
	for _, variant := range v.Project.Variants {
		p.Variants = append(p.Variants, Variant{variant.Name, variant.Job.Name, variant.Job.Gates()})
	}
	return p
}
