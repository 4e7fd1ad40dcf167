package ci

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"ci-bot/internal/bisect"
	"ci-bot/internal/call"
)

// BreakageState says how far the search for a breakage's culprit has come. Its values are stored, and the API shows them.
type BreakageState string

// The states.
const (
	Confirming   BreakageState = "confirming" // the red commit is being built again
	Dismissed    BreakageState = "dismissed"  // it did not fail alike, so there is no breakage
	Searching    BreakageState = "searching"
	CulpritFound BreakageState = "culprit"
	RangeFound   BreakageState = "range"
	// EnvironmentChanged says that the commit which last passed now fails too.
	EnvironmentChanged BreakageState = "environment"
)

// Breakage is a failure of a branch that has repeated on one commit, or is being built again to see whether it does.
// It is part of the state of the head that first showed it. The store has a copy for other subjects to read.
type Breakage struct {
	ID       string        `json:"id"`
	Revision int           `json:"revision"` // goes up with each change that the store is to know of
	State    BreakageState `json:"state"`
	Branch   string        `json:"branch"`

	// Failures holds what went wrong. It narrows as builds show which of them belong together.
	Failures   []FailureKey `json:"failures"`
	Cause      string       `json:"cause,omitempty"` // the one line of the first of them
	KnownFlake bool         `json:"knownFlake,omitempty"`
	// Variants lists all that showed it. Variant is the one that the search builds, as it was defined then.
	Variants   []string `json:"variants"`
	Variant    string   `json:"variant"`
	Definition string   `json:"definition"`

	// Red is the build that first showed it. LastPass and Mend are the variant's passes before and after that, if any.
	Red      BranchBuild `json:"red"`
	LastPass BranchBuild `json:"lastPass,omitzero"`
	Mend     BranchBuild `json:"mend,omitzero"`
	// Abandoned says that no mend is to be expected, since the branch or the variant is no longer built.
	Abandoned bool `json:"abandoned,omitempty"`

	// Commits runs from the last pass to the red commit, by first parents. Without that list, it is the red commit alone.
	Commits  []string      `json:"commits,omitempty"`
	Builds   []SearchBuild `json:"builds,omitempty"`
	WaitsFor TicketDelay   `json:"waitsFor,omitempty"` // why the next build may not start yet
	// Obstacle says why the search cannot name a culprit.
	Obstacle string `json:"obstacle,omitempty"`
	// Pull is the culprit's pull request, if it has one.
	Pull       int    `json:"pull,omitempty"`
	PullAuthor string `json:"pullAuthor,omitempty"`
}

// BranchBuild is a finished build of one head of a branch.
type BranchBuild struct {
	SHA        string        `json:"sha"`
	Job        string        `json:"job"`
	Number     int           `json:"number"`
	HeadSeenAt time.Time     `json:"headSeenAt"`
	AskedAt    time.Time     `json:"askedAt"`
	EndedAt    time.Time     `json:"endedAt"`
	Duration   time.Duration `json:"duration,omitempty"` // its time on a machine
}

// BranchBuild describes one of a head's finished runs.
func (s *State) BranchBuild(r *Run) BranchBuild {
	return BranchBuild{SHA: r.SHA, Job: r.Job, Number: r.Number, HeadSeenAt: s.HeadSeenAt, AskedAt: r.AskedAt, EndedAt: r.EndedAt, Duration: max(r.Duration-r.Idle, 0)}
}

// compare orders builds by their heads first, since a retry of an old head can come after the build of a newer one.
func (b BranchBuild) compare(other BranchBuild) int {
	return cmp.Or(b.HeadSeenAt.Compare(other.HeadSeenAt), b.AskedAt.Compare(other.AskedAt))
}

// SearchBuild is one finished trial of a search.
type SearchBuild struct {
	SHA    string        `json:"sha"`
	Job    string        `json:"job"`
	Number int           `json:"number,omitempty"`
	Result bisect.Result `json:"result"`
	// Failures holds those of the breakage's failures that it had.
	Failures []FailureKey `json:"failures,omitempty"`
}

// Stands reports whether b is a breakage, and not a failure that may be, or was, a flake.
func (b *Breakage) Stands() bool { return b.State != Confirming && b.State != Dismissed }

// Mended reports whether the variant has passed on the branch since.
func (b *Breakage) Mended() bool { return b.Mend.SHA != "" }

// Open reports whether the branch is still taken to have the failure.
func (b *Breakage) Open() bool { return b.State != Dismissed && !b.Mended() && !b.Abandoned }

func (b *Breakage) undecided() bool { return b.State == Confirming || b.State == Searching }

func (b *Breakage) search() bisect.Search {
	s := bisect.Search{Red: len(b.Commits) - 1, KnownFlake: b.KnownFlake}
	for _, build := range b.Builds {
		s.Builds = append(s.Builds, bisect.Build{Commit: slices.Index(b.Commits, build.SHA), Result: build.Result})
	}
	return s
}

