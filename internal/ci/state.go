// Package ci holds the policy: which runs a subject has, what its commands do, whether
// the gate is open, and when to merge. Package build has the life of each run's build.
//
// Start with Decide. It does no I/O and reads no clock. Its caller must save the state
// that it returns before carrying out its requests; a crash at any point then loses no
// command and starts no build twice.
//
// State, Run and Comment are stored as JSON. Their keys and the values of their
// constants never change, which is why some differ from their fields' names.
package ci

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/call"
	"ci-bot/internal/matrix"
)

// State is all that the rules remember of a subject.
type State struct {
	Subject Subject `json:"-"`
	Facts   Facts   `json:"facts"`
	// Active is false for a pull request from before ci-bot's first start, until
	// something happens on it. Nothing is published for it meanwhile.
	Active bool `json:"active,omitempty"`

	Refresh
	Head
	Conversation
	Trust     Trust              `json:"trust,omitzero"`
	Checks    Checks             `json:"checks,omitzero"`
	Paths     Paths              `json:"paths,omitzero"`
	Adoption  Adoption           `json:"lookout,omitzero"`
	Holds     []Act              `json:"holds,omitempty"`
	Overrides map[string]Act     `json:"overrides,omitempty"` // by variant, required check or companion's repository
	Requests  map[string]Request `json:"requests,omitempty"`  // by variant
	Merge     MergeRequest       `json:"merge,omitzero"`
	Queue     QueueEntry         `json:"queue,omitzero"`
	Passes    map[string]Pass    `json:"passes,omitempty"` // by variant: those that a later head may reuse

	Investigation Investigation `json:"investigation,omitzero"` // of a head of a branch
	Victims       Victims       `json:"victims,omitzero"`       // of a pull request

	Companions []Companion `json:"companions,omitempty"` // in the order of their repositories' names

	Serial   int        `json:"serial,omitempty"` // how many runs have been made
	Runs     []*Run     `json:"-"`                // those not yet archived, oldest first
	Comments []*Comment `json:"-"`                // those not yet answered, oldest first
	Audit    []Entry    `json:"-"`                // what the last decision adds to the record
	// Directives holds what the last decision does beyond the subject.
	Directives []Directive `json:"-"`
}

// Refresh says when the facts must be read again.
type Refresh struct {
	Stale bool       `json:"stale,omitempty"`
	Retry call.Retry `json:"retry,omitzero"`
	// Expected is what the latest delivery said. It is kept until a reading of GitHub confirms it.
	Expected Expectation `json:"expected,omitzero"`
	// ConflictCheck is when to read the facts again because the base has moved.
	ConflictCheck call.Retry `json:"conflictCheck,omitzero"`
	// Dropped says that the merge queue has given this group up, whatever GitHub shows.
	Dropped bool `json:"dropped,omitempty"`
	// WatchedLabels lists the labels that the facts are kept up to date for.
	WatchedLabels []string `json:"watchedLabels,omitempty"`
}

// Head is what is known of the present head and base, beyond the facts.
type Head struct {
	// BuildDue says that the head has yet to get its automatic builds.
	BuildDue bool `json:"buildDue,omitempty"`
	// HeadChangedAt is an upper bound on when the head or the base last changed, on GitHub's clock.
	HeadChangedAt time.Time `json:"pushedBy,omitzero"`
	// HeadSeenAt is when ci-bot first saw this head and base, with no other in between.
	HeadSeenAt time.Time `json:"headSeenAt,omitzero"`
	// FirstBuildEndedAt is when the first build ended after HeadSeenAt.
	FirstBuildEndedAt time.Time `json:"firstEnded,omitzero"`
	// Retargeted says that this head may have had another base, for which a
	// command, or a build that Jenkins started by itself, may have been meant.
	Retargeted bool `json:"retargeted,omitempty"`
	// BaseChangedAt is when the pull request last got another base; zero if never.
	BaseChangedAt time.Time `json:"baseSince,omitzero"`
	// RetriedForFlakes holds the variants that have had their one retry for flakes on this head, with its tests.
	RetriedForFlakes map[string][]PlacedTest `json:"retriedForFlakes,omitempty"`
	BaseRetry        call.Retry              `json:"baseRetry,omitzero"`    // of reading the base's tip
	CompareRetry     call.Retry              `json:"compareRetry,omitzero"` // of comparing the head with a pass's commit
	// ForcedVariants lists the variants that were asked for by name on this head. They run even if none of
	// their paths changed.
	ForcedVariants []string `json:"insisted,omitempty"`
	// FailedVariants lists the replaceable variants that have failed on this head, and have not passed since.
	FailedVariants []string `json:"failedVariants,omitempty"`
	// ToldBlames lists the first trial of each blame command whose answer has been posted.
	ToldBlames []string `json:"toldBlames,omitempty"`
	// FinishedBuilds holds the last finished build of each variant that uses {previous}, by Run.inputs.
	FinishedBuilds map[string]FinishedBuild `json:"finishedBuilds,omitempty"`
	LogPaths       LogPaths                 `json:"logPaths,omitzero"`
	Notified       Notified                 `json:"notified,omitzero"`
}

