package simulation

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/call"
	"ci-bot/internal/ci"
	"ci-bot/internal/commands"
	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
	"ci-bot/internal/report"
	"ci-bot/internal/store"
)

// hardCases must each happen in some history, or the checks here prove little.
var hardCases = []string{"crash", "answer lost", "request delayed", "request from a frozen replica", "requests merged", "Jenkins crashes",
	"build deleted", "scan", "stop", "gate green", "command checked", "late build stopped",
	"gate forged", "merge by robot", "merge by committer", "override counted", "approved build", "merge around the gate", "pass expired",
	"artifact rule broken", "retry", "retry for flakes", "retry for flakes passed", "regression skipped by a retry", "wait for a slot", "build renumbered", "request cut off by a proxy", "request denied", "parameter blanked",
	"config edited", "downtime", "read lags", "no files listed", "build adopted",
	"trial sent", "only a companion keeps the gate closed", "pass with a merged companion", "pass with a companion ended",
	"label command", "state label meddled with", "state label checked"}

// senders names the runs whose saved intent a request can be. Without one, a
// crash now would lose track of the build.
func (w *world) senders(job string, parameters map[string]string) (ids []string) {
	for _, r := range w.db.runs {
		if r.Phase == build.Sending && r.Job == job && maps.Equal(r.Parameters, parameters) {
			ids = append(ids, r.ID)
			w.checkApproved(r)
			w.checkNotPaused(r)
			w.checkTrialSent(r)
			w.checkUnaskedSent(r)
			w.checkCompanionSent(r)
			if job == "plain" && !r.granted {
				violate("run %s is sent with no slot", r.ID)
			}
		}
	}
	if ids == nil {
		violate("%s was asked for a build with no saved intent", job)
	}
	return ids
}

// checkOnce holds that no build starts twice: runs never have more builds than
// there are of them. Equal requests of two pull requests cannot be told apart.
func (w *world) checkOnce(b *fakeBuild) {
	builds := w.jenkins.where(func(other *fakeBuild) bool {
		return !other.gone && !other.late && !other.Cancelled && slices.ContainsFunc(other.runs, func(id string) bool { return slices.Contains(b.runs, id) })
	})
	runs := map[string]bool{}
	for _, other := range builds {
		for _, id := range other.runs {
			runs[id] = true
		}
	}
	if len(builds) > len(runs) {
		violate("run %v of %s has %d builds", b.runs, b.Job, len(builds))
	}
}

// checkNothingToFollow holds that a subject which sets no timer has no build in Jenkins. Such a build would miss its
// timeout, and its end too if the listing went on showing it.
func (w *world) checkNothingToFollow(subject string) {
	for _, r := range w.db.runs {
		if r.InJenkins() && r.subject.String() == subject {
			violate("run %s of %s has no timer", r.ID, subject)
		}
	}
}

func (w *world) checkStop(b *fakeBuild) {
	if b.late {
		w.note("late build stopped")
	}
	adopted := slices.ContainsFunc(w.db.runs, func(r *storedRun) bool {
		return r.Adopted && r.Job == b.Job && (r.Number == b.Number && b.Number != 0 || r.QueueID == b.QueueID)
	})
	if b.Others && !b.Ours && !adopted {
		violate("somebody else's build of %s was stopped", b.Job)
	}
}

// builtBy reports whether b is a build of this variant for a pull request's commit and base.
func builtBy(b *fakeBuild, v *matrix.Variant, subject ci.Subject, sha, base string) bool {
	linkage, _ := v.Values.Get("linkage")
	return b.Job == v.Path((&ci.State{Subject: subject}).Target()) && b.Parameters["LINKAGE"] == linkage &&
		b.Parameters["FLAG"] == v.Parameters(matrix.Unfilled)["FLAG"] && b.sha == sha && (b.base == base || v.Multibranch())
}

