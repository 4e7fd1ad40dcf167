package ci

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"ci-bot/internal/authz"
	"ci-bot/internal/build"
	"ci-bot/internal/call"
	"ci-bot/internal/commands"
)

// obeyComments obeys each new comment once the facts and its author's role have been read. One person's
// comments are obeyed in order, but do not hold up another person's.
func (d commander) obeyComments() {
	waiting := map[string]*Comment{} // each person's first comment that cannot be obeyed yet
	for _, c := range d.s.Comments {
		if c.Stage == Received && c.SeenAt.IsZero() {
			c.SeenAt, c.OnIssue = d.Now, c.OnIssue || d.s.Subject.IsRepository()
		}
		switch login := strings.ToLower(c.Author); {
		case c.Stage != Received:
		case c.Errand != nil:
			d.runErrand(c)
		case waiting[login] != nil:
			// It shares the earlier comment's trouble, so that it holds a merge up no more than that one does.
			c.Retry.Failures, c.Retry.Reason = min(waiting[login].Retry.Failures, 1), waiting[login].Retry.Reason
		default:
			if d.obeyWhenReady(c); c.Stage == Received {
				waiting[login] = c
			}
		}
	}
}

// obeyWhenReady requests what is needed to judge a comment, and obeys the comment once all of that has
// arrived.
func (d commander) obeyWhenReady(c *Comment) {
	if d.observed.Login == "" {
		call.ReadWithRetry(d.Step, ReadLogin{}, &c.Retry)
		return
	}
	given := c.For(d.project.Names(), d.observed.Login)
	if len(given) == 0 {
		c.Stage = Done
		return
	}

	// Anyone may get help or a hint. The role only tells whether they get more than one reply, so three failures to
	// read it are enough. Further ones must not back the comment off: that would void its other reads each time.
	onlyHelp := !slices.ContainsFunc(given, func(c commands.Command) bool { return authz.Needed(c.Verb) != authz.Stranger || c.MayMeanStop() })
	roleOptional, roleRetry := onlyHelp && c.Retry.Failures >= 3, &c.Retry
	if roleOptional {
		roleRetry = new(c.Retry)
	}

	// Ask for everything at once: the builds then start on the second round trip.
	standing, judged := d.commenterRole(c, given, roleRetry)
	// Someone who is to be refused may be the author, and only the facts tell.
	allowedAnywhere := onlyOutageVerbs(given) && (!judged || standing.Role >= authz.Committer)
	informed := c.OnIssue || d.onlyCancels(given) || allowedAnywhere || d.head().hasFreshFacts(&c.Retry)
	if !informed || !judged && !roleOptional || !d.readCompanions(c, standing.Role, given) || !d.readFailedPulls(c, standing.Role, given) ||
		!d.readTips(c, standing.Role, given) {
		d.prefetchJobs(c, given)
		return
	}

	c.Role, c.Retry, c.ObeyedAt, c.Stage = standing.Role, call.Retry{}, d.Now, Obeyed
	d.obeyAll(c, given, standing.Rule)
	d.noteMergeFollows(c)
	d.noteLabelUsed(c)
	if c.isRefusedPress() || c.Role == authz.Stranger && !d.mayAnswerStranger(c.Author, given) {
		c.Stage = Done
	}
}

// mayAnswerStranger reports whether a stranger's comment gets a reply, and remembers it. They get the help once, and
// one reply to anything else.
func (d commander) mayAnswerStranger(login string, given []commands.Command) (may bool) {
	login = strings.ToLower(login)
	for _, command := range given {
		answered := &d.s.AnsweredStrangers
		if command.Verb == commands.Help {
			answered = &d.s.HelpedStrangers
		}
		if !slices.Contains(*answered, login) {
			*answered, may = append(*answered, login), true
		}
	}
	return may
}

