package ci

import (
	"cmp"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
)

// Run is ci-bot's record of one attempt at one variant on one commit. Its Build is
// its life in Jenkins, and the rest is what it means to its subject.
type Run struct {
	build.Build

	Serial     int    `json:"serial"` // its place among the subject's runs
	Variant    string `json:"variant"`
	Definition string `json:"definition"`
	Axes       string `json:"axes,omitempty"` // the names of the variant's axes
	Base       string `json:"base"`
	BaseSHA    string `json:"baseSha,omitempty"` // the base's tip when the run was asked for
	// BuildNumbers holds the values of {needs.JOB} and {previous}. It is final once the run is sent.
	BuildNumbers map[string]string `json:"buildNumbers,omitempty"`
	// UsedBases holds the bases of the builds that it is given as {needs.JOB}, and of those that they were given.
	UsedBases []string `json:"usedBases,omitempty"`

	// Superseded says that the run's result no longer counts for its variant. Archived is set once nothing
	// needs the run.
	Superseded bool `json:"superseded,omitempty"`
	Archived   bool `json:"archived,omitempty"`

	// Companions holds the other repositories' commits that it is built with. It is final once the run is sent.
	Companions []Pin `json:"companions,omitempty"`
	// Trial is set for a run that does not count.
	Trial *Trial `json:"trial,omitempty"`
	// Reused is set for a run that has no build, since this pass of an earlier commit counts for it.
	Reused *Pass `json:"reused,omitempty"`

	Origin
	Admission
	Findings
}

// Origin is who wanted a run, and why.
type Origin struct {
	By    string `json:"by,omitempty"`    // empty for an automatic run
	Named bool   `json:"named,omitempty"` // a command asked for it by name, not by "all" or a pattern
	// Retries counts the automatic retries that led to this run, and RetriedFor is the cause of the last.
	Retries    int    `json:"retries,omitempty"`
	RetriedFor string `json:"retriedFor,omitempty"`
	// FirstAskedAt is set for a retry. It is when the first attempt was asked for, whose base the retry keeps.
	FirstAskedAt time.Time `json:"firstAskedAt,omitzero"`
	// ForFlakes is set if one of those retries was for known flakes. If the last was, RetriedFor is empty.
	ForFlakes *FlakeRetry `json:"forFlakes,omitempty"`
	// RetriedTests lists the tests for which the variant has had a retry on this head, before this run.
	RetriedTests []PlacedTest `json:"retriedTests,omitempty"`
	// ForMerge says that By asked for a merge, and merge.maxBehind called for the run.
	ForMerge bool `json:"forMerge,omitempty"`
	// Unasked marks a build of a search, or a victim's rerun. For a victim, MendedIn is the base's commit that passed again.
	Unasked  bool   `json:"unasked,omitempty"`
	MendedIn string `json:"mendedIn,omitempty"`
	// Scheduled marks a run that its job's schedule started, and that no command has asked for since.
	Scheduled bool `json:"scheduled,omitempty"`
	// Rerun is set by a run command that found this run queued or, for "failed", still under way. The next
	// look at the build decides whether to start it again: see settleRerun.
	Rerun RerunRequest `json:"askedAgain,omitzero"`
}

// RerunRequest is who asked for a variant again, and when.
type RerunRequest struct {
	By       string    `json:"by"`
	At       time.Time `json:"at"`
	IfFailed bool      `json:"ifFailed,omitempty"`
}

// Admission is what a run waits for before its build may be sent.
type Admission struct {
	BlockedBy  Blocker `json:"hold,omitzero"`
	WasBlocked bool    `json:"wasHeld,omitempty"` // by a need or an approval
	Slot       Slot    `json:"place,omitzero"`
	// NotBefore spreads out the runs that one command starts on many subjects.
	NotBefore time.Time `json:"notBefore,omitzero"`
	// Yield is a scheduled run's wait behind people's.
	Yield Yield `json:"yield,omitzero"`
	// A multibranch job can start a commit by itself before a committer has approved it.
	build.StrayBuild
}

