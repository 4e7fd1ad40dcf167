package ci

import (
	"cmp"
	"slices"

	"ci-bot/internal/authz"
	"ci-bot/internal/build"
	"ci-bot/internal/matrix"
)

// FindBlame is the purpose of the trials that a blame command asked for.
const FindBlame Purpose = "blame"

// maxBlameBuilds limits the trials of one variant on one head.
const maxBlameBuilds = 3

// Fault is whose a failure is, as far as the trials of a blame command show. Its values are stored.
type Fault string

// The faults. While trials are under way, there is none.
const (
	FaultOfPull  Fault = "pull"    // the base passed, and the head failed again
	FaultOfBase  Fault = "base"    // the base alone has every one of the failures
	FaultShared  Fault = "shared"  // the base alone has some of them
	FaultIsFlake Fault = "flake"   // the head passed when it was built again
	FaultUnknown Fault = "unknown" // the trials prove none of those
)

// Blame is how a blame command stands for one variant.
type Blame struct {
	Variant string       `json:"variant"`
	By      string       `json:"by"`
	Fault   Fault        `json:"fault,omitempty"`
	Builds  []BlameBuild `json:"builds"`

	first   *Run
	baseSHA string
}

// BlameBuild is one trial, as proof.
type BlameBuild struct {
	OfBase bool        `json:"ofBase,omitempty"`
	Commit string      `json:"commit"`
	Job    string      `json:"job,omitempty"`
	Number int         `json:"number,omitempty"`
	Result BlameResult `json:"result,omitempty"` // empty while it is under way
	Reason string      `json:"reason,omitempty"` // for NoResult
}

// BlameResult is how a trial ended, compared with the run that failed. Its values are stored.
type BlameResult string

// The results.
const (
	TrialPassed     BlameResult = "passed"
	FailedAlike     BlameResult = "alike"
	FailedInPart    BlameResult = "part" // it has some of the failures
	FailedOtherwise BlameResult = "other"
	NoResult        BlameResult = "none" // Jenkins or its machine failed
	CalledOff       BlameResult = "off"  // it was cancelled, or could not be sent
)

// failuresToExplain lists the failures that a report does not put down to the machine. One with no signature stands for any that
// cannot be compared.
func failuresToExplain(report *Report) (keys []FailureKey) {
	if report == nil {
		return nil
	}
	keys = report.ComparableFailures()
	if report.Incomplete() || slices.ContainsFunc(report.Failures(), func(f Failure) bool { return f.Signature == "" && f.Infrastructure == "" }) {
		keys = append(keys, FailureKey{})
	}
	return keys
}

// blameResult compares a trial with the failures that are to be explained.
func blameResult(r *Run, failures []FailureKey) BlameResult {
	switch {
	case r.Wanted() || r.Examining != "":
		return ""
	case r.Outcome == build.Passed:
		return TrialPassed
	case r.Outcome == build.Cancelled || r.Outcome == build.Dropped || !r.Accepted():
		return CalledOff
	case r.Outcome != build.Failed || r.Report == nil || r.Report.OnlyInfrastructure() != "":
		return NoResult
	}
	switch missing := difference(failures, r.Report.ComparableFailures()); len(missing) {
	case len(failures):
		return FailedOtherwise
	case 0:
		return FailedAlike
	}
	return FailedInPart
}

// Blames says how each blame command stands on the head, in the order in which they were given.
func (s *State) Blames() (blames []Blame) {
	trials := s.Trials(FindBlame)
	for _, first := range trials {
		if !slices.ContainsFunc(blames, func(b Blame) bool { return b.Variant == first.Variant }) {
			blames = append(blames, weighBlame(slices.DeleteFunc(slices.Clone(trials), func(r *Run) bool { return r.Variant != first.Variant })))
		}
	}
	return blames
}

// weighBlame draws the conclusion from one variant's trials. There is none while one is under way, or another would help.
func weighBlame(trials []*Run) Blame {
	b := Blame{Variant: trials[0].Variant, By: trials[0].By, first: trials[0], baseSHA: trials[0].BaseSHA}
	failures := b.first.Trial.Failures
	for _, r := range trials {
		if failures == nil && !r.ofBaseCommit() && r.Outcome == build.Failed { // the run's own log had not been read
			failures = failuresToExplain(r.Report)
		}
	}
	for _, r := range trials {
		proof := BlameBuild{OfBase: r.ofBaseCommit(), Commit: r.SHA, Job: r.Job, Number: r.Number, Result: blameResult(r, failures)}
		if proof.Result == NoResult || proof.Result == CalledOff {
			proof.Reason = r.Reason
		}
		b.Builds = append(b.Builds, proof)
	}
	const base, head = true, false
	// A failure with no signature is like no other, so for that it is enough that the head fails again.
	headFailed := b.has(head, FailedAlike) || b.has(head, FailedInPart) || b.has(head, FailedOtherwise) && slices.Contains(failures, FailureKey{})
	switch {
	case b.has(base, "") || b.has(head, ""):
	case b.has(head, TrialPassed):
		b.Fault = FaultIsFlake
	case b.has(base, FailedAlike):
		b.Fault = FaultOfBase
	case b.has(base, FailedInPart):
		b.Fault = FaultShared
	case len(trials) < maxBlameBuilds && !b.has(base, CalledOff) && !b.has(head, CalledOff):
	case b.has(base, TrialPassed) && headFailed:
		b.Fault = FaultOfPull
	default:
		b.Fault = FaultUnknown
	}
	return b
}

