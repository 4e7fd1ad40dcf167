package ci

import (
	"slices"
	"strings"
	"time"

	"ci-bot/internal/authz"
	"ci-bot/internal/build"
	"ci-bot/internal/commands"
	"ci-bot/internal/matrix"
)

// tryTopic is the topic in State.LatestCommand for one person's trials of a variant.
func tryTopic(login, variant string) string {
	return "trial of " + variant + " by " + strings.ToLower(login)
}

// cancelTrialsTopic is the topic in State.LatestCommand for the latest cancel of a variant's trials.
func cancelTrialsTopic(variant string) string { return "cancel of the trials of " + variant }

// rolesToTry lists the roles that decide which of a try command's trials start.
func (d commander) rolesToTry(command commands.Command) (roles []authz.Role) {
	selection, _ := d.interpret(command)
	for _, v := range selection.Startable() {
		roles = append(roles, authz.NeededToTry(&d.project.Spec, v.Job))
	}
	return roles
}

// try obeys a try command. It gives each selected variant a trial, in the place of the commenter's last.
func (d commander) try(c *Comment, command commands.Command, selection matrix.Selection, answer *Answer) {
	d.rejudgeAuthor()
	for _, v := range selection.Startable() {
		item := Item{Variant: v.Name, Trial: true}
		skipped := d.s.Skipped(d.project, v)
		switch role := authz.NeededToTry(&d.project.Spec, v.Job); {
		case c.Role < role:
			item.Effect, item.Reason = NotAllowed, role.String()
		case skipped != "" && (!selection.Named[v] || !v.Job.IsFor(d.s.Facts.Destination())):
			item.Effect, item.Reason = NotStarted, skipped
		case d.s.LatestCommand[cancelTrialsTopic(v.Name)].After(c.CreatedAt) || !d.claimLatest(c, tryTopic(c.Author, v.Name)):
			item.Effect = Overtaken
		default:
			for _, last := range d.s.Trials(TryOptions) {
				if last.Variant == v.Name && strings.EqualFold(last.By, c.Author) {
					last.supersede("Replaced by another trial", d.Now)
				}
			}
			item.Run = d.newTrial(v, c.Author, Trial{Purpose: TryOptions, Options: command.Options}).ID
		}
		answer.Items = append(answer.Items, item)
	}
}

// trialsUnderWay lists a variant's trials that have no outcome yet, whatever their purpose.
func (d *decision) trialsUnderWay(v *matrix.Variant) []*Run {
	return slices.DeleteFunc(slices.Clone(d.s.Runs), func(r *Run) bool { return !r.IsTrial() || r.Variant != v.Name || !r.Wanted() })
}

// cancelTrials stops the trials of these variants, but none that was asked for after the comment was written.
func (d commander) cancelTrials(c *Comment, variants []*matrix.Variant, answer *Answer) {
	for _, v := range variants {
		role := authz.NeededFor(v.Job)
		if c.Role >= role && (d.project.OptionsOf(v.Job).Any() || d.s.Current(v) != nil && d.s.Current(v).failed()) {
			d.claimLatest(c, cancelTrialsTopic(v.Name))
		}
		for _, r := range d.trialsUnderWay(v) {
			item := Item{Variant: v.Name, Trial: true}
			switch {
			case c.Role < role:
				item.Effect, item.Reason = NotAllowed, role.String()
			case d.s.LatestCommand[tryTopic(r.By, v.Name)].After(c.CreatedAt):
				item.Effect = Overtaken
			default:
				r.conclude(build.Cancelled, "Cancelled by "+c.Author, d.Now)
				item.Run, item.Presumed = r.ID, Stopped
			}
			answer.Items = append(answer.Items, item)
		}
	}
}

// triedAfterPush is commandedAfterPush for trials.
func (d headTracker) triedAfterPush() []*Run {
	push := d.s.Expected.Facts
	return slices.DeleteFunc(d.s.Trials(TryOptions), func(r *Run) bool {
		return push.SHA != d.s.Facts.SHA || r.Outcome == build.Cancelled || d.project.Variant(r.Variant) == nil ||
			d.s.LatestCommand[tryTopic(r.By, r.Variant)].Before(push.UpdatedAt.Add(time.Second))
	})
}
