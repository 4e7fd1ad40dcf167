package ci

import (
	"cmp"
	"time"
)

// replyPatience is how long a reply waits to hear what Jenkins accepts.
const replyPatience = 15 * time.Second

// answerComments readies a comment's reply once Jenkins has accepted or refused
// what was asked for each variant, or that is known to be in for a wait.
func (d *decider) answerComments() {
	for _, c := range d.s.Comments {
		if c.Stage != Obeyed {
			continue
		}
		suspense := false
		for item := range c.open() {
			if r := d.run(item.Run); !item.settle(r) {
				suspense = suspense || !r.Held() && r.Next.Failures == 0
			}
		}
		if suspense && !d.due(c.ObeyedAt.Add(replyPatience)) {
			continue
		}
		for item := range c.open() {
			r := d.run(item.Run)
			if item.Else == Stopped {
				item.Fate = Stopping
			} else {
				item.Fate, item.Reason, item.Hold = StillWaits, r.Reason, r.Hold
			}
		}
		c.Stage = Answered
	}
}

// settle gives an item its fate if nothing can change that any more.
func (item *Item) settle(r *Run) bool {
	switch {
	case item.Else == Stopped && r.Unstopped != "":
		item.Fate, item.Reason = NotStopped, r.Unstopped
	case item.Else == Stopped:
		if r.Phase == Ended || r.Phase == Waiting || r.Signals > 0 {
			item.Fate = Stopped
		}
	case item.Else != "" && !r.AskedAgain.At.IsZero():
	case r.Accepted() || item.Else == Unaffected:
		item.Fate = cmp.Or(item.Else, Triggered)
	case r.Outcome != "":
		item.Fate, item.Reason = NotStarted, r.Reason
	}
	return item.Fate != ""
}