// obeyAll obeys a comment's commands, within an author's or a triager's hourly limit. Past it, a hold is
// still obeyed. The comment is then answered only if that hold is new, or to tell of the limit once an hour.
func (d commander) obeyAll(c *Comment, given []commands.Command, grantedBy string) {
	throttled, news := false, false
	for i, command := range given {
		answer := Answer{Verb: command.Verb, Refusal: TooMany}
		switch {
		case c.Role == authz.Stranger || c.Role >= authz.Committer || !d.overLimit(c.Earlier+i+1):
			answer, news = d.obey(c, command), true
		case command.StopsMerge() && c.Role >= authz.Needed(command.Verb):
			held := d.isHolding(c.Author)
			answer = d.obey(c, command)
			news = news || !held && answer.Refusal == ""
		default:
			throttled = true
		}
		d.withdrawMergeInDoubt(c, command)
		c.Answers = append(c.Answers, answer)
		d.auditCommand(c, command, answer, grantedBy)
	}
	if throttled && (news || d.Now.Sub(d.s.ToldOfLimitAt) >= time.Hour) {
		d.s.ToldOfLimitAt = d.Now
	} else if !news {
		c.Stage = Done
	}
}

func (d commander) overLimit(commands int) bool {
	return d.project.Access.CommandsPerHour > 0 && commands > d.project.Access.CommandsPerHour
}

func (d commander) isAnsweredStranger(login string) bool {
	return slices.Contains(d.s.AnsweredStrangers, strings.ToLower(login))
}

// onlyCancels reports whether the commands can do without GitHub, so that
// neither an outage nor a rate limit keeps a machine busy.
func (d commander) onlyCancels(given []commands.Command) bool {
	others := slices.ContainsFunc(given, func(c commands.Command) bool { return c.Verb != commands.Cancel })
	return !others && d.s.Facts.Open() && (!d.s.Stale || d.s.Retry.Failures > 0)
}

// commenterRole finds the commenter's role, as far as it matters to these commands.
func (d commander) commenterRole(c *Comment, given []commands.Command, retry *call.Retry) (standing authz.Standing, judged bool) {
	author := cmp.Or(d.s.Facts.Author, c.Opener)
	if c.OnIssue {
		author = ""
	}
	roles := []authz.Role{authz.Author}
	for _, command := range given {
		if roles = append(roles, d.neededFor(command)); command.Verb == commands.Unhold {
			roles = append(roles, authz.Committer) // a committer lifts everyone's holds
		}
		if command.Nearest == commands.MergeCancel {
			roles = append(roles, authz.Needed(command.Nearest))
		}
		if len(command.Pulls) > 0 && len(d.project.Companions) > 0 {
			roles = append(roles, authz.Committer) // some companions take a committer
		}
		if _, onBranch := d.branchOf(command); onBranch || command.Verb == commands.Blame {
			for i := range d.project.Jobs {
				roles = append(roles, authz.NeededFor(&d.project.Jobs[i]))
			}
		}
		if command.Verb == commands.Try {
			roles = append(roles, d.rolesToTry(command)...)
		}
		if command.Verb == commands.Run || command.Verb == commands.Cancel {
			selection, _ := d.interpret(command)
			for _, v := range selection.Startable() {
				roles = append(roles, authz.NeededFor(v.Job))
			}
			if command.Verb == commands.Cancel && len(withdrawable(selection)) > 0 {
				roles = append(roles, authz.Committer)
			}
			for _, v := range selection.Variants {
				if r := d.s.Current(v); r != nil && r.Outcome == "" || len(d.trialsUnderWay(v)) > 0 {
					roles = append(roles, authz.NeededFor(v.Job))
				}
			}
		}
	}
	if d.overLimit(c.Earlier + len(given)) {
		roles = append(roles, authz.Committer) // a committer has no hourly limit
	}
	slices.Sort(roles)
	roles = slices.Compact(roles)
	return d.roleOf(c.Author, author, roles, retry)
}

