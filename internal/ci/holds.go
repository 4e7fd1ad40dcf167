package ci

import (
	"slices"
	"strings"
	"time"

	"ci-bot/internal/authz"
	"ci-bot/internal/commands"
)

// Act records who gave a hold, an override, an approval or a request to merge, and when, for which commit and
// why.
type Act struct {
	By     string    `json:"by"`
	At     time.Time `json:"at"` // when the comment was written
	Commit string    `json:"commit"`
	Reason string    `json:"reason,omitempty"`
}

func (d commander) act(c *Comment, reason string) Act {
	return Act{By: c.Author, At: c.CreatedAt, Commit: d.s.Facts.SHA, Reason: reason}
}

// allHolds is the topic in State.LatestCommand for a committer's unhold, which lifts everyone's hold.
const allHolds = "all holds"

// holdOf names one person's hold, as a topic in State.LatestCommand and in the audit record.
func holdOf(login string) string { return "hold of " + strings.ToLower(login) }

func (d commander) placeHold(c *Comment, command commands.Command) Refusal {
	if d.s.LatestCommand[allHolds].After(c.CreatedAt) || !d.claimLatest(c, holdOf(c.Author)) {
		return TooLate
	}
	others := slices.DeleteFunc(slices.Clone(d.s.Holds), func(h Act) bool { return strings.EqualFold(h.By, c.Author) })
	d.s.Holds = append(others, d.act(c, command.Text))
	return ""
}

// unhold lifts the commenter's own hold or, for a committer, everyone's. It leaves any hold that was placed
// after the comment was written.
func (d commander) unhold(c *Comment, answer *Answer) Refusal {
	if d.claimLatest(c, holdOf(c.Author)); c.Role >= authz.Committer {
		d.claimLatest(c, allHolds)
	}
	var kept []Act
	for _, h := range d.s.Holds {
		if !h.At.After(c.CreatedAt) && (c.Role >= authz.Committer || strings.EqualFold(h.By, c.Author)) {
			answer.Lifted = append(answer.Lifted, h)
		} else {
			kept = append(kept, h)
		}
	}
	d.s.Holds, answer.Detail = kept, strings.Join(Holders(kept), ", ")
	if answer.Lifted == nil {
		return Needless
	}
	return ""
}

func (d commander) isHolding(login string) bool {
	return slices.ContainsFunc(d.s.Holds, func(h Act) bool { return strings.EqualFold(h.By, login) })
}

// noteMergeFollows notes whether a merge follows, in the answer to a command that took an obstacle away. It comes
// after all of the comment's commands, since a later one may stop that merge.
func (d commander) noteMergeFollows(c *Comment) {
	for i := range c.Answers {
		answer := &c.Answers[i]
		withdrew := slices.ContainsFunc(answer.Items, func(item Item) bool { return item.Effect == NoLongerRequired })
		if (answer.Lifted != nil || withdrew) && len(d.s.Holds) == 0 && d.s.Merge.Wanted() {
			answer.MergeBy, answer.MergesNow = d.s.Merge.By, d.s.Gate(d.project, d.Now).Open()
		}
	}
}

// Holders lists whose holds these are.
func Holders(holds []Act) (logins []string) {
	for _, h := range holds {
		logins = append(logins, h.By)
	}
	return logins
}
