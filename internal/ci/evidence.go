package ci

import (
	"slices"
	"time"

	"ci-bot/internal/build"
)

const (
	// EvidenceFor is how long before a failure the same failure elsewhere still bears on its verdict.
	EvidenceFor = 7 * 24 * time.Hour
	// FlakyFor is how long a proof that a failure is flaky holds.
	FlakyFor = 30 * 24 * time.Hour
)

// IsEvidence reports whether the run's result says anything about other runs. This is the only place that decides it.
func (r *Run) IsEvidence() bool {
	return !r.IsTrial() && r.Reused == nil && !r.Conflicted() && (r.Outcome == build.Passed || r.failed())
}

// Attempt is equal for runs of a variant that should come to the same result, since they built the same thing.
// It is stored, and has three words: the commit, the base, and whatever else tells two builds apart.
func (r *Run) Attempt() string { return r.SHA + " " + r.Base + " " + r.Definition + r.CompanionsKey() }

// Proof is what shows that a failure is flaky. It is empty if nothing does. Its values are stored.
type Proof string

// The proofs.
const (
	CameAndWent Proof = "reversed" // the same attempt also passed
	StoodAlone  Proof = "alone"    // the branch's builds before and after it passed
)

// Surroundings holds the results of the same variant around a run.
type Surroundings struct {
	// Repeats holds those of the subject's other runs with the same Attempt.
	Repeats []build.Outcome
	// Before and After are those of the neighbouring runs on a branch.
	Before, After build.Outcome
}

// Proof says what shows that the run's failures are flaky. A broken artifact rule never is, since it passes when the
// rule is changed.
func (r *Run) Proof(around Surroundings) Proof {
	switch {
	case r.Outcome != build.Failed || r.BrokeRule():
		return ""
	case slices.Contains(around.Repeats, build.Passed):
		return CameAndWent
	case around.Before == build.Passed && around.After == build.Passed && len(around.Repeats) == 0:
		return StoodAlone
	}
	return ""
}

// Evidence is what other runs say of one that has ended.
type Evidence struct {
	// Compared says that the variant has recent results on the base branch or other pull requests. For a branch's own
	// run, only the branch's previous result counts.
	Compared bool
	// BasePassed says that the base branch's latest result for the variant is a pass. For a branch's own run, that is
	// the previous result.
	BasePassed bool
	// Reversed says that the variant both failed and passed on this very commit and base.
	// A broken artifact rule is no such failure.
	Reversed bool
	Failures map[FailureKey]FailureHistory
}

// FailureHistory says where else one of a run's failures has been seen.
type FailureHistory struct {
	// OnBase is the base branch's commit that has the failure, or had it last.
	OnBase string
	// FixedIn is the first commit after OnBase on which the variant passed, if the base branch still passes.
	FixedIn string
	// FixedLater says that FixedIn was built only after the run was asked for, so the run cannot have had the fix.
	FixedLater bool
	// OnPRs holds other pull requests' recent runs, of any variant, oldest first.
	OnPRs []Sighting
	// Proven holds runs of the variant in which the failure was shown to be flaky, oldest first.
	Proven []Sighting
	// Breakage is the base branch's breakage that explains the failure, if there is one.
	Breakage *Breakage
	// Skipped says that the subject has too many failures for this one to be looked up beyond the base branch.
	Skipped bool
}

// Sighting is another run, as evidence.
type Sighting struct {
	Subject Subject
	SHA     string
	Author  string // of the pull request, in lower case
	Proof   Proof
}
