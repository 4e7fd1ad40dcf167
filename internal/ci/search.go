package ci

import (
	"cmp"
	"reflect"
	"slices"
	"time"

	"ci-bot/internal/bisect"
	"ci-bot/internal/build"
	"ci-bot/internal/call"
)

// FindCulprit is the purpose of a trial that confirms a breakage, or looks for its culprit.
const FindCulprit Purpose = "search"

// deniedPatience is how long GitHub may deny a read before the search does without it.
const deniedPatience = 10 * time.Minute

// Search is a breakage, with what its head needs in order to follow it.
type Search struct {
	Breakage
	Ticket   Ticket     `json:"ticket,omitzero"`
	Run      string     `json:"run,omitempty"` // the trial that is under way
	Recorded int        `json:"recorded"`      // the revision that the store is known to have
	Retry    call.Retry `json:"retry,omitzero"`
	// Ancestors lists the heads that were seen after the red one, and came before it.
	Ancestors []string `json:"ancestors,omitempty"`
	// RecordRetry is apart from Retry, so that GitHub's outage does not keep news from the store.
	RecordRetry call.Retry `json:"recordRetry,omitzero"`
}

// follow takes a breakage's next steps: it watches for the mend, searches, and keeps the store's copy up to date.
func (d investigator) follow(s *Search) {
	before := s.Breakage
	if s.Open() {
		d.awaitMend(s)
	}
	if s.undecided() {
		d.advanceSearch(s)
	}
	if !s.undecided() {
		s.Ticket = Ticket{}
	}
	if s.WaitsFor = s.Ticket.Delay; !reflect.DeepEqual(before, s.Breakage) {
		s.Revision, s.Retry = s.Revision+1, call.Retry{}
	}
	if s.Recorded < s.Revision {
		if _, ok := call.ReadWithRetry(d.Step, RecordBreakage{Breakage: s.Breakage}, &s.RecordRetry); ok {
			s.Recorded, s.RecordRetry = s.Revision, call.Retry{}
		}
	}
	if s.Open() || s.undecided() {
		d.pollStore(s.Red.EndedAt)
	}
}

// awaitMend looks for a later pass of the variant. Heads that are pushed close together can be seen in the wrong
// order, so it asks GitHub whether the commit that passed is in fact an earlier one.
func (d investigator) awaitMend(s *Search) {
	if v := d.project.Variant(s.Variant); !d.watchesBranch() || v == nil || !v.Job.IsFor(s.Branch) {
		s.Abandoned = true
		return
	}
	// After a failure of either read, the next poll tries again.
	passes, _ := call.Read(d.Step, ReadPasses{Variant: s.Variant, Around: s.Red.AskedAt}, time.Time{})
	_, mend := passesAround(s.Red, slices.DeleteFunc(slices.Clone(passes.Value), func(pass BranchBuild) bool { return slices.Contains(s.Ancestors, pass.SHA) }))
	if mend.SHA == "" {
		return
	}
	switch compared, ok := call.Read(d.Step, CompareCommits{Base: s.Red.SHA, Head: mend.SHA}, time.Time{}); {
	case !ok, call.Is(compared.Err, call.Unknown), call.Is(compared.Err, call.NotDone):
	case compared.Value.Status == Behind:
		s.Ancestors = append(slices.Clip(s.Ancestors), mend.SHA)
	default:
		s.Mend = mend
	}
}

const whyMended = "it was mended before the search ended"

func (d investigator) advanceSearch(s *Search) {
	v := d.project.Variant(s.Variant)
	if !d.watchesBranch() || s.Abandoned || v == nil || v.Definition != s.Definition {
		d.endSearch(s, "the config changed, or the branch was deleted, during the search")
		return
	}
	if s.Commits == nil && !d.listCommits(s) {
		return
	}
	if s.Run != "" && !d.takeTrial(s) {
		if s.State == Searching && s.Mended() {
			d.endSearch(s, whyMended)
		}
		return
	}
	search := s.search()
	step := search.Next()
	if search.Repeated() {
		s.State = Searching
	}
	switch {
	case step.Answer == bisect.NotRepeated && s.Builds[len(s.Builds)-1].Number != 0:
		s.State = Dismissed
	case step.Answer == bisect.NotRepeated: // Jenkins never built it, so it may be a breakage all the same
		s.State, s.Obstacle = RangeFound, cmp.Or(s.Obstacle, "Jenkins did not start its builds")+", and the failing commit could not be built again"
	case step.Answer == bisect.Culprit:
		d.nameCulprit(s, step)
	case step.Answer == bisect.Environment:
		s.State = EnvironmentChanged
	case step.Answer == bisect.Range && len(s.Builds) >= bisect.Limit(search.Red):
		d.endSearch(s, "the search has had all the builds that it may")
	case step.Answer == bisect.Range:
		d.endSearch(s, "commits in the range fail in another way")
	case s.State == Searching && s.Obstacle != "":
		d.endSearch(s, s.Obstacle)
	case s.State == Searching && !d.project.Breakages.Find:
		d.endSearch(s, "breakages.find is off")
	case s.State == Searching && s.Mended():
		d.endSearch(s, whyMended)
	default:
		if id, granted := d.awaitTicket(&s.Ticket, &s.Retry, v, s.ID); granted {
			trial := Trial{Purpose: FindCulprit}
			if sha := s.Commits[step.Commit]; sha != d.s.Facts.SHA {
				trial.BaseCommit = sha
			}
			r := d.newTrial(v, "", trial)
			r.ID, r.Unasked, s.Run = id, true, id
			d.WakeAt(d.Now) // to send it
			d.auditUnasked(auditSearch, "the config's breakages", r, "For the failure of "+s.Branch+" at "+build.Short(s.Red.SHA))
		}
	}
}

