package ci

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"ci-bot/internal/authz"
	"ci-bot/internal/call"
	"ci-bot/internal/commands"
)

const (
	// maxMergeRefusals is how often a merge that GitHub refuses as outdated is retried, which takes about five
	// minutes.
	maxMergeRefusals = 24
	// denialsBeforeNotice is how often GitHub denies ci-bot a merge before the requester is told. One denial may be a
	// passing fault of GitHub's.
	denialsBeforeNotice = 3
	// checksPatience is how long a merge waits for checks that branch protection requires.
	checksPatience = 24 * time.Hour
)

// MergeRequest is a committer's request to merge the head once the gate is open. A new head or base withdraws
// it.
type MergeRequest struct {
	Act
	Rule string `json:"rule,omitempty"` // the access rule that makes the requester a committer
	// Next is the time after which all that a merge rests on must be read again.
	// It is zero while the gate is closed.
	Next     call.Retry `json:"next,omitzero"`
	Refusals int        `json:"refusals,omitempty"`
	// ChecksSince is when GitHub first refused it for checks that have yet to end.
	ChecksSince time.Time `json:"checksSince,omitzero"`
	// WaitsFor says what holds the merge up although the gate is open.
	WaitsFor string `json:"waitsFor,omitempty"`

	// Others lists the committers whose requests for the same head this one replaced. They are told what By is told.
	Others []string `json:"others,omitempty"`
	// ToldBlocked says that they have been told of what now keeps the gate closed.
	ToldBlocked bool `json:"toldBlocked,omitempty"`
	// Denials counts GitHub's answers that ci-bot may not merge.
	Denials int `json:"denials,omitempty"`
	// Rounds counts how often variants have been started again for merge.maxBehind.
	Rounds int `json:"rounds,omitempty"`
	// ViaQueue says that GitHub has refused to merge it except through the merge queue.
	ViaQueue bool `json:"viaQueue,omitempty"`
}

// notice is a notice to all who asked for the merge.
func (m MergeRequest) notice(kind NoticeKind, reason string) Notice {
	return Notice{Kind: kind, By: m.By, Others: m.Others, Commit: m.Commit, Reason: reason}
}

// requestersBut lists all who asked for the merge, apart from one person.
func (m MergeRequest) requestersBut(login string) []string {
	return slices.DeleteFunc(append(slices.Clone(m.Others), m.By), func(by string) bool { return by == "" || strings.EqualFold(by, login) })
}

// Wanted reports whether there is a request.
func (m MergeRequest) Wanted() bool { return m.By != "" }

// mergeTopic is the topic in State.LatestCommand for merge and merge cancel.
const mergeTopic = "the merge"

// InStack is the refusal to merge a layer of a stack.
const InStack Refusal = "stack"

// WhyNotAStack says why ci-bot merges no layer of a stack.
const WhyNotAStack = "It is part of a stack. GitHub merges a layer together with all below it, in the background, where ci-bot can neither " +
	"pin their commits nor stop for a hold. Use GitHub's button once the gate of each layer is green"

func (d commander) requestMerge(c *Comment, command commands.Command) Refusal {
	if d.s.Facts.StackBase != "" {
		return InStack
	}
	if refusal := d.checkTarget(c, command); refusal != "" {
		return refusal
	}
	if !d.claimLatest(c, mergeTopic) {
		return TooLate
	}
	d.s.Merge = MergeRequest{Act: d.act(c, ""), Others: d.s.Merge.requestersBut(c.Author)}
	return ""
}

// testsFellShort reports whether an earlier run command of the comment was not obeyed in full, and came from a phrase
// or named a companion. A merge after it was meant to wait for those builds, or for that companion.
func (d commander) testsFellShort(c *Comment) bool {
	given := c.For(d.project.Names(), d.observed.Login)
	for i, answer := range c.Answers {
		if answer.Refusal == NoSuchPhrase { // it may have been meant as a run
			return true
		}
		notAllowed := slices.ContainsFunc(answer.Items, func(item Item) bool { return item.Effect == NotAllowed })
		if command := given[i]; command.Verb == commands.Run && (command.To == commands.Own || len(command.Pulls) > 0) &&
			(answer.Refusal != "" || len(answer.Unknown) > 0 || notAllowed) {
			return true
		}
	}
	return false
}