// Conversation is what is remembered of the comments that have been dealt with.
type Conversation struct {
	// LatestCommand says when the latest command on each topic was written: a variant, a hold or the merge.
	LatestCommand map[string]time.Time `json:"commanded,omitempty"`
	// AnsweredStrangers lists, in lower case, the people with no role who have had their one reply to a
	// command other than help. HelpedStrangers lists those who have had the help.
	AnsweredStrangers []string `json:"told,omitempty"`
	HelpedStrangers   []string `json:"helped,omitempty"`
	// UsedLabels gives, for each label that has been taken as a command, the id of its latest use. After each
	// use the label is removed.
	UsedLabels map[string]string `json:"usedLabels,omitempty"`
	// ToldOfLimitAt is when the author was last told of their hourly limit.
	ToldOfLimitAt time.Time `json:"throttled,omitzero"`
	Notices       int       `json:"notices,omitempty"` // how many have been made
}

// IsMergeGroup reports whether the subject is a group in GitHub's merge queue.
func (s *State) IsMergeGroup() bool { return s.Subject.IsBranch() && s.Subject.Branch != s.Facts.Base }

// Current returns the run that counts for a variant on the head, or nil.
func (s *State) Current(v *matrix.Variant) *Run {
	for _, r := range s.Runs {
		if r.Variant == v.Name && r.SHA == s.Facts.SHA && r.Base == s.Facts.Base && r.countsFor(v) {
			return r
		}
	}
	return nil
}

// CommandedAt says when the command was written that a run answers. It reports
// false for a run that is automatic, is a trial, or was meant to wait.
func (s *State) CommandedAt(r *Run) (time.Time, bool) {
	at, ok := s.LatestCommand[r.Variant]
	return at, ok && r.By != "" && !r.IsTrial() && r.Retries == 0 && !r.ForMerge && !r.WasBlocked && !r.Slot.Waited
}

// Finished reports whether nothing more is expected of the subject, so that its
// retention has begun. An issue, which never has facts, always is. A search does not count: its
// work row keeps the head from being pruned.
func (s *State) Finished() bool {
	built := s.Subject.IsBranch() && !s.BuildDue && !slices.ContainsFunc(s.Runs, func(r *Run) bool {
		return !r.Unasked && (r.Phase != build.Ended || r.Examining != "" && !r.Superseded)
	})
	return !s.Facts.Open() || built
}

// Target returns the subject's values for the placeholders in a job's path and parameters.
func (s *State) Target() matrix.Target {
	t := matrix.Target{Ref: s.Subject.Branch, SHA: s.Facts.SHA, Base: s.Facts.Base, BaseSHA: s.Facts.BaseSHA}
	if s.Subject.IsPR() {
		t.PR = strconv.Itoa(s.Subject.Number)
		t.Ref = "PR-" + t.PR
	}
	return t
}

// TargetOf is Target, with the base's commit and the other builds that a run is for.
func (s *State) TargetOf(r *Run) matrix.Target {
	if r.ofBaseCommit() { // the job is told what it would be for a push of that commit
		return matrix.Target{Ref: r.Base, SHA: r.SHA, Base: r.Base, BaseSHA: r.SHA, BuildNumbers: r.BuildNumbers}
	}
	t := s.Target()
	t.BaseSHA, t.BuildNumbers = cmp.Or(r.BaseSHA, t.BaseSHA), r.BuildNumbers
	return t
}

// successor returns a copy of the state for a decision to change, without the archived runs and answered
// comments. Its other maps and slices are shared with s, so the rules replace them whole and never change them
// in place: see withEntry and withoutEntry.
func (s State) successor() State {
	runs, comments := s.Runs, s.Comments
	s.Runs, s.Comments, s.Audit, s.Directives = nil, nil, nil, nil
	s.AnsweredStrangers, s.HelpedStrangers = slices.Clip(s.AnsweredStrangers), slices.Clip(s.HelpedStrangers)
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

// withEntry returns a copy of one of the state's maps, with one entry set.
func withEntry[V any](m map[string]V, key string, value V) map[string]V {
	changed := make(map[string]V, len(m)+1)
	maps.Copy(changed, m)
	changed[key] = value
	return changed
}

// withoutEntry returns a copy of one of the state's maps, with one entry left out.
func withoutEntry[V any](m map[string]V, key string) map[string]V {
	changed := maps.Clone(m)
	delete(changed, key)
	return changed
}
