package ci

import (
	"cmp"
	"slices"
	"strings"

	"ci-bot/internal/build"
	"ci-bot/internal/matrix"
)

// VerdictKind says whose a failure seems to be. The API shows its values.
type VerdictKind string

// The kinds of verdict.
const (
	Conflict       VerdictKind = "conflict"  // the build could not merge the commit into its base
	NewFailure     VerdictKind = "new"       // there were other results to compare with, and none has it
	FlakyHere      VerdictKind = "flakyHere" // it came and went only where the change may be its cause
	UnknownFailure VerdictKind = "unknown"
	OnOtherPRs     VerdictKind = "otherPulls"
	FixedOnBase    VerdictKind = "fixedOnBase"
	OnBase         VerdictKind = "base"
	Flaky          VerdictKind = "flaky"
	Infrastructure VerdictKind = "infrastructure"
)

// VerdictKinds lists every kind, beginning with those that an author most needs to see.
var VerdictKinds = []VerdictKind{Conflict, NewFailure, FlakyHere, UnknownFailure, OnOtherPRs, FixedOnBase, OnBase, Flaky, Infrastructure}

// Verdict says whose one failure seems to be. It opens no gate.
type Verdict struct {
	Failure
	Kind VerdictKind
	// FailureHistory holds only the sightings that count for this subject.
	FailureHistory
}

// Excused reports whether there is good reason to think that the subject's change did not cause the failure. That
// other pull requests fail alike is not enough, since they may share a mistake.
func (v Verdict) Excused() bool {
	return v.Kind == Infrastructure || v.Kind == Flaky || v.Kind == OnBase || v.Kind == FixedOnBase && v.FixedLater
}

// Assessment holds the verdicts on all of a run's failures.
type Assessment struct {
	Verdicts []Verdict
	// Incomplete says that more may have failed than has a verdict.
	Incomplete bool
	// Only holds axis values, such as "linkage=shared", for which every variant of the job with another value passed.
	Only []string
}

// Excused reports whether every one of the run's failures is.
func (a Assessment) Excused() bool {
	return !a.Incomplete && !slices.ContainsFunc(a.Verdicts, func(v Verdict) bool { return !v.Excused() })
}

// MostUrgent returns the one line of the failure that an author most needs to see, or "" if none has a line.
func (a Assessment) MostUrgent() string {
	for _, kind := range VerdictKinds {
		for _, v := range a.Verdicts {
			if v.Kind == kind && v.Line() != "" {
				return v.Line()
			}
		}
	}
	return ""
}

// Assess weighs the evidence on each failure of a run that has not passed.
func (s *State) Assess(p *matrix.Project, r *Run, e Evidence) Assessment {
	report := cmp.Or(r.Report, &Report{})
	a := Assessment{Incomplete: report.Incomplete(), Only: s.onlyWith(p, p.Variant(r.Variant))}
	for _, f := range report.Failures() {
		a.Verdicts = append(a.Verdicts, s.Verdict(r, f, e))
	}
	return a
}

// Verdict weighs the evidence on one of a run's failures.
func (s *State) Verdict(r *Run, f Failure, e Evidence) Verdict {
	v := Verdict{Failure: f}
	if f.Signature != "" {
		v.FailureHistory = e.Failures[f.FailureKey]
	}
	ownBranch := s.Subject.Branch == r.Base
	reversed := e.Reversed && r.Outcome == build.Failed
	cameAndWentHere := reversed || slices.ContainsFunc(v.Proven, func(other Sighting) bool { return other.Subject == s.Subject })
	v.Proven = slices.DeleteFunc(slices.Clone(v.Proven), func(other Sighting) bool { return !s.isIndependent(r, other) })
	v.OnPRs = slices.DeleteFunc(slices.Clone(v.OnPRs), func(other Sighting) bool { return other.SHA == r.SHA })
	if reversed && ownBranch {
		v.Proven = append(v.Proven, Sighting{Subject: s.Subject, SHA: r.SHA, Proof: CameAndWent})
	}
	switch {
	case r.Conflicted():
		v.Kind = Conflict
	case f.Infrastructure != "":
		v.Kind = Infrastructure
	case len(v.Proven) > 0:
		v.Kind = Flaky
	case v.OnBase != "" && v.FixedIn == "":
		v.Kind = OnBase
	case cameAndWentHere:
		v.Kind = FlakyHere
	case v.FixedIn != "":
		v.Kind = FixedOnBase
	case len(v.OnPRs) > 0 && (!ownBranch || !e.Compared): // pull requests that share a branch's failure may have it from there
		v.Kind = OnOtherPRs
	case f.Signature != "" && e.Compared && !v.Skipped && !r.IsTrial():
		v.Kind = NewFailure
	default:
		v.Kind = UnknownFailure
	}
	return v
}

// isIndependent reports whether a proof of flakiness comes from code that cannot hold the change that r tests: from a
// branch, or from another author's pull request. A merge queue's group has no one author, so only a branch will do.
func (s *State) isIndependent(r *Run, other Sighting) bool {
	switch {
	case other.Subject.IsBranch():
		return true
	case s.Subject.IsBranch():
		return s.Subject.Branch == r.Base
	}
	return other.SHA != r.SHA && other.Subject != s.Subject && other.Author != "" && !strings.EqualFold(other.Author, s.Facts.Author)
}

// onlyWith returns v's values on those axes where every variant of the same job with another value passed. If
// all the job's other variants passed, that is every axis on which they differ from v.
func (s *State) onlyWith(p *matrix.Project, v *matrix.Variant) (values []string) {
	if v == nil { // it has left the config
		return nil
	}
	for _, own := range v.Values {
		others, passed := 0, 0
		for _, sibling := range p.Variants {
			if value, _ := sibling.Values.Get(own.Key); sibling.Job == v.Job && value != own.Value {
				others++
				if r := s.Current(sibling); r != nil && r.Outcome == build.Passed {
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
