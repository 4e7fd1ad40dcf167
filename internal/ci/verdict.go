package ci

import (
	"cmp"
	"slices"
	"time"

	"ci-bot/internal/matrix"
)

// Evidence is what other runs say of one that has ended.
type Evidence struct {
	// Elsewhere holds the runs that have its signature: the base branch's latest, and
	// other pull requests' recent ones, oldest first.
	Elsewhere []Sighting
	// Compared says that the variant has recent results on the base branch or other pull requests.
	Compared bool
	// Reversed says that the variant both failed and passed on this very commit and base.
	// A broken artifact rule is no such failure.
	Reversed bool
}

// Sighting is another run, as evidence.
type Sighting struct {
	Subject Subject
	SHA     string
	// Reversed says that the same variant also passed on that commit.
	Reversed bool
}

// EvidenceFor is how far back other pull requests' runs count as evidence.
const EvidenceFor = 7 * 24 * time.Hour

// Verdict says whose fault a failure seems to be. It opens no gate.
type Verdict struct {
	OnBase         string // the base branch's commit that fails alike
	OnPRs          []int
	FlakyHere      bool
	FlakyOn        []int // where the same error came and went on one commit
	Infrastructure bool
	// Only holds the axis values, as "linkage=shared", without which its siblings passed.
	Only []string
	// New says that none of the above but Only holds, though there was something to compare with.
	New bool
}

// Verdict weighs the evidence on a run that has not passed.
func (s *State) Verdict(p *matrix.Project, r *Run, e Evidence) Verdict {
	report := cmp.Or(r.Report, &Report{})
	v := Verdict{FlakyHere: e.Reversed, Infrastructure: report.Infrastructure != "", Only: s.onlyWith(p, p.Variant(r.Variant))}
	for _, other := range e.Elsewhere {
		number := other.Subject.Number
		switch {
		case report.Signature == "" || other.SHA == r.SHA:
		case other.Subject.Branch == r.Base:
			v.OnBase = other.SHA
		case number != 0 && other.Reversed:
			v.FlakyOn = append(v.FlakyOn, number)
		case number != 0:
			v.OnPRs = append(v.OnPRs, number)
		}
	}
	v.OnPRs, v.FlakyOn = distinct(v.OnPRs), distinct(v.FlakyOn)
	excused := v.OnBase != "" || v.OnPRs != nil || v.FlakyHere || v.FlakyOn != nil || v.Infrastructure
	v.New = !excused && report.Signature != "" && e.Compared && s.Subject.Branch == ""
	return v
}

func distinct(numbers []int) (kept []int) {
	for _, n := range numbers {
		if !slices.Contains(kept, n) {
			kept = append(kept, n)
		}
	}
	return kept
}

// onlyWith finds the axes on which every sibling with another value passed. If
// all its siblings passed, that is every axis on which they differ.
func (s *State) onlyWith(p *matrix.Project, v *matrix.Variant) (values []string) {
	if v == nil { // it has left the config
		return nil
	}
	for _, own := range v.Values {
		others, passed := 0, 0
		for _, sibling := range p.Variants {
			if value, _ := sibling.Values.Get(own.Key); sibling.Job == v.Job && value != own.Value {
				others++
				if r := s.Current(sibling); r != nil && r.Outcome == Passed {
					passed++
				}
			}
		}
		if others > 0 && passed == others {
			values = append(values, own.Key+"="+own.Value)
		}
	}
	return values
}