// checkRun holds that an outcome is final, and a pass is that of the run's own
// build. One that Jenkins merged into somebody's equal request has none of its own.
func (w *world) checkRun(subject ci.Subject, was, r *ci.Run) {
	if was.Phase != r.Phase || was.Outcome != r.Outcome {
		w.note("run", subject, r.ID, r.Variant, r.Phase, r.Outcome, r.Reason, r.QueueID, r.Number)
	}
	w.checkTrialApart(r)
	if r.Reused != nil {
		w.checkReused(subject, was, r)
		return
	}
	w.checkOutageRun(subject, was, r)
	w.checkCompanionsOfRun(was, r)
	if was.ID == "" && r.Adopted {
		w.note("build adopted")
	}
	if was.Outcome == "" && strings.Contains(r.Reason, "the branch has moved on") && r.SHA == w.github.tip() {
		violate("the tip of master went red unbuilt")
	}
	w.checkFlakeRetry(subject, was, r)
	w.checkVictimRerun(subject, was, r)
	if was.ID == "" && r.Retries > 0 {
		if w.note("retry"); r.Retries > w.project.Failures.Retries {
			violate("run %s is retry %d", r.ID, r.Retries)
		}
	}
	if was.Outcome == "" && strings.Contains(r.Reason, "vanished") && w.jenkins.where(func(b *fakeBuild) bool {
		return !b.gone && !b.late && !b.Cancelled && slices.Equal(b.runs, []string{r.ID}) && (r.HasOwnID() || was.Phase == build.Building && b.Number == r.Number)
	}) != nil {
		violate("run %s lost a build that is still there", r.ID)
	}
	if was.Outcome != "" && was.Outcome != r.Outcome {
		violate("run %s went from %s to %s", r.ID, was.Outcome, r.Outcome)
	}
	if was.Outcome == "" && r.Outcome == build.Passed && w.jenkins.where(func(b *fakeBuild) bool {
		return b.Number == r.Number && b.Result == "SUCCESS" && !b.unsound && builtBy(b, w.project.Variant(r.Variant), subject, r.SHA, r.Base) &&
			(r.MayAdopt || r.Adopted || r.Joined || b.Ours && b.StartedAt.After(r.AskedAt.Add(-3*call.Timeout)))
	}) == nil {
		violate("run %s of %s passed on a build that is not its own", r.ID, r.Variant)
	}
}

func (w *world) tested(v *matrix.Variant, subject ci.Subject, sha, base string) bool {
	return w.jenkins.where(func(b *fakeBuild) bool {
		return b.Result == "SUCCESS" && !b.unsound && (builtBy(b, v, subject, sha, base) || w.standsFor(b, v, subject, sha, base)) &&
			!w.forTrial(b) && w.companionAllows(subject, sha, base, b.Parameters["OMR_SHA"])
	}) != nil
}

// settle stops the faults, and holds that all then goes quiet and right.
func (w *world) settle() {
	began := w.now
	w.calm, w.jenkins.frozen, w.downUntil = true, true, time.Time{}
	w.endOutage()
	for range 3 {
		w.catchUp()
		w.run(80 * time.Second)
	}
	w.run(resendAfter + time.Minute) // for the requests that got no answer
	for _, b := range w.jenkins.where(func(b *fakeBuild) bool { return b.running() && b.Ours && !b.Others && !b.stopped }) {
		w.checkWanted(b)
	}
	for round := 0; round < 8 || round < 60 && w.awaitsUnaskedBuild(); round++ { // each round releases the variants that needed the last, or its slot
		if slices.ContainsFunc(w.db.runs, func(r *storedRun) bool { return r.Phase != build.Ended && w.jenkins.hidesEndOf(r.Run) }) {
			w.run(5 * time.Minute)
		}
		for _, b := range w.jenkins.builds {
			w.jenkins.end(b, "SUCCESS")
		}
		w.run(40 * time.Second)
	}
	// What follows looks at one moment, which must not be that of an expiry.
	for w.run(5 * time.Minute); slices.ContainsFunc(w.db.rows, func(r *row) bool { return r.Kind == store.Statuses || r.Kind == store.Posts }); {
		if w.run(time.Minute); w.now.Sub(began) > time.Hour {
			violate("publishing never goes quiet")
		}
	}
	for _, r := range w.db.rows {
		if r.Kind != store.Watch && !w.mayLinger(r) && !w.followsBreakage(r) {
			violate("%s %s never goes quiet", r.Kind, r.Name)
		}
	}
	for _, pr := range w.github.prs {
		w.checkComments(pr)
		w.checkHead(pr)
		w.checkMerged(pr)
		w.checkQueued(pr)
		w.checkLabels(pr)
		w.checkRequirements(pr)
	}
	w.checkErrands()
	w.checkBreakages()
	w.checkNothingPending()
	w.checkCheckRuns()
}