func (b Blame) has(ofBase bool, result BlameResult) bool {
	return slices.ContainsFunc(b.Builds, func(proof BlameBuild) bool { return proof.OfBase == ofBase && proof.Result == result })
}

// whyNoBlame says why a variant cannot be built on the base commit alone, or returns "".
func whyNoBlame(v *matrix.Variant) string {
	const cannot = "Its job cannot build the base commit alone, as "
	switch {
	case v.Multibranch():
		return cannot + "a multibranch job builds only its tip"
	case len(v.NeedsBuildsOf) > 0:
		return cannot + "it takes a build of " + v.NeedsBuildsOf[0]
	case v.PlacesOf("{pr}") != nil:
		return cannot + "it takes a pull request's number"
	}
	return ""
}

// blame obeys a blame command. For each selected variant that has failed, it tries the commit of the base that the run
// was tested with, and the head again.
func (d commander) blame(c *Comment, selection matrix.Selection, answer *Answer) {
	d.rejudgeAuthor()
	for _, v := range selection.Variants {
		r, item := d.s.Current(v), Item{Variant: v.Name, Trial: true, Effect: NotStarted}
		earlier := slices.DeleteFunc(d.s.Trials(FindBlame), func(trial *Run) bool { return trial.Variant != v.Name })
		failed := r != nil && r.Outcome == build.Failed
		switch role := authz.NeededFor(v.Job); {
		case !failed && !selection.Named[v]:
			continue
		case c.Role < role:
			item.Effect, item.Reason = NotAllowed, role.String()
		case slices.ContainsFunc(earlier, func(trial *Run) bool { return trial.Wanted() || trial.Accepted() || trial.Phase != build.Ended }):
			item.Reason = "That was asked once for this commit, and the summary has the answer"
		case !failed:
			item.Reason = "It has no failed build on this commit"
		case d.s.lacksCompanion(r): // a trial could pass thanks to them, and the failure would look like a flake
			item.Reason = "It failed with other companions than the pull request has now, so run it again first"
		case whyNoBlame(v) != "":
			item.Reason = whyNoBlame(v)
		case d.s.LatestCommand[cancelTrialsTopic(v.Name)].After(c.CreatedAt):
			item.Effect = Overtaken
		default:
			for _, trial := range earlier { // none of them reached Jenkins
				trial.supersede("Replaced by another trial", d.Now)
			}
			base, failures := cmp.Or(r.BaseSHA, d.s.Facts.BaseSHA), failuresToExplain(r.Report)
			for _, ofBase := range []bool{true, false} {
				answer.Items = append(answer.Items, Item{Variant: v.Name, Trial: true, Run: d.newBlameTrial(v, c.Author, base, ofBase, failures).ID})
			}
			continue
		}
		answer.Items = append(answer.Items, item)
	}
}

func (d *decision) newBlameTrial(v *matrix.Variant, by, base string, ofBase bool, failures []FailureKey) *Run {
	trial := Trial{Purpose: FindBlame, Failures: failures}
	if ofBase {
		trial.BaseCommit = base
	}
	r := d.newTrial(v, by, trial)
	r.BaseSHA = base
	return r
}

// followBlames starts the third trial where two did not decide, and tells of each answer once. If the base passed, the
// head is built again, as a flake can fail twice. Otherwise the base is.
func (d scheduler) followBlames() {
	for _, b := range d.s.Blames() {
		switch {
		case !d.s.Facts.Open() || b.has(true, "") || b.has(false, ""):
		case b.Fault == "":
			d.newBlameTrial(d.project.Variant(b.Variant), b.By, b.baseSHA, !b.has(true, TrialPassed), b.first.Trial.Failures)
			d.WakeAt(d.Now)
		case b.Fault == FaultUnknown && (b.has(true, CalledOff) || b.has(false, CalledOff)): // the reply has said so
		case !slices.Contains(d.s.ToldBlames, b.first.ID):
			d.s.ToldBlames = append(slices.Clip(d.s.ToldBlames), b.first.ID)
			b.first, b.baseSHA = nil, ""
			d.notify(Notice{Kind: BlameFound, By: b.By, Commit: d.s.Facts.SHA, Blame: &b})
		}
	}
}
