package view

import (
	"time"

	"ci-bot/internal/bisect"
	"ci-bot/internal/ci"
)

// Breakage is a failure of a branch that has repeated on one commit.
type Breakage struct {
	ID       string           `json:"id"`
	Branch   string           `json:"branch"`
	State    ci.BreakageState `json:"state"`
	Open     bool             `json:"open"`
	Since    time.Time        `json:"since"`
	Commit   string           `json:"commit"` // the head that first showed it
	Variants []string         `json:"variants"`
	Cause    string           `json:"cause,omitempty"`
	Finding  string           `json:"finding"` // Markdown
	WaitsFor ci.TicketDelay   `json:"waitsFor,omitempty"`

	Culprit *Culprit      `json:"culprit,omitempty"`
	Range   *CommitRange  `json:"range,omitempty"`
	Builds  []SearchBuild `json:"builds"`

	MendedIn string    `json:"mendedIn,omitempty"`
	MendedAt time.Time `json:"mendedAt,omitzero"`
	HoldsUp  []int     `json:"holdsUp"` // open pull requests
}

// Culprit is the commit that began a breakage.
type Culprit struct {
	Commit string `json:"commit"`
	Pull   int    `json:"pull,omitempty"`
	Author string `json:"author,omitempty"`
}

// CommitRange holds the commits among which a breakage began.
type CommitRange struct {
	After   string `json:"after,omitempty"`
	Until   string `json:"until"`
	Commits int    `json:"commits,omitempty"`
}

// SearchBuild is one finished build of a search.
type SearchBuild struct {
	Commit   string        `json:"commit"`
	Result   bisect.Result `json:"result"`
	BuildURL string        `json:"buildUrl"`
}

// Breakage shows a breakage, and the pull requests that it holds up.
func (v Viewer) Breakage(b *ci.Breakage, victims []ci.Subject) Breakage {
	shown := Breakage{ID: b.ID, Branch: b.Branch, State: b.State, Open: b.Open(), Since: b.Red.EndedAt, Commit: b.Red.SHA, Variants: b.Variants,
		Finding: v.Finding(b), WaitsFor: b.WaitsFor, MendedIn: b.Mend.SHA, MendedAt: b.Mend.EndedAt, Builds: []SearchBuild{}, HoldsUp: []int{}}
	if v.Project.Failures.Excerpts {
		shown.Cause = b.Cause
	}
	if suspects := b.Suspects(); b.State == ci.CulpritFound {
		shown.Culprit = &Culprit{Commit: suspects.Until, Pull: b.Pull, Author: b.PullAuthor}
	} else if b.State != ci.EnvironmentChanged {
		shown.Range = &CommitRange{After: suspects.After, Until: suspects.Until, Commits: suspects.Count}
	}
	for _, built := range b.Builds {
		if built.Number != 0 {
			shown.Builds = append(shown.Builds, SearchBuild{Commit: built.SHA, Result: built.Result, BuildURL: v.Link(built.Job, built.Number)})
		}
	}
	for _, victim := range victims {
		shown.HoldsUp = append(shown.HoldsUp, victim.Number)
	}
	return shown
}
