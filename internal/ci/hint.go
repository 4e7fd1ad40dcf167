package ci

import (
	"encoding/json"
	"strings"
	"time"

	"ci-bot/internal/build"
)

// Hint says that something may have changed. Except for HintDropped, a hint only causes a fresh read, so one
// that is late or repeated does no harm. A hint that is none of those below is the id of a run whose build has
// changed in Jenkins.
type Hint string

// The hints about a subject itself.
const (
	HintFacts Hint = "facts"
	// HintHead also says that the head is new to CI: opened, pushed or ready.
	HintHead   Hint = "head"
	HintChecks Hint = "checks"
	// HintBaseMoved says that there was a push to a pull request's base.
	HintBaseMoved Hint = "base"
	// HintDropped says that the merge queue has given a group up. It is taken at its word, as the group's branch can outlive it.
	HintDropped Hint = "dropped"
)

// These hints are followed by a space and their details.
const (
	hintExpect     Hint = "expect"
	hintDelay      Hint = "delay"
	hintUnfollowed Hint = "sighted"
)

// AboutGitHub reports whether what was read from GitHub before the hint must be read again.
func (h Hint) AboutGitHub() bool {
	return h == HintFacts || h == HintHead || h == HintChecks || h == HintDropped
}

// HintExpect says what a delivery or a listing has told of a subject. before is the head that a push replaced.
func HintExpect(f Facts, before string) Hint {
	compared := Facts{SHA: f.SHA, Base: f.Base, StackBase: f.StackBase, Draft: f.Draft, Closed: f.Closed, Merged: f.Merged, UpdatedAt: f.UpdatedAt, Labels: f.Labels}
	return hintExpect.with(Expectation{Facts: compared, Before: before})
}

// HintDelay tells a run why it is delayed in a phase or, with no Why, that it no longer is.
func HintDelay(runID string, phase build.Phase, delay build.Delay) Hint {
	return hintDelay.with(delayOfRun{runID, phase, delay})
}

type delayOfRun struct {
	Run   string      `json:"run"`
	Phase build.Phase `json:"phase"`
	build.Delay
}

// HintUnfollowed says that a variant's job has a build that no run follows.
func HintUnfollowed(variant string) Hint { return hintUnfollowed + " " + Hint(variant) }

func (h Hint) with(details any) Hint {
	text, _ := json.Marshal(details) // strings and times always encode
	return h + " " + Hint(text)
}

// takeHints applies each new hint, mostly by scheduling the read that it calls for.
func (d *decision) takeHints() {
	for _, hint := range d.observed.hints {
		switch kind, details, _ := strings.Cut(string(hint), " "); Hint(kind) {
		case HintFacts, HintHead, HintDropped:
			d.s.Stale, d.s.Retry.At = true, time.Time{}
			d.s.BuildDue = d.s.BuildDue || hint == HintHead
			d.s.Dropped = d.s.Dropped || hint == HintDropped
			d.merger().lookAtQueueSoon()
		case HintChecks:
			d.s.Checks.Next.At, d.s.Checks.Stale, d.s.Checks.ConfirmAt = time.Time{}, true, d.Now.Add(tiePatience)
		case HintBaseMoved:
			d.head().baseMoved()
		case hintUnfollowed:
			d.adopter().lookAt(details)
		case hintExpect:
			if e := new(Expectation); json.Unmarshal([]byte(details), e) == nil {
				d.head().expect(*e)
			}
		case hintDelay:
			if delay := new(delayOfRun); json.Unmarshal([]byte(details), delay) == nil && d.run(delay.Run) != nil {
				d.run(delay.Run).NoteDelay(delay.Phase, delay.Delay)
			}
		default:
			if r := d.run(kind); r != nil {
				r.takeHint(d.Now)
			}
		}
	}
}
