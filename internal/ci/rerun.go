package ci

import (
	"maps"
	"slices"
	"time"

	"ci-bot/internal/authz"
	"ci-bot/internal/commands"
	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
)

// selection resolves a command's list. If that says "failed", unsure holds the
// runs that may have failed since they were last seen.
func (d *decider) selection(command commands.Command) (selection matrix.Selection, unsure []*Run) {
	selection = d.project.Select(command.Words, command.Bracketed, func(v *matrix.Variant) bool {
		r := d.s.Current(v)
		if r != nil && r.Outcome == "" && r.Phase != Waiting && r.Phase != Ended {
			unsure = append(unsure, r)
		}
		return r != nil && r.Outcome != "" && (r.Outcome != Passed || d.s.Expired(d.project, r, d.now))
	})
	return selection, unsure
}

// lastWord reports whether c is the latest comment on a topic, and records it if
// so. A comment whose webhook was lost must not undo a later one.
func (d *decider) lastWord(c *Comment, topic string) bool {
	if d.s.Commanded[topic].After(c.CreatedAt) {
		return false
	}
	if d.commanded == nil {
		d.commanded = map[string]time.Time{}
		maps.Copy(d.commanded, d.s.Commanded)
		d.s.Commanded = d.commanded
	}
	d.commanded[topic] = c.CreatedAt
	return true
}

// inOrder returns the variants on which c may speak and is the last word, and answers for the others.
func (d *decider) inOrder(c *Comment, variants []*matrix.Variant, answer *Answer) []*matrix.Variant {
	return slices.DeleteFunc(variants, func(v *matrix.Variant) bool {
		if role := authz.NeededFor(v.Job); c.Role < role {
			answer.Items = append(answer.Items, Item{Variant: v.Name, Fate: NotAllowed, Reason: role.String()})
			return true
		}
		if d.lastWord(c, v.Name) {
			return false
		}
		answer.Items = append(answer.Items, Item{Variant: v.Name, Fate: Overtaken})
		return true
	})
}

// rerun starts each selected variant anew, unless it has yet to start.
func (d *decider) rerun(c *Comment, command commands.Command, answer *Answer) {
	selection, unsure := d.selection(command)
	answer.Unknown = selection.Unknown
	if d.s.Trust.Author == Insider {
		d.s.Trust.Author = Unjudged
	}
	startable := slices.DeleteFunc(selection.Startable(), func(v *matrix.Variant) bool {
		skipped := d.s.Skipped(d.project, v)
		if skipped == "" || selection.Named[v] && v.Job.IsFor(d.s.Facts.Base) {
			return false
		}
		answer.Items = append(answer.Items, Item{Variant: v.Name, Fate: NotStarted, Reason: skipped})
		return true
	})
	for _, v := range d.inOrder(c, startable, answer) {
		r, item := d.s.Current(v), Item{Variant: v.Name}
		switch {
		case r == nil:
			r = d.newRun(v)
			r.By = c.Author
		case r.Outcome != "" || r.Phase == Building || r.Phase == Ended:
			r = d.replace(r, c.Author)
		case r.Phase != Waiting:
			r.AskedAgain, item.Else = Request{By: c.Author, At: d.now}, KeptPlace
		}
		r.Named, item.Run = r.Named || selection.Named[v], r.ID
		if r.Named && v.Job.Paths.Set() && !slices.Contains(d.s.Insisted, v.Name) {
			d.s.Insisted = append(slices.Clip(d.s.Insisted), v.Name)
		}
		answer.Items = append(answer.Items, item)
	}
	for _, r := range unsure {
		job := d.project.Variant(r.Variant).Job
		if r.Outcome == "" && r.AskedAgain.At.IsZero() && job.Trigger != config.TriggerManual && c.Role >= authz.NeededFor(job) &&
			!d.s.Commanded[r.Variant].After(c.CreatedAt) {
			r.AskedAgain = Request{By: c.Author, At: d.now, IfFailed: true}
			answer.Items = append(answer.Items, Item{Variant: r.Variant, Run: r.ID, Else: Unaffected})
		}
	}
}

func (d *decider) replace(old *Run, by string) *Run {
	r := d.newRun(d.project.Variant(old.Variant))
	r.By = by
	if old.Phase == Waiting { // cancelled during a scan, whose build will do
		r.Scan, r.MayAdopt, r.FromBuild = old.Scan, old.MayAdopt, old.FromBuild
	}
	old.supersede("Started again by "+by, d.now)
	return r
}

// reconsider settles a command that was given on old news, once a look has
// brought the run up to date. The watcher can be a tick behind, or an outage: a
// build that had left the queue by then, or had failed, is started again after all.
func (d *decider) reconsider(r *Run, asked Request, lookedAt time.Time) {
	if asked.At.IsZero() || r.Outcome == "" && (r.Misses > 0 || !r.Accepted()) {
		return
	}
	again := r.Outcome != "" && r.Outcome != Passed || !asked.IfFailed && r.Number != 0 && r.StartedAt.Before(asked.At)
	if !again || d.project.Variant(r.Variant) == nil {
		if !lookedAt.Before(asked.At) || r.Phase == Ended {
			r.AskedAgain = Request{}
		}
		return
	}
	next := d.replace(r, asked.By)
	next.Named = r.Named && !asked.IfFailed
	for _, c := range d.s.Comments {
		for item := range c.open() {
			if item.Run == r.ID && item.Else != "" {
				item.Run, item.Else = next.ID, ""
			}
		}
	}
}

func (d *decider) cancel(c *Comment, command commands.Command, answer *Answer) {
	selection, _ := d.selection(command)
	answer.Unknown = selection.Unknown
	// Of a job that is not theirs to stop, there is only something to say if it is under way.
	chosen := slices.DeleteFunc(selection.Variants, func(v *matrix.Variant) bool {
		r := d.s.Current(v)
		return c.Role < authz.NeededFor(v.Job) && (r == nil || r.Outcome != "")
	})
	for _, v := range d.inOrder(c, chosen, answer) {
		switch r := d.s.Current(v); {
		case r != nil && d.mayRetry(r):
			r.NoRetry = true
			answer.Items = append(answer.Items, Item{Variant: v.Name, Fate: Stopped})
		case r == nil || r.Outcome != "":
		case r.By == "" && c.CreatedAt.Before(d.s.PushedBy):
			// It may have been meant for the commit before.
			answer.Items = append(answer.Items, Item{Variant: v.Name, Fate: Overtaken})
		default:
			r.conclude(Cancelled, "Cancelled by "+c.Author, d.now)
			answer.Items = append(answer.Items, Item{Variant: v.Name, Run: r.ID, Else: Stopped})
		}
	}
}