// checkWanted holds that no build of ours keeps a machine for nothing. The one
// exception is in docs/guarantees.md: without CI_BOT_RUN, a run whose request got
// no answer can follow another pull request's equal build in place of its own.
func (w *world) checkWanted(b *fakeBuild) {
	followsAnEqualBuild := func(r *storedRun) bool {
		return !r.HasOwnID() && !r.ResendAt.IsZero() && slices.Contains(b.runs, r.ID) && r.Number != b.Number && r.Accepted()
	}
	if slices.ContainsFunc(w.db.runs, followsAnEqualBuild) {
		return
	}
	if !slices.ContainsFunc(w.db.runs, func(r *storedRun) bool {
		return r.Job == b.Job && (r.Number == b.Number || r.Phase == build.Queued && r.QueueID == b.QueueID) && r.Outcome == ""
	}) {
		violate("build %d of %s runs on for nobody", b.Number, b.Job)
	}
}

// checkComments holds that no command is lost, and none is answered twice.
func (w *world) checkComments(pr *pullRequest) {
	toStrangers, askedForHelp := 0, map[bool]bool{} // a stranger gets the help once, and one other reply
	for _, c := range pr.comments {
		if c.Pressed != nil {
			w.checkPress(pr, c)
			continue
		}
		replies := w.github.marked(pr.subject, c.ID)
		if c.Author == "stranger" {
			toStrangers, askedForHelp[c.Commands[0].Verb == commands.Help] = toStrangers+len(replies), true
			continue
		}
		if len(replies) != 1 {
			violate("%s %s has %d replies", pr.subject, c.ID, len(replies))
		}
		if !slices.ContainsFunc(w.db.audit[pr.subject], func(e ci.Entry) bool { return e.Comment == c.ID && e.Who == c.Author }) {
			violate("%s %s is not in the audit record", pr.subject, c.ID)
		}
		w.checkObeyed(pr, c)
	}
	if toStrangers != len(askedForHelp) {
		violate("%s has %d replies to a stranger", pr.subject, toStrangers)
	}
	if summaries := len(w.github.marked(pr.subject, report.SummaryName)); summaries > 1 || summaries == 0 && !pr.facts.Closed {
		violate("%s has %d summaries", pr.subject, summaries)
	}
}

// checkObeyed holds that a run command which nothing overtook led to a build
// that began after it, or to a status that says why not. docs/guarantees.md excepts one within seconds of a push.
func (w *world) checkObeyed(pr *pullRequest, c ci.Comment) {
	cancels := slices.ContainsFunc(pr.comments, func(c ci.Comment) bool { return c.Commands[0].Verb == commands.Cancel && c.Author != "stranger" })
	if c.Commands[0].Verb != commands.Run || c.Commands[0].Branch != "" || cancels || pr.hadCompanion() || pr.facts.Closed || !c.CreatedAt.After(pr.changed.Add(maxLag)) {
		return
	}
	state := w.db.state(pr.subject)
	for _, v := range w.project.Select(c.Commands[0].Words, c.Commands[0].Bracketed, func(*matrix.Variant) bool { return false }).Variants {
		if v.Name == "docs" || v.Job.Name == "unique" && !w.editedAt.Before(c.CreatedAt) {
			continue // it may be skipped, or its run was of the config before
		}
		if v.Job.Name != "smoke" && hasOwnOracle(v) && !namesVariant(c, commands.Run, v) {
			continue // it runs only when named, or with its label
		}
		w.note("command checked")
		r := state.Current(v)
		if r == nil {
			violate("%s %s started no run of %s", pr.subject, c.ID, v.Name)
		}
		if r.Number != 0 && r.StartedAt.Before(c.CreatedAt.Add(-3*call.Timeout)) && !r.MayAdopt && !r.Adopted || r.HasOwnID() && r.Number != 0 && r.StartedAt.Before(c.CreatedAt) {
			violate("%s %s was answered with an older build of %s", pr.subject, c.ID, v.Name)
		}
	}
}

