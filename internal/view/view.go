// Package view turns state into what the dashboard shows and the API returns.
//
// It does no I/O. Its types are the API's: their JSON keys and the values of
// their constants never change. Words come from package report, so a page says
// what the pull request says. A project that keeps its logs private shows none here.
package view

import (
	"cmp"
	"strings"

	"ci-bot/internal/ci"
	"ci-bot/internal/matrix"
	"ci-bot/internal/report"
)

// Viewer shows one project.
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
	case r.Phase == ci.Building, r.Phase == ci.Ended:
		return Building
	case r.Phase == ci.Queued:
		return Queued
	}
	return Waiting
}

// Cell is how one variant stands on a head.
type Cell struct {
	Variant     string `json:"variant"`
	State       State  `json:"state"`
	Description string `json:"description"`
	Commit      string `json:"commit,omitempty"` // on a branch, where each variant has its own latest
}

func (v Viewer) cell(s ci.State, variant *matrix.Variant) Cell {
	status, text := v.VariantState(s, variant)
	c, r := Cell{Variant: variant.Name, Description: text}, s.Current(variant)
	switch _, overridden := s.Overrides[variant.Name]; {
	case status == "":
		c.State, c.Description = NotRun, "Not run"
	case overridden:
		c.State = Overridden
	case v.Skipped(s, variant) != "":
		c.State = Skipped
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

// Variant is one of a project's.
type Variant struct {
	Name     string `json:"name"`
	Job      string `json:"job"`
	Required bool   `json:"required"` // by the gate
}

// Describe gives the project itself.
func (v Viewer) Describe(openPulls int) Project {
	p := Project{Name: cmp.Or(v.Project.Metadata.Name, v.Project.Repository), Repository: strings.ToLower(v.Project.Repository), OpenPulls: openPulls}
	for _, variant := range v.Project.Variants {
		p.Variants = append(p.Variants, Variant{variant.Name, variant.Job.Name, variant.Job.Gates()})
	}
	return p
}
