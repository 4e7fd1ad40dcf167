package ci

import (
	"strings"
	"time"

	"ci-bot/internal/commands"
)

// A comment does not say which head its writer was looking at, and a push can
// land between the reading and the comment. What follows decides whether a command
// that lets code run or merge is surely meant for the present head.

// checkCommit checks that a command names the head by its full id.
func (d commander) checkCommit(command commands.Command) Refusal {
	switch {
	case command.Commit == d.s.Facts.SHA:
		return ""
	case len(command.Commit) < len(d.s.Facts.SHA):
		return NoCommit
	}
	return NotHead
}

// checkTarget checks that an override or a merge is meant for the head and its base.
//
// With no id, ci-bot must have seen this head before the comment, and no other since.
// On somebody else's pull request a build must also have ended in between, so that
// the head is not one that its author slipped in just ahead of the comment.
func (d commander) checkTarget(c *Comment, command commands.Command) Refusal {
	// GitHub cuts its times to seconds. Within one, the order of arrival counts.
	latest := c.CreatedAt.Add(time.Second)
	switch {
	case d.s.Retargeted && c.CreatedAt.Before(d.s.HeadChangedAt):
		return TooLate
	case command.Commit != "":
		return d.checkCommit(command)
	case !d.s.HeadSeenAt.Before(latest) || d.s.HeadSeenAt.After(c.SeenAt) || c.CreatedAt.Before(d.s.HeadChangedAt):
		return NoCommit
	case strings.EqualFold(c.Author, d.s.Facts.Author):
		return ""
	case d.s.FirstBuildEndedAt.IsZero() || !d.s.FirstBuildEndedAt.Before(latest):
		return NoCommit
	}
	return ""
}

// noteNewHead records that the head or the base has just changed, which checkTarget needs to know.
func (d headTracker) noteNewHead() { d.s.HeadSeenAt, d.s.FirstBuildEndedAt = d.Now, time.Time{} }

// noteBuildEnd records the end of a run's build, if that is the first since the head was seen.
// A build that Jenkins made while the same commit was the head before does not count, nor does a trial.
func (d headTracker) noteBuildEnd(r *Run, ended time.Time) {
	ofThisHead := !r.IsTrial() && r.SHA == d.s.Facts.SHA && r.Base == d.s.Facts.Base && !r.AskedAt.Before(d.s.HeadSeenAt)
	since := !r.SentAt.IsZero() || ended.After(d.s.HeadSeenAt)
	if ofThisHead && since && (d.s.FirstBuildEndedAt.IsZero() || ended.Before(d.s.FirstBuildEndedAt)) {
		d.s.FirstBuildEndedAt = ended
	}
}
