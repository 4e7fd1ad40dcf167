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
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"ci-bot/internal/matrix"
)

// Subject is what gets built: a pull request, or a branch.
type Subject struct {
	Repository string // owner/name, in lower case
	Number     int
	Branch     string
}

// PR returns the subject for a pull request's or an issue's number.
func PR(repository string, number int) Subject {
	return Subject{Repository: strings.ToLower(repository), Number: number}
}

// Branch returns the subject for a branch.
func Branch(repository, name string) Subject {
	return Subject{Repository: strings.ToLower(repository), Branch: name}
}

// String is the subject's key: "owner/name#7" or "owner/name@branch".
func (s Subject) String() string {
	if s.Branch != "" {
		return s.Repository + "@" + s.Branch
	}
	return s.Repository + "#" + strconv.Itoa(s.Number)
}

// ParseSubject reads a subject's key.
func ParseSubject(key string) (Subject, error) {
	if repository, branch, ok := strings.Cut(key, "@"); ok {
		return Branch(repository, branch), nil
	}
	repository, digits, _ := strings.Cut(key, "#")
	number, err := strconv.Atoi(digits)
	if err != nil {
		return Subject{}, fmt.Errorf("%q is not a subject", key)
	}
	return PR(repository, number), nil
}

// Facts is what GitHub says of a subject. A branch is its own base.
type Facts struct {
	SHA       string    `json:"sha"`
	Base      string    `json:"base"`
	BaseSHA   string    `json:"baseSha"`
	Author    string    `json:"author,omitempty"`
	Fork      bool      `json:"fork,omitempty"`
	Draft     bool      `json:"draft,omitempty"`
	Closed    bool      `json:"closed,omitempty"`
	Merged    bool      `json:"merged,omitempty"`
	MergedBy  string    `json:"mergedBy,omitempty"`
	CreatedAt time.Time `json:"createdAt,omitzero"`
	UpdatedAt time.Time `json:"updatedAt,omitzero"`
}

// Known reports whether GitHub has been asked yet.
func (f Facts) Known() bool { return f.SHA != "" }

// Open reports whether the subject is known and still wants builds.
func (f Facts) Open() bool { return f.Known() && !f.Closed }

// Agrees reports whether two readings call for the same builds.
func (f Facts) Agrees(other Facts) bool {
	return f.SHA == other.SHA && f.Base == other.Base && f.Draft == other.Draft && f.Closed == other.Closed
}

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
	// Retargeted says that this head was seen with another base before, so that
	// a build that Jenkins started by itself may be against that one.
	Retargeted bool `json:"retargeted,omitempty"`
	// PushedBy is the latest that the head and base can have been set, on GitHub's clock.
	PushedBy time.Time `json:"pushedBy,omitzero"`
	// Commanded says when the latest run or cancel of each variant was written.
	Commanded map[string]time.Time `json:"commanded,omitempty"`
	// Told lists the strangers who have had their one reply, in lower case.
	Told   []string `json:"told,omitempty"`
	Serial int      `json:"serial,omitempty"` // runs made so far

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
	s.Runs, s.Comments = nil, nil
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
