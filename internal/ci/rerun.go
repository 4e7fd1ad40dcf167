package ci

import (
	"slices"
	"time"

	"ci-bot/internal/authz"
	"ci-bot/internal/build"
	"ci-bot/internal/commands"
	"ci-bot/internal/matrix"
)

// interpret is Interpret for this subject.
func (d commander) interpret(command commands.Command) (matrix.Selection, Answer) {
	if command.Branch != "" { // what has failed here says nothing of a branch
		if selection, answer := Interpret(d.project, d.s.Facts, command, func(*matrix.Variant) bool { return false }); answer.On.Name != "" {
			return selection, answer
		}
	}
	return Interpret(d.project, d.s.Facts, command, func(v *matrix.Variant) bool {
		r := d.s.Current(v)
		switch {
		case command.Verb == commands.Recover: // it picks what has failed on each pull request
			return true
		case r == nil || r.Outcome == "":
			return false
		case d.s.IsManual(v.Job) && !d.s.Requirement(d.project, v).Required():
			return r.failed() && !d.s.wasWithdrawn(v) // nothing calls for one that somebody has cancelled
		}
		return r.Outcome != build.Passed || d.s.Expired(d.project, r, d.Now)
	})
}

// mayHaveFailed returns, for a list that says "failed", the runs that may have failed since they were last seen.
func (d commander) mayHaveFailed(selection matrix.Selection) (runs []*Run) {
	if !selection.Failed {
		return nil
	}
	for _, v := range d.project.Variants {
		if r := d.s.Current(v); r != nil && r.Outcome == "" && r.Phase != build.Waiting && r.Phase != build.Ended && !selection.Excepted[v.Name] {
			runs = append(runs, r)
		}
	}
	return runs
}

// claimLatest reports whether c is the latest comment on a topic, and records it if
// so. A comment whose webhook was lost must not undo a later one.
func (d commander) claimLatest(c *Comment, topic string) bool {
	if d.s.LatestCommand[topic].After(c.CreatedAt) {
		return false
	}
	d.s.LatestCommand = withEntry(d.s.LatestCommand, topic, c.CreatedAt)
	return true
}

// commandableVariants returns the variants for which the commenter has the needed role and no later command
// was given. It adds an item to the answer for each of the others.
func (d commander) commandableVariants(c *Comment, variants []*matrix.Variant, answer *Answer) []*matrix.Variant {
	return slices.DeleteFunc(variants, func(v *matrix.Variant) bool {
		if role := authz.NeededFor(v.Job); c.Role < role {
			answer.Items = append(answer.Items, Item{Variant: v.Name, Effect: NotAllowed, Reason: role.String()})
			return true
		}
		if d.claimLatest(c, v.Name) {
			return false
		}
		answer.Items = append(answer.Items, Item{Variant: v.Name, Effect: Overtaken})
		return true
	})
}

// rerun obeys a run command. It gives each selected variant a new run, unless its current run has yet to
// start.
func (d commander) rerun(c *Comment, selection matrix.Selection, answer *Answer) {
	unsure := d.mayHaveFailed(selection)
	d.rejudgeAuthor()
	startable := selection.Startable()
	if d.s.Subject.IsBranch() {
		startable = StartableOnBranch(selection)
	}
	startable = slices.DeleteFunc(startable, func(v *matrix.Variant) bool {
		skipped := d.s.Skipped(d.project, v)
		if skipped == "" || selection.Named[v] && v.Job.IsFor(d.s.Facts.Destination()) {
			return false
		}
		answer.Items = append(answer.Items, Item{Variant: v.Name, Effect: NotStarted, Reason: skipped})
		return true
	})
	d.recordRequests(c, selection, startable)
	for _, v := range d.commandableVariants(c, startable, answer) {
		r, item := d.s.Current(v), Item{Variant: v.Name}
		switch {
		case r == nil:
			r = d.newRun(v, Origin{By: c.Author})
		case r.Outcome != "" || r.Phase == build.Building || r.Phase == build.Ended || d.s.lacksCompanion(r):
			r = d.replace(r, Origin{By: c.Author})
		case r.Phase != build.Waiting:
			r.Rerun, item.Presumed = RerunRequest{By: c.Author, At: d.Now}, KeptPlace
		case r.LostRequests == 0:
			r.BaseSHA = "" // it is yet to be sent, and gets the same base as the rest of this command
		}
		r.Unasked, r.Scheduled = false, false // a run that is kept no longer waits behind others
		r.Named, item.Run = r.Named || selection.Named[v], r.ID
		if r.Named && v.Job.Paths.Set() && !slices.Contains(d.s.ForcedVariants, v.Name) {
			d.s.ForcedVariants = append(slices.Clip(d.s.ForcedVariants), v.Name)
		}
		answer.Items = append(answer.Items, item)
	}
	for _, r := range unsure {
		job := d.project.Variant(r.Variant).Job
		if r.Outcome == "" && r.Rerun.At.IsZero() && c.Role >= authz.NeededFor(job) &&
			!d.s.LatestCommand[r.Variant].After(c.CreatedAt) {
			r.Rerun = RerunRequest{By: c.Author, At: d.Now, IfFailed: true}
			answer.Items = append(answer.Items, Item{Variant: r.Variant, Run: r.ID, Presumed: Unaffected})
		}
	}
}

// settleRerun decides a RerunRequest, once a look has brought the run up to date. The command was judged by
// the stored state, which can lag Jenkins by a second or by a whole outage. If the build had in fact left the
// queue by then, or had failed, it is started again after all.
func (d commander) settleRerun(r *Run, asked RerunRequest, lookedAt time.Time) {
	if asked.At.IsZero() || r.Outcome == "" && (r.Misses > 0 || !r.Accepted()) {
		return
	}
	again := r.Outcome != "" && r.Outcome != build.Passed || !asked.IfFailed && r.Number != 0 && r.StartedAt.Before(asked.At)
	if !again || d.project.Variant(r.Variant) == nil {
		if !lookedAt.Before(asked.At) || r.Phase == build.Ended {
			r.Rerun = RerunRequest{}
		}
		return
	}
	next := d.replace(r, Origin{By: asked.By, Named: r.Named && !asked.IfFailed})
	for _, c := range d.s.Comments {
		for item := range c.unsettledItems() {
			if item.Run == r.ID && item.Presumed != "" {
				item.Run, item.Presumed = next.ID, ""
			}
		}
	}
}

func (d commander) cancel(c *Comment, selection matrix.Selection, answer *Answer) {
	d.withdrawRequests(c, selection, answer)
	// The reply mentions a job that the commenter may not stop only if it is under way.
	chosen := slices.DeleteFunc(selection.Variants, func(v *matrix.Variant) bool {
		r := d.s.Current(v)
		return c.Role < authz.NeededFor(v.Job) && (r == nil || r.Outcome != "")
	})
	for _, v := range d.commandableVariants(c, chosen, answer) {
		switch r := d.s.Current(v); {
		case r != nil && d.scheduler().mayRetry(r):
			r.NoRetry = true
			answer.Items = append(answer.Items, Item{Variant: v.Name, Effect: Stopped})
		case r == nil || r.Outcome != "":
		case r.By == "" && c.CreatedAt.Before(d.s.HeadChangedAt):
			// The comment is older than the push, so it may have been meant for the previous commit.
			answer.Items = append(answer.Items, Item{Variant: v.Name, Effect: Overtaken})
		default:
			r.conclude(build.Cancelled, "Cancelled by "+c.Author, d.Now)
			answer.Items = append(answer.Items, Item{Variant: v.Name, Run: r.ID, Presumed: Stopped})
		}
	}
}