// endSearch gives up on a culprit. A failure that has yet to repeat is dismissed.
func (d investigator) endSearch(s *Search, why string) {
	if r := d.run(s.Run); r != nil {
		r.conclude(build.Dropped, "The search has ended", d.Now)
	}
	if s.Run = ""; s.State == Confirming {
		s.State = Dismissed
	} else {
		s.State, s.Obstacle = RangeFound, why
	}
}

// listCommits reads the commits since the last pass, and reports whether the search can go on.
func (d investigator) listCommits(s *Search) bool {
	commits := []string{s.Red.SHA}
	if s.LastPass.SHA != "" && s.LastPass.SHA != s.Red.SHA {
		result, ok := call.Read(d.Step, ListCommits{Base: s.LastPass.SHA, Head: s.Red.SHA}, s.Retry.At)
		switch {
		case !ok, d.worthRetrying(s, result.Err):
			return false
		case result.Err != nil:
			s.Obstacle = "GitHub does not list the commits since the last pass"
		case result.Value.Diverged && d.s.Facts.Overtaken:
			// Most likely this head was seen late, after the one that mended it. If not, the tip has the failure too.
			s.State = Dismissed
			return false
		case result.Value.Diverged:
			s.Obstacle = "the branch's history was rewritten since the last pass"
		case result.Value.TooMany:
			s.Obstacle = "there are too many commits since the last pass"
		default:
			commits = append([]string{s.LastPass.SHA}, result.Value.SHAs...)
		}
	}
	s.Commits = commits
	s.Cause = d.causeOf(s)
	return true
}

// worthRetrying backs off after a failed read of GitHub, and reports true, unless the failure will last.
func (d investigator) worthRetrying(s *Search, err error) bool {
	if !call.IsTemporary(err) || s.Retry.DeniedFor(deniedPatience, err, d.Now) {
		return false
	}
	d.BackOff(&s.Retry, err)
	return true
}

// redReport returns the report of the build that first showed the breakage. It is empty once that run is archived.
func (d investigator) redReport(s *Search) *Report {
	for _, r := range d.s.Runs {
		if r.Job == s.Red.Job && r.Number == s.Red.Number && r.Report != nil {
			return r.Report
		}
	}
	return &Report{}
}

func (d investigator) causeOf(s *Search) string {
	for _, f := range d.redReport(s).Failures() {
		if slices.Contains(s.Failures, f.FailureKey) {
			return f.Line()
		}
	}
	return s.Cause
}

// takeTrial adds the result of the search's trial to its builds, and reports false while there is none.
func (d investigator) takeTrial(s *Search) bool {
	r := d.run(s.Run)
	if r != nil && (r.Wanted() || r.Examining != "") {
		return false
	}
	if s.Run = ""; r == nil { // it was superseded and archived
		return true
	}
	result := SearchBuild{SHA: r.SHA, Job: r.Job, Number: r.Number, Result: bisect.Skipped}
	if r.Outcome == build.Failed && r.Report != nil {
		result.Failures = intersection(s.Failures, r.Report.ComparableFailures())
	}
	switch {
	case len(result.Failures) > 0:
		result.Result = bisect.Bad
	case r.Outcome == build.Passed, r.Outcome == build.Failed && hasOnlyOtherTests(r.Report, d.redReport(s), s.Failures):
		result.Result = bisect.Good
	}
	if s.Builds = append(slices.Clip(s.Builds), result); result.Result == bisect.Bad && s.State == Confirming {
		d.s.Investigation.Settled = slices.Concat(d.s.Investigation.Settled, difference(s.Failures, result.Failures))
		s.Failures = result.Failures
		s.Cause = d.causeOf(s)
	}
	return true
}

// hasOnlyOtherTests reports whether a failed build shows that the sought tests pass. That holds if all that failed in
// it are tests that the red build had beside the sought ones, since those do not keep them from running.
func hasOnlyOtherTests(report, red *Report, sought []FailureKey) bool {
	if report == nil || report.Incomplete() || slices.ContainsFunc(sought, func(key FailureKey) bool { return key.Test == "" }) {
		return false
	}
	beside := red.ComparableFailures()
	return !slices.ContainsFunc(report.Failures(), func(f Failure) bool { return f.Test == "" || !slices.Contains(beside, f.FailureKey) })
}

// nameCulprit ends a search that has found its commit. The breakage keeps only the failures which that commit had
// every time. Any others began later, and become a breakage of their own.
func (d investigator) nameCulprit(s *Search, step bisect.Step) {
	culprit, failures := s.Commits[step.Bad], s.Failures
	for _, b := range s.Builds {
		if b.SHA == culprit && b.Result == bisect.Bad {
			failures = intersection(failures, b.Failures)
		}
	}
	if len(failures) == 0 {
		d.endSearch(s, "the suspect fails differently each time")
		return
	}
	result, ok := call.Read(d.Step, FindMergedPR{Branch: s.Branch, SHA: culprit}, s.Retry.At)
	if !ok || d.worthRetrying(s, result.Err) {
		return
	}
	s.State, s.Failures, s.Pull, s.PullAuthor = CulpritFound, failures, result.Value.Number, result.Value.Author
	s.Cause = d.causeOf(s)
}

// onlySearches reports whether the subject is a head whose own builds are done, and which lives on for its breakages.
// Its results then stand as they are, whatever becomes of the config, like those of any finished head.
func (s *State) onlySearches() bool {
	return (len(s.Investigation.Searches) > 0 || s.Investigation.Claim != nil) && s.Facts.Open() && s.Finished()
}

// IsNews reports whether a change of state may change a status or a comment.
func IsNews(before, after State) bool { return !before.onlySearches() || !after.onlySearches() }