// Suspects is the range of commits in which a breakage began.
type Suspects struct {
	After string // the newest commit that is known to be good, or "" if none is
	Until string
	Count int // 0 if the commits could not be listed
}

// Suspects returns the range that the builds so far leave. With a culprit, Until is that commit.
func (b *Breakage) Suspects() Suspects {
	if len(b.Commits) < 2 || !b.Stands() {
		return Suspects{After: b.LastPass.SHA, Until: b.Red.SHA, Count: max(len(b.Commits)-1, 0)}
	}
	step := b.search().Next()
	return Suspects{After: b.Commits[step.Good], Until: b.Commits[step.Bad], Count: step.Bad - step.Good}
}

// Unclaimed returns the failures of a new breakage that none of the branch's other breakages accounts for. One does
// unless there was a pass between the two.
func (b *Breakage) Unclaimed(others []*Breakage) []FailureKey {
	return slices.DeleteFunc(slices.Clone(b.Failures), func(key FailureKey) bool {
		return slices.ContainsFunc(others, func(other *Breakage) bool {
			passBetween := b.LastPass.compare(other.Red) > 0 || other.Mended() && other.Mend.compare(b.Red) < 0 || other.LastPass.compare(b.Red) > 0
			return other.State != Dismissed && !other.Abandoned && !passBetween && slices.Contains(other.Failures, key)
		})
	})
}

// Explains reports whether a failure of a pull request's run can have come from the breakage.
func (b *Breakage) Explains(r *Run, key FailureKey) bool {
	return b.Stands() && !b.Abandoned && r.Base == b.Branch && slices.Contains(b.Failures, key) && r.EndedAt.After(b.LastPass.AskedAt) && !b.mendIsIn(r)
}

// mendIsIn reports whether a pull request's run was built on a base that had the mend.
func (b *Breakage) mendIsIn(r *Run) bool {
	return b.Mended() && (!r.BaseAsOf().Before(b.Mend.AskedAt) || r.BaseSHA == b.Mend.SHA && b.Mend.SHA != b.Red.SHA)
}

// HoldsUp reports whether a pull request's run still counts, and failed for the breakage among other things.
func (b *Breakage) HoldsUp(r *Run) bool {
	return !r.Superseded && r.IsEvidence() && r.Report != nil &&
		slices.ContainsFunc(r.Report.ComparableFailures(), func(key FailureKey) bool { return b.Explains(r, key) })
}

// BreakageOf returns the breakage that explains a failure of a pull request's run, or nil. An open one comes first.
func BreakageOf(all []*Breakage, r *Run, key FailureKey) (found *Breakage) {
	for _, b := range all {
		if b.Explains(r, key) && (found == nil || b.Open()) {
			found = b
		}
	}
	return found
}

// The requests below are what the rules on breakages ask of the store.

// ReadPasses reads a variant's passes on the subject's branch that were asked for shortly before and after a time.
type ReadPasses struct {
	call.Returns[[]BranchBuild]
	Variant string
	Around  time.Time
}

// ReadEvidence reads what other runs say of a run's failures.
type ReadEvidence struct {
	call.Returns[Evidence]
	Run *Run
}

// ClaimBreakage stores a new breakage with those of its failures that are Unclaimed, if there are any, and returns it
// so. If one with its id is on record, it returns that.
type ClaimBreakage struct {
	call.Returns[Breakage]
	Breakage Breakage
}

// RecordBreakage brings the store's copy of a breakage up to date, and tells the pull requests that it concerns.
// Doing it twice tells nobody twice.
type RecordBreakage struct {
	call.Returns[struct{}]
	Breakage Breakage
}

// ReadBreakages reads a branch's recent breakages.
type ReadBreakages struct {
	call.Returns[[]*Breakage]
	Branch string
}

func (r ReadPasses) Key() call.Key    { return whileFresh("passes", r.Variant+" "+r.Around.String()) }
func (r ReadEvidence) Key() call.Key  { return whileFresh("evidence", r.Run.ID) }
func (r ReadBreakages) Key() call.Key { return whileFresh("breakages", r.Branch) }
func (r ClaimBreakage) Key() call.Key { return whileFresh("claim", r.Breakage.ID) }
func (r RecordBreakage) Key() call.Key {
	return whileFresh("record", r.Breakage.ID+" "+strconv.Itoa(r.Breakage.Revision))
}

// Broke is the kind of the notice that a culprit's pull request gets.
const Broke NoticeKind = "culprit"

// CulpritNotice returns the comment for the culprit's pull request, or nil if there is none to tell. Its id is always
// the same, so a pull request gets one however many breakages it caused.
func (b *Breakage) CulpritNotice(now time.Time) *Comment {
	if b.State != CulpritFound || b.Pull == 0 {
		return nil
	}
	told := *b
	notice := &Notice{Kind: Broke, By: b.PullAuthor, Commit: b.Suspects().Until, Breakage: &told}
	return &Comment{ID: "notice/culprit", CreatedAt: now, ObeyedAt: now, Stage: Answered, Notice: notice}
}
