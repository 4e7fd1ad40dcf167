package ci

import (
	"cmp"
	"time"

	"ci-bot/internal/build"
)

// replyPatience is how long a reply waits to hear what Jenkins accepts. For a job
// that Jenkins has yet to create, it waits build.WebhookPatience longer.
const replyPatience = 15 * time.Second

// answerComments marks a comment's reply as ready to post. It waits, for at most replyPatience, until Jenkins
// has accepted or refused the request for each variant, or the run is known to be blocked or in trouble.
func (d commander) answerComments() {
	for _, c := range d.s.Comments {
		if c.Stage != Obeyed {
			continue
		}
		undecided, patience := false, replyPatience
		for item := range c.unsettledItems() {
			if r := d.run(item.Run); !item.settle(r) {
				undecided = undecided || !r.Blocked() && !r.InTrouble()
				if r.Scan.Awaited {
					patience = replyPatience + build.WebhookPatience
				}
			}
		}
		if undecided && !d.WaitUntil(c.ObeyedAt.Add(patience)) {
			continue
		}
		for item := range c.unsettledItems() {
			r := d.run(item.Run)
			if item.Presumed == Stopped {
				item.Effect, item.Reason = Stopping, r.Retry.Reason
			} else {
				item.Effect, item.Reason, item.BlockedBy = StillWaits, r.Reason, r.BlockedBy
			}
		}
		if c.Stage = Answered; d.s.Subject.IsRepository() { // there is nowhere to reply
			c.Stage = Done
		}
	}
}

// settle sets the item's Effect if the state of its run makes that final, and reports whether it has one.
func (item *Item) settle(r *Run) bool {
	switch {
	case item.Presumed == Stopped && r.WhyNotStopped != "":
		item.Effect, item.Reason = NotStopped, r.WhyNotStopped
	case item.Presumed == Stopped:
		if r.Phase == build.Ended || r.Phase == build.Waiting || r.SignalsSent > 0 {
			item.Effect = Stopped
		}
	case item.Presumed != "" && !r.Rerun.At.IsZero():
	case r.Accepted() || item.Presumed == Unaffected:
		item.Effect = cmp.Or(item.Presumed, Triggered)
	case r.Outcome != "":
		item.Effect, item.Reason = NotStarted, r.Reason
	}
	return item.Effect != ""
}