func (d commander) cancelMerge(c *Comment) Refusal {
	switch {
	case !d.claimLatest(c, mergeTopic):
		return TooLate
	case !d.s.Merge.Wanted():
		return Needless
	}
	if others := d.s.Merge.requestersBut(c.Author); len(others) > 0 {
		last := len(others) - 1
		d.notify(Notice{Kind: NotMerged, By: others[last], Others: others[:last], Commit: d.s.Merge.Commit, Reason: c.Author + " cancelled it"})
	}
	d.s.Merge = MergeRequest{}
	return ""
}

// withdrawMergeInDoubt withdraws the request to merge after a command that is not obeyed, but may be meant to
// stop it. It takes the role that the nearest command would.
func (d commander) withdrawMergeInDoubt(c *Comment, command commands.Command) {
	if command.MayMeanStop() && c.Role >= authz.Needed(cmp.Or(command.Nearest, command.Verb)) && !c.CreatedAt.Before(d.s.Merge.At) {
		d.merger().endRequest("A comment by " + c.Author + " may have been meant to stop it")
	}
}

// endRequest withdraws the request to merge, if there is one, and posts a notice that says why.
func (d merger) endRequest(why string) {
	if m := d.s.Merge; m.Wanted() {
		d.s.Merge = MergeRequest{}
		d.notify(m.notice(NotMerged, why))
		d.audit(Entry{Kind: string(NotMerged), Who: m.By, Commit: m.Commit, Rule: why})
	}
}

// advance asks GitHub to merge, once the gate is open and everything that the merge depends on has been read
// again.
func (d merger) advance() {
	m := &d.s.Merge
	request := MergePR{SHA: d.s.Facts.SHA}
	if completed, ok := d.Completed(request.Key()); ok {
		d.mergeAnswered(completed.Err)
	}
	if d.s.Facts.StackBase != "" && !d.IsInFlight(request.Key()) {
		d.endRequest(WhyNotAStack)
	}
	d.followQueue()
	if !m.Wanted() || d.IsInFlight(request.Key()) || d.s.Queue.Exists() {
		return
	}
	if gate := d.s.Gate(d.project, d.Now); !gate.Open() {
		m.Next, m.WaitsFor = call.Retry{}, ""
		if !gate.OldEnoughAt.IsZero() {
			d.WakeAt(gate.OldEnoughAt)
		}
		return
	}
	mayStop := func(c *Comment) bool { return c.MayStopMerge() || d.commander().mayRequireMore(c) }
	if i := slices.IndexFunc(d.s.Comments, mayStop); i >= 0 {
		if c := d.s.Comments[i]; c.Retry.Failures > 0 {
			m.WaitsFor = "A command by " + c.Author + " may stop it, and cannot be obeyed yet. " + c.Retry.Reason
		}
		m.Next = call.Retry{}
		return
	}
	if m.Next.Failures >= 3 {
		m.WaitsFor = m.Next.Reason
	}
	if m.Next.At.IsZero() {
		m.Next.At = d.Now
		d.adopter().lookAtAll() // a rebuild may have failed unseen
	}
	if looking := d.s.Adoption; looking.Due != nil && looking.Next.Failures == 0 || !d.peersAgree() || !d.recheckBeforeMerge() || !d.baseIsRecent() {
		return
	}
	if m.ViaQueue {
		d.enqueue()
	} else {
		d.Send(request)
	}
}

// peersAgree reports whether the gates of all subjects that share the head are open, and GitHub shows the
// gate's status as green. Branch protection would refuse the merge before that.
func (d merger) peersAgree() bool {
	m := &d.s.Merge
	result, ok := call.ReadWithRetry(d.Step, ReadPeers{SHA: d.s.Facts.SHA}, &m.Next)
	if !ok {
		return false
	}
	if result.Value.Green && !d.anyGateClosed(result.Value) {
		return true
	}
	m.Next.At = d.Now.Add(d.PollInterval(d.gateOpenedAt(), time.Second/5, 10*time.Second))
	d.WakeAt(m.Next.At)
	return false
}

func (d merger) anyGateClosed(peers Peers) bool {
	return slices.ContainsFunc(Gatekeepers(append(slices.Clip(peers.States), *d.s)), func(s State) bool { return !s.Gate(d.project, d.Now).Open() })
}

// gateOpenedAt is about when the subject's own gate opened.
func (d merger) gateOpenedAt() time.Time {
	last := d.s.Merge.At
	for _, r := range d.s.Runs {
		if r.EndedAt.After(last) {
			last = r.EndedAt
		}
	}
	return last
}

