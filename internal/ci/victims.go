package ci

import (
	"slices"

	"ci-bot/internal/build"
	"ci-bot/internal/call"
)

// HintMended says that a breakage of a pull request's base has been mended.
const HintMended Hint = "mended"

// Victims is a pull request's wait to have its victims rerun: the runs that failed only for breakages since mended.
type Victims struct {
	// Due says that the base's breakages are to be read, no earlier than Retry.At.
	Due    bool       `json:"due,omitempty"`
	Retry  call.Retry `json:"retry,omitzero"`
	Ticket Ticket     `json:"ticket,omitzero"`
}

// rerunVictims starts each victim again once it has a ticket. The new run is asked for after the mend, so the same
// breakage never explains it, and each victim is rerun once.
func (d scheduler) rerunVictims() {
	victims := &d.s.Victims
	if !d.project.Breakages.Rerun || !d.s.Subject.IsPR() {
		*victims = Victims{}
		return
	}
	// A build that began on the broken base can end after the mend.
	if len(d.observed.reports) > 0 || slices.Contains(d.observed.hints, HintMended) {
		victims.Due, victims.Retry = true, call.Retry{At: d.Now}
	}
	if !victims.Due || d.s.Stale {
		return
	}
	if failed := slices.DeleteFunc(slices.Clone(d.s.Runs), func(r *Run) bool { return !d.mayBeVictim(r) }); len(failed) > 0 {
		breakages, ok := call.ReadWithRetry(d.Step, ReadBreakages{Branch: d.s.Facts.Base}, &victims.Retry)
		if !ok {
			return
		}
		for _, r := range failed {
			mended := mendedBreakage(breakages.Value, r)
			if mended == nil {
				continue
			}
			// A build of the broken base would hand its error on to the rerun.
			runs := append(slices.DeleteFunc(d.s.passesUnder(d.project, r), mended.mendIsIn), r)
			if d.s.needAskingAgain(d.project, runs...) {
				continue
			}
			for _, old := range runs {
				if !d.rerunVictim(old, mended) {
					return
				}
			}
		}
	}
	*victims = Victims{}
}

func (d scheduler) mayBeVictim(r *Run) bool {
	_, overridden := d.s.Overrides[r.Variant]
	v := d.project.Variant(r.Variant)
	return d.s.Active && d.s.Facts.Open() && r.Outcome == build.Failed && r.Report != nil && !r.NoRetry && !overridden &&
		v != nil && d.s.Current(v) == r && !d.s.wasWithdrawn(v)
}

// mendedBreakage returns a breakage that explains a run's failure, if mended ones explain all that is not the machine's.
func mendedBreakage(all []*Breakage, r *Run) (found *Breakage) {
	for _, f := range r.Report.Failures() {
		if f.Infrastructure != "" {
			continue
		}
		if found = BreakageOf(all, r, f.FailureKey); found == nil || !found.Mended() {
			return nil
		}
	}
	return found
}

// rerunVictim reports false while the rerun waits for its ticket.
func (d scheduler) rerunVictim(old *Run, b *Breakage) bool {
	id, granted := d.awaitTicket(&d.s.Victims.Ticket, &d.s.Victims.Retry, d.project.Variant(old.Variant), old.ID)
	if !granted {
		return false
	}
	r := d.replace(old, Origin{Named: old.Named, Unasked: true, MendedIn: b.Mend.SHA})
	r.ID = id
	d.commander().rejudgeAuthor()
	d.renewBlockedBases()
	d.auditUnasked(auditVictim, "the config's breakages.rerun", r, b.Branch+" is mended at "+build.Short(b.Mend.SHA))
	return true
}
