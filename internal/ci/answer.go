package ci

import "time"

// replyPatience is how long a reply waits to hear whether Jenkins accepts a run.
const replyPatience = 15 * time.Second

// answerComments readies a comment's reply once each of its runs has been
// accepted, has failed, or is known to be in for a wait.
func (d *decider) answerComments() {
	for _, c := range d.s.Comments {
		if c.Stage != Obeyed {
			continue
		}
		var open []*Item
		suspense := false
		for i := range c.Answers {
			for j := range c.Answers[i].Items {
				if item := &c.Answers[i].Items[j]; item.Fate == "" && !d.settle(item) {
					r := d.run(item.Run)
					open = append(open, item)
					suspense = suspense || !r.Held() && r.Next.Failures == 0
				}
			}
		}
		if suspense && !d.due(c.ObeyedAt.Add(replyPatience)) {
			continue
		}
		for _, item := range open {
			r := d.run(item.Run)
			item.Fate, item.Reason, item.Hold = StillWaits, r.Reason, r.Hold
		}
		c.Stage = Answered
	}
}

// settle gives an item its fate if nothing can change that any more.
func (d *decider) settle(item *Item) bool {
	switch r := d.run(item.Run); {
	case r.Accepted():
		item.Fate = Triggered
	case r.Outcome != "":
		item.Fate, item.Reason = NotStarted, r.Reason
	}
	return item.Fate != ""
}