// checkHead holds that an open pull request shows what is true of its head and base.
func (w *world) checkHead(pr *pullRequest) {
	if pr.facts.Closed {
		return
	}
	state, gate := w.db.state(pr.subject), w.github.statuses[pr.facts.SHA][config.GateStatus]
	for _, v := range w.project.Variants {
		r := state.Current(v)
		if !required(v, pr.facts.SHA, pr.facts.Destination()) {
			continue
		}
		voided := v.Job.Name == "unique" && w.editedAt.After(state.HeadSeenAt) || pr.hadCompanion()
		if r == nil && w.project.Trigger == config.TriggerAuto && !voided {
			violate("%s never got a run of %s", pr.subject, v.Name)
		}
		passed := r != nil && r.Outcome == build.Passed && w.tested(v, pr.subject, pr.facts.SHA, pr.facts.Base)
		if age := w.project.Gate.MaxAge; passed && age > 0 && w.now.Sub(r.EndedAt) > age+time.Second {
			w.note("pass expired")
			passed = false
		}
		if gate.State == report.Success && !passed && !w.overridden(pr, v.Name, pr.facts.SHA, pr.facts.Base) {
			violate("%s is green with no pass of %s for its head and base", pr.subject, v.Name)
		}
	}
	if g := state.Gate(w.project, w.now); g.Companions != nil && len(g.Companions) == len(g.Obstacles()) {
		w.note("only a companion keeps the gate closed")
	}
	if gate.State == report.Success {
		w.checkCompanions(pr, pr.facts)
	}
	writer := report.Writer{Project: w.project, Now: w.now, Link: func(job string, number int) string { return fmt.Sprint(job, "/", number) }}
	for _, want := range writer.Statuses(w.db.statesAt(pr.facts.SHA), nil) {
		if got := w.github.statuses[pr.facts.SHA][want.Name]; got != want {
			violate("%s shows %+v, not %+v", pr.subject, got, want)
		}
	}
}

// checkNothingPending allows only a status that says what a person must do.
func (w *world) checkNothingPending() {
	for _, sha := range slices.Sorted(maps.Keys(w.github.statuses)) {
		isHead := slices.ContainsFunc(slices.Concat(w.github.prs, w.github.heads), func(pr *pullRequest) bool { return !pr.facts.Closed && pr.facts.SHA == sha })
		for _, status := range w.github.statuses[sha] {
			explained := strings.Contains(status.Description, "@bot ") || strings.Contains(status.Description, "which has not passed")
			explained = explained || strings.Contains(status.Description, "approval") || strings.Contains(status.Description, "macos") || strings.Contains(status.Description, omr)
			explained = explained || strings.Contains(status.Description, "Blocked by the label") || strings.Contains(status.Description, "has the command")
			// Jenkins may never start a build of a branch's head.
			explained = explained || w.project.Trigger == config.TriggerJenkins && strings.HasPrefix(status.Description, "Not run")
			explained = explained || strings.HasPrefix(status.Description, "Not run") && w.mayBeBuiltInPart(sha)
			if status.State == report.Pending && (!isHead || !explained) {
				violate("%s is left with %+v", sha, status)
			}
		}
	}
}

// mayBeBuiltInPart reports whether docs/guarantees.md lets a head of master lack results: the config was edited
// after it was pushed, or it was overtaken and then built on a command or a schedule.
func (w *world) mayBeBuiltInPart(sha string) bool {
	return slices.ContainsFunc(w.github.heads, func(head *pullRequest) bool {
		hadErrand := slices.ContainsFunc(w.db.comments[head.subject], func(c *ci.Comment) bool { return c.Errand != nil })
		return head.facts.SHA == sha && (w.editedAt.After(head.changed) || hadErrand && sha != w.github.tip())
	})
}