// recheckBeforeMerge reads the head, the base, the labels, the checks, the companions, the replaced builds and the
// committer's rights again. It also looks for commands whose delivery was lost, such as a hold, or a label that asks for
// another build.
func (d merger) recheckBeforeMerge() bool {
	m := &d.s.Merge
	read := d.head().hasFreshFacts(&m.Next)
	_, heard := call.ReadWithRetry(d.Step, FetchCommands{}, &m.Next)
	checked := len(d.project.Gate.Require) == 0 || d.head().readChecks(&m.Next) && d.s.Checks.ConfirmAt.IsZero()
	checked = d.head().recheckCompanions(&m.Next) && checked
	standing, judged := d.roleOf(m.By, "", []authz.Role{authz.Committer}, &m.Next)
	seen := d.replacedBuildsSeen(m.Next.At)
	switch {
	case !read || !heard || !checked || !judged || !seen:
	case standing.Role < authz.Committer:
		d.endRequest(m.By + " is no longer a committer")
	case d.s.Facts.Conflict && !d.s.Facts.ConflictUnknown:
		d.endRequest(whyConflict)
	default:
		m.Rule = standing.Rule
		return !d.s.Stale && d.s.Gate(d.project, d.Now).Open()
	}
	return false
}

// mergeAnswered handles GitHub's answer to the merge. Whatever it was, only the next reading of the pull
// request tells whether it is merged.
func (d merger) mergeAnswered(err error) {
	m := &d.s.Merge
	switch {
	case err == nil:
		d.s.Stale, d.s.Retry.At = true, d.Now
		d.WakeAt(d.Now) // the facts are read by the next decision
		m.Next = call.Retry{At: d.Now.Add(call.Timeout)}
	case !m.Wanted():
	case errors.Is(err, ErrQueueRequired):
		m.ViaQueue = true
	case call.Is(err, call.Refused), call.Is(err, call.Outdated) && m.Refusals >= maxMergeRefusals,
		call.Is(err, call.Awaited) && !m.ChecksSince.IsZero() && d.Now.Sub(m.ChecksSince) > checksPatience:
		d.endRequest(call.AsFailure(err).Reason)
	case call.Is(err, call.Awaited):
		if m.ChecksSince.IsZero() {
			m.ChecksSince = d.Now
		}
		m.Next, m.WaitsFor = call.Retry{At: d.Now.Add(d.PollInterval(m.ChecksSince, time.Second, 5*time.Minute))}, call.AsFailure(err).Reason
		d.WakeAt(m.Next.At)
	default:
		if call.Is(err, call.Outdated) {
			m.Refusals++
		}
		if call.Is(err, call.Denied) || call.Is(err, call.Missing) {
			if m.Denials++; m.Denials == denialsBeforeNotice {
				d.notify(m.notice(MergeBlocked, call.AsFailure(err).Reason))
			}
		}
		d.BackOff(&m.Next, err)
	}
}

// recordMerge records a merge, and points it out if it went around the gate.
func (d merger) recordMerge() {
	f := d.s.Facts
	entry := Entry{Kind: "merged", Who: f.MergedBy, At: f.MergedAt, Rule: "the gate was open"}
	if d.s.Merge.Rule != "" && !d.s.Queue.Exists() && (d.observed.Login == "" || strings.EqualFold(f.MergedBy, d.observed.Login)) {
		entry.Who, entry.Rule = d.s.Merge.By, entry.Rule+"; "+d.s.Merge.Rule
		d.audit(entry)
		return
	}
	// What ended after the merge had not passed at the time.
	then := *d.s
	then.Runs = slices.DeleteFunc(slices.Clone(then.Runs), func(r *Run) bool { return r.EndedAt.After(f.MergedAt.Add(time.Second)) })
	if gate := then.Gate(d.project, f.MergedAt); !gate.Open() {
		notice := Notice{Kind: MergedAround, By: f.MergedBy, Commit: f.SHA, NotPassed: gate.Obstacles(), HeldBy: Holders(gate.Holds),
			BlockingLabels: gate.BlockingLabels, TooYoung: !gate.OldEnoughAt.IsZero()}
		d.notify(notice)
		entry.Kind, entry.Rule, entry.About = string(MergedAround), "the gate was closed", notice.NotPassed
		for _, login := range notice.HeldBy {
			entry.About = append(slices.Clip(entry.About), holdOf(login))
		}
		for _, label := range notice.BlockingLabels {
			entry.About = append(slices.Clip(entry.About), "label "+label)
		}
		if notice.TooYoung {
			entry.About = append(slices.Clip(entry.About), "gate.minAge")
		}
	} else if q := d.s.Queue; q.Commit == f.SHA && !q.Leaving {
		entry.Who, entry.Rule = q.By, entry.Rule+"; through the merge queue"
	}
	d.audit(entry)
}