// Blocker is why a waiting run may not start.
type Blocker struct {
	Need     string `json:"need,omitempty"`     // a variant that must pass first
	Failed   bool   `json:"failed,omitempty"`   // Need has ended without passing, so somebody must act
	Slots    int    `json:"slots,omitempty"`    // the job's maxConcurrent, when all of its slots are taken
	Approval bool   `json:"approval,omitempty"` // an outsider's commit waits for "ok"

	PausedBy  string `json:"pausedBy,omitempty"`  // the admin who paused the variant
	PausedFor string `json:"pausedFor,omitempty"` // their reason
	Paced     bool   `json:"paced,omitempty"`     // it waits for its turn after a resume or a recover

	People bool `json:"people,omitempty"` // it is scheduled, and other runs of its job wait for a machine
}

// Findings is what ci-bot learns from a finished build's log or artifacts.
type Findings struct {
	// Examining is set until Report has come. With artifacts to check, a run has
	// ended in Jenkins and still has no outcome.
	Examining Examination `json:"examining,omitempty"`
	Report    *Report     `json:"report,omitempty"`
	NoRetry   bool        `json:"noRetry,omitempty"` // it was cancelled while its log was being read
}

// BaseAsOf is the time at which the run's base was the branch's tip.
func (r *Run) BaseAsOf() time.Time { return cmp.Or(r.FirstAskedAt, r.AskedAt) }

// Blocked reports whether the run waits for something other than Jenkins.
func (r *Run) Blocked() bool { return r.Wanted() && r.BlockedBy != Blocker{} }

// ForbidsBuilds reports whether the run's job must have no build: it is the
// subject's own, and the commit awaits approval.
func (r *Run) ForbidsBuilds() bool { return r.Multibranch && r.Blocked() && r.BlockedBy.Approval }

// countsFor reports whether the run counts for the variant as the config now defines it.
func (r *Run) countsFor(v *matrix.Variant) bool { return !r.IsTrial() && r.isOf(v) }

// isOf reports whether the run still stands, and is of the variant as the config now defines it. An unsent run is,
// since it will be sent with the new definition.
func (r *Run) isOf(v *matrix.Variant) bool {
	return !r.Superseded && v != nil && (r.Definition == v.Definition && r.hasAxesOf(v) || r.Unsent() && r.Wanted())
}

// hasAxesOf reports whether no axis of the variant has been renamed since the run was sent.
// A run that an older ci-bot stored does not name its axes, but it shows what it sent.
func (r *Run) hasAxesOf(v *matrix.Variant) bool {
	if r.Axes != "" || r.Adopted || r.IsTrial() || r.Companions != nil {
		return r.Axes == "" || r.Axes == v.Axes
	}
	for name := range r.Parameters {
		if name != config.ParamRun && !v.Offers(name) {
			return false
		}
	}
	return true
}

// conclude gives the run its outcome, unless it has one.
func (r *Run) conclude(outcome build.Outcome, reason string, now time.Time) {
	r.Conclude(outcome, reason, now)
	r.stopWaiting()
}

// stopWaiting clears the blocker and the rerun request, which mean nothing once the run has an outcome.
func (r *Run) stopWaiting() { r.BlockedBy, r.Rerun = Blocker{}, RerunRequest{} }

func (r *Run) supersede(reason string, now time.Time) {
	r.Superseded = true
	r.conclude(build.Dropped, reason, now)
}

// takeHint handles the watcher's hint that the run's build has changed, or that its job has a free slot.
func (r *Run) takeHint(now time.Time) {
	if (r.InJenkins() || r.ForbidsBuilds()) && r.LookSoon(now) {
		r.StraySeen = r.ForbidsBuilds()
	}
	if r.Slot.Refused {
		r.Slot.Refused, r.Slot.Retry.At = false, now
	}
}
