package view

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"ci-bot/internal/ci"
	"ci-bot/internal/report"
)

// Standing sums up whether a pull request can merge and, if not, why.
type Standing string

// The standings.
const (
	Ready    Standing = "ready"
	Failing  Standing = "failing"
	UnderWay Standing = "underWay" // it waits for builds, checks or gate.minAge alone
	Blocked  Standing = "blocked"  // it waits for a person
	Merged   Standing = "merged"
	Closed   Standing = "closed"
)

// OpenStandings lists the standings that an open pull request can have, in the order of the grid.
var OpenStandings = []Standing{Ready, UnderWay, Failing, Blocked}

// Pull is a pull request as it stands.
type Pull struct {
	Number   int      `json:"number"`
	Title    string   `json:"title"`
	Author   string   `json:"author"`
	URL      string   `json:"url,omitempty"`
	Base     string   `json:"base"`
	Commit   string   `json:"commit"`
	Draft    bool     `json:"draft"`
	Conflict bool     `json:"conflict"`
	Standing Standing `json:"standing"`
	Gate     Gate     `json:"gate"`
	MergeFor string   `json:"mergeRequestedBy,omitempty"`
	Variants []Cell   `json:"variants"`

	// Until is when this value goes out of date with time alone, as when a pass expires, or zero.
	Until time.Time `json:"-"`
}

// Gate is the gate's status, and all that it waits for.
type Gate struct {
	State          report.State `json:"state"`
	Description    string       `json:"description"`
	WaitsFor       []string     `json:"waitsFor,omitempty"` // variants and other systems' checks
	HeldBy         []string     `json:"heldBy,omitempty"`
	BlockingLabels []string     `json:"blockingLabels,omitempty"`
	OldEnoughAt    time.Time    `json:"oldEnoughAt,omitzero"` // while gate.minAge keeps it closed
}

// Pull shows a pull request. peers are all the subjects at its head, or none if it is alone there.
func (v Viewer) Pull(s ci.State, peers []ci.State) Pull {
	keepers := ci.Gatekeepers(peers)
	if len(keepers) == 0 || !s.Facts.Open() {
		keepers = []ci.State{s}
	}
	f, g, status := s.Facts, s.Gate(v.Project, v.Now), v.Gate(keepers)
	p := Pull{Number: s.Subject.Number, Title: f.Title, Author: f.Author, URL: f.Page, Base: f.Base, Commit: f.SHA, Draft: f.Draft, Conflict: f.Conflict,
		Gate:     Gate{status.State, status.Description, g.Obstacles(), ci.Holders(g.Holds), g.BlockingLabels, g.OldEnoughAt},
		MergeFor: s.Merge.By, Until: v.Expiry(keepers)}
	switch {
	case f.Merged:
		p.Standing = Merged
	case f.Closed:
		p.Standing = Closed
	case status.State == report.Failure:
		p.Standing = Failing
	case f.Draft, f.Conflict, slices.ContainsFunc(keepers, v.needsSomeone):
		p.Standing = Blocked
	case status.State == report.Success:
		p.Standing = Ready
	default:
		p.Standing = UnderWay
	}
	if f.Closed {
		p.Gate.Description = s.Subject.WhyClosed()
	}
	p.Variants = make([]Cell, len(v.Project.Variants))
	for i, variant := range v.Project.Variants {
		p.Variants[i] = v.cell(s, variant)
	}
	return p
}

func (v Viewer) needsSomeone(s ci.State) bool {
	g := s.Gate(v.Project, v.Now)
	return len(g.NotRun)+len(g.Expired)+len(g.Companions)+len(g.Holds)+len(g.BlockingLabels) > 0 || len(g.UnderWay) > 0 && s.AwaitsApproval(v.Project)
}

// Filter selects pull requests. An empty field matches all of them.
type Filter struct {
	Text     string // words, each in the title or the author, or the number
	Standing Standing
	Base     string
	Failing  string // the name of a variant that must have ended without passing
}

// Keeps reports whether a pull request matches the filter.
func (f Filter) Keeps(p *Pull) bool {
	failed := func(c Cell) bool {
		return c.Variant == f.Failing && slices.Contains([]State{Failed, Errored, Cancelled, Dropped}, c.State)
	}
	return f.Finds(p.Number, ci.Facts{Title: p.Title, Author: p.Author, Base: p.Base}) &&
		(f.Standing == "" || f.Standing == p.Standing) && (f.Failing == "" || slices.ContainsFunc(p.Variants, failed))
}

// Finds reports whether a pull request matches the filter's text and base, which takes no knowledge of its runs.
func (f Filter) Finds(number int, facts ci.Facts) bool {
	for word := range strings.FieldsSeq(strings.ToLower(f.Text)) {
		if strings.TrimPrefix(word, "#") != strconv.Itoa(number) && !strings.Contains(strings.ToLower(facts.Title+" @"+facts.Author), word) {
			return false
		}
	}
	return f.Base == "" || f.Base == facts.Base
}
