// Package ci holds the rules: which runs a subject has, what to ask of Jenkins
// and GitHub next, and whether the gate is open.
//
// Decide does no I/O and reads no clock. Its caller must save the state that it
// returns before carrying out its actions; a crash at any point then loses no
// command and starts no build twice.
//
// State, Run and Comment are stored as JSON. Their keys and the values of their
// constants never change.
package ci

import (
	"slices"
	"strconv"
	"time"

	"ci-bot/internal/matrix"
)

// State is all that the rules remember of a subject.
type State struct {
	Subject Subject `json:"-"`
	Facts   Facts   `json:"facts"`
	// Active is false for a pull request from before ci-bot's first start, until
	// something happens on it. Nothing is published for it meanwhile.
	Active bool `json:"active,omitempty"`
	// Stale says that Facts must be read again.
	Stale bool  `json:"stale,omitempty"`
	Retry Retry `json:"retry,omitzero"`
	// BuildDue says that the head has yet to get its automatic builds.
	BuildDue bool `json:"buildDue,omitempty"`
	// Retargeted says that this head may have had another base, for which a
	// command, or a build that Jenkins started by itself, may have been meant.
	Retargeted bool `json:"retargeted,omitempty"`
	// PushedBy is the latest that the head and base can have been set, on GitHub's clock.
	PushedBy time.Time `json:"pushedBy,omitzero"`
	// Commanded says when the latest command on each variant, hold and merge was written.
	Commanded map[string]time.Time `json:"commanded,omitempty"`
	// Told lists the strangers who have had their one reply, in lower case.
	Told   []string `json:"told,omitempty"`
	Serial int      `json:"serial,omitempty"` // runs made so far

	// FirstEnded is when the first build of this head and base ended.
	FirstEnded time.Time      `json:"firstEnded,omitzero"`
	Trust      Trust          `json:"trust,omitzero"`
	Holds      []Act          `json:"holds,omitempty"`
	Overrides  map[string]Act `json:"overrides,omitempty"` // by variant, or by required check
	Merge      MergeRequest   `json:"merge,omitzero"`
	Checks     Checks         `json:"checks,omitzero"`
	Paths      Paths          `json:"paths,omitzero"`
	// Insisted lists the variants that were asked for by name on this head, whatever their paths.
	Insisted []string `json:"insisted,omitempty"`
	Lookout  Lookout  `json:"lookout,omitzero"`
	// BaseSince is when the base last changed; zero if never.
	BaseSince time.Time `json:"baseSince,omitzero"`
	// Throttled is when the author was last told of their limit.
	Throttled time.Time `json:"throttled,omitzero"`
	Notices   int       `json:"notices,omitempty"` // made so far
	// Dropped says that the merge queue has given this group up.
	Dropped bool `json:"dropped,omitempty"`

	Audit    []Entry    `json:"-"` // what the last decision adds to the record
	Runs     []*Run     `json:"-"` // those not yet archived, oldest first
	Comments []*Comment `json:"-"` // those not yet answered, oldest first
}

// Current returns the run that speaks for a variant on the head, or nil.
func (s *State) Current(v *matrix.Variant) *Run {
	for _, r := range s.Runs {
		if r.Variant == v.Name && r.SHA == s.Facts.SHA && r.Base == s.Facts.Base && r.speaksFor(v) {
			return r
		}
	}
	return nil
}

// CommandedAt says when the command was written that a run answers. It reports
// false for a run that is automatic, or was meant to wait.
func (s *State) CommandedAt(r *Run) (time.Time, bool) {
	at, ok := s.Commanded[r.Variant]
	return at, ok && r.By != "" && r.Retries == 0 && !r.WasHeld && !r.Place.Waited
}

// Finished reports whether nothing more is expected of the subject, so that its
// retention has begun. An issue, which never has facts, always is.
func (s *State) Finished() bool {
	built := s.Subject.Branch != "" && !s.BuildDue && !slices.ContainsFunc(s.Runs, func(r *Run) bool { return r.Phase != Ended || r.Examining != "" && !r.Superseded })
	return !s.Facts.Open() || built
}

// Target gives the subject's placeholders their values.
func (s *State) Target() matrix.Target {
	t := matrix.Target{Ref: s.Subject.Branch, SHA: s.Facts.SHA, Base: s.Facts.Base, BaseSHA: s.Facts.BaseSHA}
	if s.Subject.Branch == "" {
		t.PR = strconv.Itoa(s.Subject.Number)
		t.Ref = "PR-" + t.PR
	}
	return t
}

// successor copies the state for changing, less what the last decision retired.
// Other maps and slices are replaced whole, never changed in place.
func (s State) successor() State {
	runs, comments := s.Runs, s.Comments
	s.Runs, s.Comments, s.Audit = nil, nil, nil
	s.Told = slices.Clip(s.Told)
	for _, r := range runs {
		if !r.Archived {
			s.Runs = append(s.Runs, new(*r))
		}
	}
	for _, c := range comments {
		if c.Stage < Answered {
			s.Comments = append(s.Comments, c.clone())
		}
	}
	return s
}
