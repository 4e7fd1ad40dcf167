package ci

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/call"
)

// This file turns the failures of a branch's head into breakages. search.go follows them from there.

const (
	// siblingPatience is how long a failure waits for the head's other builds, one of which may show it more cheaply.
	siblingPatience = 10 * time.Minute
	// maxBreakages is how many one head may have.
	maxBreakages = 5
)

// Investigation is what a head of a branch knows of its own failures.
type Investigation struct {
	Searches []Search `json:"searches,omitempty"`
	// Settled holds the failures that need no search here: another head's breakage has them, or they did not repeat.
	Settled []FailureKey `json:"settled,omitempty"`
	// Claim is the breakage that the store is being asked about.
	Claim *Breakage  `json:"claim,omitempty"`
	Retry call.Retry `json:"retry,omitzero"`
}

// investigator finds and follows the breakages of a branch's head. It owns State.Investigation.
type investigator struct{ *decision }

func (d investigator) investigate() {
	if !d.s.Subject.IsBranch() || d.s.IsMergeGroup() {
		return
	}
	inv := &d.s.Investigation
	inv.Searches = slices.Clone(inv.Searches) // Decide must not change its argument
	for i := range inv.Searches {
		d.follow(&inv.Searches[i])
	}
	// A failure that a search has just given up would still be that search's in the store.
	recorded := !slices.ContainsFunc(inv.Searches, func(s Search) bool { return s.Recorded < s.Revision })
	if inv.Claim == nil && recorded && d.watchesBranch() && len(inv.Searches) < maxBreakages {
		inv.Claim = d.suspect()
	}
	if inv.Claim != nil {
		d.claim()
	}
}

func (d investigator) watchesBranch() bool {
	return d.project.Breakages.Any() && d.project.Builds(d.s.Subject.Branch) && d.s.Facts.Open()
}

// newFailures lists those of a run's failures that nothing accounts for yet.
func (d investigator) newFailures(r *Run) []FailureKey {
	inv := d.s.Investigation
	if !r.countsFor(d.project.Variant(r.Variant)) || r.Outcome != build.Failed || r.Report == nil || d.Now.Sub(r.EndedAt) >= oldResult {
		return nil
	}
	return slices.DeleteFunc(r.Report.ComparableFailures(), func(key FailureKey) bool {
		return slices.Contains(inv.Settled, key) || slices.ContainsFunc(inv.Searches, func(s Search) bool {
			// A dismissed failure that a later build of this head has again deserves another look.
			return slices.Contains(s.Failures, key) && (s.State != Dismissed || !r.AskedAt.After(s.Red.EndedAt))
		})
	})
}

// suspect returns a breakage for the new failures of the cheapest variant that has any, once all is read for it.
func (d investigator) suspect() *Breakage {
	failed := slices.DeleteFunc(slices.Clone(d.s.Runs), func(r *Run) bool { return len(d.newFailures(r)) == 0 })
	if len(failed) == 0 {
		return nil
	}
	first := slices.MinFunc(failed, func(a, b *Run) int { return a.EndedAt.Compare(b.EndedAt) })
	if slices.ContainsFunc(d.s.Runs, func(r *Run) bool { return !r.IsTrial() && r.Activity() != "" }) && !d.WaitUntil(first.EndedAt.Add(siblingPatience)) {
		return nil
	}
	retry := &d.s.Investigation.Retry
	var candidates []*Breakage
	for _, r := range failed {
		b := &Breakage{State: Confirming, Branch: d.s.Subject.Branch, Failures: d.newFailures(r), Variant: r.Variant, Definition: r.Definition, Red: d.s.BranchBuild(r)}
		if passes, ok := call.ReadWithRetry(d.Step, ReadPasses{Variant: r.Variant, Around: r.AskedAt}, retry); ok {
			b.LastPass, _ = passesAround(b.Red, passes.Value)
			b.Obstacle, candidates = d.obstacle(b, r), append(candidates, b)
		}
	}
	if len(candidates) < len(failed) {
		return nil
	}
	b := slices.MinFunc(candidates, cheaper)
	red := failed[slices.Index(candidates, b)]
	evidence, ok := call.ReadWithRetry(d.Step, ReadEvidence{Run: red}, retry)
	if !ok {
		return nil
	}
	for _, f := range red.Report.Failures() {
		b.KnownFlake = b.KnownFlake || slices.Contains(b.Failures, f.FailureKey) && d.s.Verdict(red, f, evidence.Value).Kind == Flaky
	}
	for _, other := range candidates {
		if len(intersection(other.Failures, b.Failures)) > 0 {
			b.Variants = append(b.Variants, other.Variant)
		}
	}
	b.ID = fmt.Sprintf("%.10x", sha256.Sum256(fmt.Append(nil, red.ID, b.Failures)))
	return b
}

// cheaper prefers a variant that can be bisected, and then the one whose last pass took the least machine time. A
// failure's own time says little, since a build that passes has more to do.
func cheaper(a, b *Breakage) int {
	return cmp.Or(cmp.Compare(min(len(a.Obstacle), 1), min(len(b.Obstacle), 1)), cmp.Compare(a.LastPass.Duration, b.LastPass.Duration))
}

func passesAround(red BranchBuild, passes []BranchBuild) (before, after BranchBuild) {
	for _, pass := range slices.SortedFunc(slices.Values(passes), BranchBuild.compare) {
		if pass.compare(red) > 0 {
			return before, pass
		}
		before = pass
	}
	return before, after
}

// obstacle says why the commits before a red run cannot be bisected, or returns "".
func (d investigator) obstacle(b *Breakage, red *Run) string {
	switch v := d.project.Variant(b.Variant); {
	case v.Multibranch():
		return "a multibranch job builds only the branch's tip"
	case len(v.NeedsBuildsOf) > 0:
		return "its job needs a build of " + v.NeedsBuildsOf[0] + ", which the earlier commits do not have"
	case !red.HasOwnID() && !red.Adopted:
		return "its Jenkins job does not declare " + build.IDParameter
	case b.LastPass.SHA == "":
		return "no earlier pass of the branch is on record"
	}
	return ""
}

// claim has the store decide which of the suspected failures are this head's to follow.
func (d investigator) claim() {
	inv := &d.s.Investigation
	result, ok := call.ReadWithRetry(d.Step, ClaimBreakage{Breakage: *inv.Claim}, &inv.Retry)
	if !ok {
		return
	}
	inv.Settled = slices.Concat(inv.Settled, difference(inv.Claim.Failures, result.Value.Failures))
	if len(result.Value.Failures) > 0 {
		inv.Searches = append(inv.Searches, Search{Breakage: result.Value})
	}
	inv.Claim, inv.Retry = nil, call.Retry{}
	d.WakeAt(d.Now) // for the search's first step, and for the head's other failures
}

func intersection(a, b []FailureKey) []FailureKey {
	return slices.DeleteFunc(slices.Clone(a), func(key FailureKey) bool { return !slices.Contains(b, key) })
}

func difference(a, b []FailureKey) []FailureKey {
	return slices.DeleteFunc(slices.Clone(a), func(key FailureKey) bool { return slices.Contains(b, key) })
}