// prefetchJobs reads the Jenkins jobs that a comment will start if it is allowed, which saves a round trip
// later.
func (d commander) prefetchJobs(c *Comment, given []commands.Command) {
	if c.OnIssue || c.Retry.Failures > 0 || d.isAnsweredStranger(c.Author) {
		return
	}
	for _, command := range given {
		if command.Verb != commands.Run || command.Excess != "" || d.isForRepository(command) {
			continue
		}
		d.head().readBaseTip(time.Time{})
		if d.s.needsTrust(d.project) {
			d.roleOf(d.s.Facts.Author, "", []authz.Role{authz.Committer}, &call.Retry{})
		}
		selection, _ := d.interpret(command)
		for _, v := range selection.Startable() {
			if !v.PathNeedsCommit() {
				call.Read(d.Step, build.ReadJob{Job: v.Path(d.s.Target())}, time.Time{})
			}
		}
	}
}

// obey carries out one command, or refuses it, and returns the answer.
func (d commander) obey(c *Comment, command commands.Command) Answer {
	if refusal := d.refusal(c, command); refusal != "" {
		answer := Answer{Verb: command.Verb, Refusal: refusal, Detail: command.Excess, Commit: d.s.Facts.SHA}
		if branch, built := d.branchOf(command); built {
			answer.On.Name = branch
		}
		return answer
	}
	selection, answer := d.interpret(command)
	if answer.Refusal != "" || command.Verb == commands.Help {
		return answer
	}
	d.s.Active = d.s.Active || !d.isForRepository(command)
	switch command.Verb {
	case commands.Pause, commands.Resume:
		d.setPause(c, command, selection, &answer)
	case commands.Recover:
		d.recover(c, selection, &answer)
	case commands.Run:
		if answer.On.Name != "" {
			d.runOnBranch(c, command, selection, &answer)
		} else if answer.Refusal = d.pinCompanions(c, &answer); answer.Refusal == "" {
			d.rerun(c, selection, &answer)
		}
	case commands.Blame:
		d.blame(c, selection, &answer)
	case commands.Try:
		d.try(c, command, selection, &answer)
	case commands.Cancel:
		d.cancelTrials(c, selection.Variants, &answer)
		d.cancel(c, selection, &answer)
	case commands.OK:
		answer.Refusal = d.approve(c, command, &answer)
	case commands.Hold:
		answer.Refusal = d.placeHold(c, command)
	case commands.Unhold:
		answer.Refusal = d.unhold(c, &answer)
	case commands.Override:
		answer.Refusal = d.override(c, command, selection, &answer)
	case commands.OverrideCancel:
		answer.Refusal = d.cancelOverride(c, selection, &answer)
	case commands.Merge:
		if answer.Refusal = NotTested; !d.testsFellShort(c) {
			answer.Refusal = d.requestMerge(c, command)
		}
	case commands.MergeCancel:
		answer.Refusal = d.cancelMerge(c)
	}
	return answer
}

// needUneditedText lists the verbs that let code run or merge. They are taken only from
// a comment that is known to be as its author wrote it.
var needUneditedText = []commands.Verb{commands.OK, commands.Unhold, commands.Override, commands.Merge}

// refusal says why a command is not obeyed, whatever its wording.
func (d commander) refusal(c *Comment, command commands.Command) Refusal {
	switch anywhere := d.isForRepository(command); {
	case !anywhere && c.OnIssue:
		return NotAPR
	case !anywhere && (d.s.Facts.Merged || d.s.Facts.Closed && command.Verb != commands.Hold): // GitHub may have yet to show a reopening
		return PRClosed
	case c.Role < d.neededFor(command):
		return Forbidden
	case c.Rerequest != nil:
		return d.rerequestRefusal(*c.Rerequest)
	case !anywhere && d.isFromOldPage(c):
		return OldPage
	case command.StopsMerge():
		return ""
	case c.Edited, c.Unverified && slices.Contains(needUneditedText, command.Verb):
		return WasEdited
	case command.Excess != "":
		return OverLimit
	}
	return ""
}
