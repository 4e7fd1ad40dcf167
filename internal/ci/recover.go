package ci

import (
	"slices"
	"time"

	"ci-bot/internal/authz"
	"ci-bot/internal/build"
	"ci-bot/internal/call"
	"ci-bot/internal/commands"
	"ci-bot/internal/matrix"
)

// recoverWithin is how long after its end a recover command starts a run again.
const recoverWithin = 24 * time.Hour

// ReadFailedPulls reads from the store the open pull requests that have a run which failed after a time.
type ReadFailedPulls struct {
	call.Returns[[]FailedPull]
	Since time.Time
}

func (ReadFailedPulls) Key() call.Key { return untilNewInput("failed pulls", "") }

// FailedPull is a pull request with the evidence on its runs, by their ids.
type FailedPull struct {
	State    State
	Evidence map[string]Evidence
}

// Recovered is a pull request on which a recover command starts variants again.
type Recovered struct {
	Number   int      `json:"number"`
	Variants []string `json:"variants"`
}

// FailedSince reports whether the run counts, and ended without passing after a time.
func (r *Run) FailedSince(since time.Time) bool {
	return r.failed() && !r.IsTrial() && !r.Superseded && r.EndedAt.After(since)
}

// isRecoverable reports whether a failed run owes its failure to the infrastructure or to a base that has been mended
// since, and shows nothing that would fail again.
func (s *State) isRecoverable(p *matrix.Project, r *Run, e Evidence) bool {
	switch {
	case r.Report == nil: // Jenkins never took the build or lost it, unless the log is still being read
		return r.Outcome == build.Errored && r.Examining == ""
	case r.Outcome == build.Errored && r.Report.Unread != "" && r.Reason == r.Report.Unread: // its artifacts could not be fetched
		return true
	}
	a := s.Assess(p, r, e)
	return a.Excused() && !slices.ContainsFunc(a.Verdicts, func(v Verdict) bool { return v.Kind == OnBase }) &&
		slices.ContainsFunc(a.Verdicts, func(v Verdict) bool { return v.Kind != Flaky })
}

// readFailedPulls requests what a recover command needs, and reports whether the comment can be obeyed.
func (d commander) readFailedPulls(c *Comment, role authz.Role, given []commands.Command) bool {
	if role < authz.Needed(commands.Recover) || !slices.ContainsFunc(given, func(c commands.Command) bool { return c.Verb == commands.Recover }) {
		return true
	}
	_, ok := call.ReadWithRetry(d.Step, ReadFailedPulls{Since: d.Now.Add(-recoverWithin)}, &c.Retry)
	return ok
}

// recover obeys a recover command. It sends an errand to each pull request that has something to start again, with a
// turn that follows the order of their numbers.
func (d commander) recover(c *Comment, selection matrix.Selection, answer *Answer) {
	pulls, _ := call.Cached(d.Step, ReadFailedPulls{}, time.Time{})
	turn := d.Now
	for _, pull := range pulls.Value {
		s, errand := pull.State, Errand{NotBefore: turn}
		recovered := Recovered{Number: s.Subject.Number}
		for _, v := range selection.Variants {
			for _, r := range d.runsToRecover(pull, v) {
				if !slices.Contains(errand.Recover, r.ID) {
					errand.Recover, recovered.Variants, turn = append(errand.Recover, r.ID), append(recovered.Variants, r.Variant), turn.Add(ReleaseGap)
				}
			}
		}
		if errand.Recover != nil {
			d.sendErrand(c, s.Subject, errand)
			answer.Recovered = append(answer.Recovered, recovered)
		}
	}
}

// runsToRecover returns a variant's run if it is to be started again. If its base was broken, the builds that it was
// given as {needs.JOB} come first, since they have that error too.
func (d commander) runsToRecover(pull FailedPull, v *matrix.Variant) (runs []*Run) {
	s := &pull.State
	r := s.Current(v)
	_, overridden := s.Overrides[v.Name]
	if r == nil || !r.FailedSince(d.Now.Add(-recoverWithin)) || overridden || s.wasWithdrawn(v) || !s.isRecoverable(d.project, r, pull.Evidence[r.ID]) {
		return nil
	}
	if r.Report != nil && slices.ContainsFunc(s.Assess(d.project, r, pull.Evidence[r.ID]).Verdicts, func(v Verdict) bool { return v.Kind == FixedOnBase }) {
		runs = slices.DeleteFunc(s.passesUnder(d.project, r), func(pass *Run) bool { return pass.AskedAt.After(r.EndedAt) })
	}
	if runs = append(runs, r); s.needAskingAgain(d.project, runs...) {
		return nil
	}
	return runs
}

// recoverRuns starts an errand's runs again, but for those that a command or a push has replaced meanwhile.
func (d commander) recoverRuns(c *Comment) {
	var variants []string
	for _, id := range c.Errand.Recover {
		r := d.run(id)
		if r == nil || !r.countsFor(d.project.Variant(r.Variant)) {
			continue
		}
		next := d.replace(r, Origin{By: c.Author, Named: r.Named})
		// Its wait says nothing about how quickly commands are obeyed.
		next.NotBefore, next.WasBlocked, variants = c.Errand.NotBefore, true, append(variants, r.Variant)
	}
	if variants != nil {
		d.rejudgeAuthor()
		d.renewBlockedBases()
		d.audit(Entry{At: c.CreatedAt, Kind: string(commands.Recover), Who: c.Author, Comment: c.ID, Rule: "asked for on every open pull request", About: variants})
	}
}

// rejudgeAuthor has a fork's author judged again before new runs are sent, since they may have lost their role.
func (d commander) rejudgeAuthor() {
	if d.s.Trust.Author == Insider {
		d.s.Trust.Author = Unjudged
	}
}
