package ci

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"ci-bot/internal/authz"
	"ci-bot/internal/commands"
)

// obeyComments acts on each comment once GitHub has told enough. One person's
// comments keep their order; another's do not wait for them.
func (d *decider) obeyComments() {
	behind := map[string]bool{}
	for _, c := range d.s.Comments {
		if login := strings.ToLower(c.Author); c.Stage == Received && !behind[login] {
			d.consider(c)
			behind[login] = c.Stage == Received
		}
	}
}

func (d *decider) consider(c *Comment) {
	if d.observed.Login == "" {
		d.insist(Action{Kind: ReadLogin}, &c.Retry)
		return
	}
	given := c.For(d.project.Names(), d.observed.Login)
	if len(given) == 0 {
		c.Stage = Done
		return
	}

	// Ask for everything at once: the builds then start on the second round trip.
	informed := c.OnIssue || d.onlyCancels(given) || d.facts(&c.Retry)
	standing, judged := d.judge(c, given)
	if !informed || !judged {
		d.readJobsAhead(c, given)
		return
	}

	c.Role, c.Retry, c.ObeyedAt, c.Stage = standing.Role, Retry{}, d.now, Obeyed
	for i, command := range given {
		answer := Answer{Verb: command.Verb, Refusal: TooMany}
		if c.Role != authz.Author || !d.overLimit(c.Earlier+i+1) {
			answer = d.obey(c, command)
		}
		c.Answers = append(c.Answers, answer)
		d.auditCommand(c, command, answer, standing.Rule)
	}
	if c.Answers[len(c.Answers)-1].Refusal == TooMany {
		if c.Answers[0].Refusal == TooMany && d.now.Sub(d.s.Throttled) < time.Hour {
			c.Stage = Done
		} else {
			d.s.Throttled = d.now
		}
	}
	if c.Role == authz.Stranger {
		if d.told(c.Author) {
			c.Stage = Done
		} else {
			d.s.Told = append(d.s.Told, strings.ToLower(c.Author))
		}
	}
}

func (d *decider) overLimit(commands int) bool {
	return d.project.Access.CommandsPerHour > 0 && commands > d.project.Access.CommandsPerHour
}

func (d *decider) told(login string) bool { return slices.Contains(d.s.Told, strings.ToLower(login)) }

// onlyCancels reports whether the commands can do without GitHub, so that
// neither an outage nor a rate limit keeps a machine busy.
func (d *decider) onlyCancels(given []commands.Command) bool {
	others := slices.ContainsFunc(given, func(c commands.Command) bool { return c.Verb != commands.Cancel })
	return !others && d.s.Facts.Open() && (!d.s.Stale || d.s.Retry.Failures > 0)
}

// judge finds the commenter's role, as far as it matters to these commands.
func (d *decider) judge(c *Comment, given []commands.Command) (standing authz.Standing, judged bool) {
	author := cmp.Or(d.s.Facts.Author, c.Opener)
	if c.OnIssue {
		author = ""
	}
	roles := []authz.Role{authz.Author}
	for _, command := range given {
		if roles = append(roles, authz.Needed(command.Verb)); command.Verb == commands.Unhold {
			roles = append(roles, authz.Committer) // who lifts everyone's
		}
		if command.Verb == commands.Run || command.Verb == commands.Cancel {
			selection, _ := d.selection(command)
			for _, v := range selection.Startable() {
				roles = append(roles, authz.NeededFor(v.Job))
			}
			for _, v := range selection.Variants {
				if r := d.s.Current(v); r != nil && r.Outcome == "" {
					roles = append(roles, authz.NeededFor(v.Job))
				}
			}
		}
	}
	if d.overLimit(c.Earlier + len(given)) {
		roles = append(roles, authz.Committer) // who has no limit
	}
	slices.Sort(roles)
	roles = slices.Compact(roles)
	return d.standing(c.Author, author, roles, &c.Retry)
}

// standing settles whether login has each of the roles, asking GitHub as needed.
// A question that fails matters only if no other answer settles it.
func (d *decider) standing(login, author string, roles []authz.Role, retry *Retry) (standing authz.Standing, judged bool) {
	answers := map[authz.Question]authz.Answer{}
	for key := range d.observed.results {
		if result, ok := d.result(Action{Kind: ReadRole, Question: key.question}, retry.At); ok && result.Err == nil {
			answers[key.question] = result.Answer
		}
	}
	standing = authz.Judge(d.project.Access, login, author, answers)
	var failure error
	awaited := false
	for _, role := range roles {
		for _, question := range standing.Undecided(role) {
			result, ok := d.read(Action{Kind: ReadRole, Question: question}, retry.At)
			awaited = awaited || !ok
			failure = cmp.Or(failure, result.Err)
		}
	}
	if !awaited && failure != nil {
		d.backOff(retry, failure)
	}
	return standing, !awaited && failure == nil
}

// readJobsAhead reads the jobs that a comment will start if it is allowed.
func (d *decider) readJobsAhead(c *Comment, given []commands.Command) {
	if c.OnIssue || c.Retry.Failures > 0 || d.told(c.Author) {
		return
	}
	for _, command := range given {
		if command.Verb != commands.Run || command.Excess != "" {
			continue
		}
		if d.s.guarded(d.project) {
			d.standing(d.s.Facts.Author, "", []authz.Role{authz.Committer}, &Retry{})
		}
		selection, _ := d.selection(command)
		for _, v := range selection.Startable() {
			if !v.PathNeedsCommit() {
				d.read(Action{Kind: ReadJob, Job: v.Path(d.s.Target())}, time.Time{})
			}
		}
	}
}

func (d *decider) obey(c *Comment, command commands.Command) Answer {
	answer := Answer{Verb: command.Verb, Refusal: d.refusal(c, command), Detail: command.Excess, Commit: d.s.Facts.SHA}
	if answer.Refusal != "" || command.Verb == commands.Help {
		return answer
	}
	d.s.Active = true
	switch command.Verb {
	case commands.Run:
		d.rerun(c, command, &answer)
	case commands.Cancel:
		d.cancel(c, command, &answer)
	case commands.OK:
		answer.Refusal = d.approve(c, command, &answer)
	case commands.Hold:
		answer.Refusal = d.placeHold(c, command)
	case commands.Unhold:
		answer.Refusal = d.unhold(c, &answer)
	case commands.Override:
		answer.Refusal = d.override(c, command, &answer)
	case commands.Merge:
		answer.Refusal = d.requestMerge(c, command, &answer)
	case commands.MergeCancel:
		answer.Refusal = d.cancelMerge(c)
	}
	return answer
}

// opensUp lists the verbs that let code run or merge. They are taken only from
// a comment that is known to be as its author wrote it.
var opensUp = []commands.Verb{commands.OK, commands.Unhold, commands.Override, commands.Merge}

func (d *decider) refusal(c *Comment, command commands.Command) Refusal {
	switch {
	case c.OnIssue:
		return NotAPR
	case d.s.Facts.Closed:
		return PRClosed
	case c.Role < authz.Needed(command.Verb):
		return Forbidden
	case c.Edited, c.Unverified && slices.Contains(opensUp, command.Verb):
		return WasEdited
	case command.Excess != "":
		return OverLimit
	case command.Bracketed && len(command.Words) == 0:
		return EmptyList
	}
	return ""
}
