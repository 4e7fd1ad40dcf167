package simulation

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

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
	"artifact rule broken", "retry", "wait for a slot"}

// senders names the runs whose saved intent a request can be. Without one, a
// crash now would lose track of the build.
func (w *world) senders(job string, parameters map[string]string) (ids []string) {
	for _, r := range w.db.runs {
		if r.Phase == ci.Sending && r.Job == job && maps.Equal(r.Parameters, parameters) {
			ids = append(ids, r.ID)
			w.checkApproved(r)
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
func (w *world) checkOnce(b *build) {
	builds := w.jenkins.where(func(other *build) bool {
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

func (w *world) checkStop(b *build) {
	if b.late {
		w.note("late build stopped")
	}
	if b.Others && !b.Ours {
		violate("somebody else's build of %s was stopped", b.Job)
	}
}

// builtBy reports whether b is a build of this variant for a pull request's commit and base.
func builtBy(b *build, v *matrix.Variant, subject ci.Subject, sha, base string) bool {
	linkage, _ := v.Values.Get("linkage")
	return b.Job == v.Path((&ci.State{Subject: subject}).Target()) && b.Parameters["LINKAGE"] == linkage &&
		b.sha == sha && (b.base == base || v.Multibranch())
}

// checkRun holds that an outcome is final, and a pass is that of the run's own
// build. One that Jenkins merged into somebody's equal request has none of its own.
func (w *world) checkRun(subject ci.Subject, was, r *ci.Run) {
	if was.Phase != r.Phase || was.Outcome != r.Outcome {
		w.note("run", subject, r.ID, r.Variant, r.Phase, r.Outcome, r.Reason, r.QueueID, r.Number)
	}
	if was.ID == "" && r.Retries > 0 {
		if w.note("retry"); r.Retries > w.project.Failures.Retries {
			violate("run %s is retry %d", r.ID, r.Retries)
		}
	}
	if was.Outcome != "" && was.Outcome != r.Outcome {
		violate("run %s went from %s to %s", r.ID, was.Outcome, r.Outcome)
	}
	if was.Outcome == "" && r.Outcome == ci.Passed && w.jenkins.where(func(b *build) bool {
		return b.Number == r.Number && b.Result == "SUCCESS" && !b.unsound && builtBy(b, w.project.Variant(r.Variant), subject, r.SHA, r.Base) &&
			(r.MayAdopt || r.Adopted || r.Joined || b.Ours && b.StartedAt.After(r.AskedAt.Add(-3*ci.CallTimeout)))
	}) == nil {
		violate("run %s of %s passed on a build that is not its own", r.ID, r.Variant)
	}
}

func (w *world) tested(v *matrix.Variant, subject ci.Subject, sha, base string) bool {
	return w.jenkins.where(func(b *build) bool { return b.Result == "SUCCESS" && !b.unsound && builtBy(b, v, subject, sha, base) }) != nil
}

// settle stops the faults, and holds that all then goes quiet and right.
func (w *world) settle() {
	began := w.now
	w.calm, w.jenkins.frozen = true, true
	for range 3 {
		w.catchUp()
		w.run(80 * time.Second)
	}
	for _, b := range w.jenkins.where(func(b *build) bool { return b.running() && b.Ours && !b.Others && !b.stopped }) {
		w.checkWanted(b)
	}
	for range 8 { // each round releases the variants that needed the last, or its slot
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
		if r.Kind != store.Watch && !w.mayLinger(r) {
			violate("%s %s never goes quiet", r.Kind, r.Name)
		}
	}
	for _, pr := range w.github.prs {
		w.checkComments(pr)
		w.checkHead(pr)
		w.checkMerged(pr)
	}
	w.checkNothingPending()
}

// checkWanted holds that no build of ours keeps a machine for nothing.
func (w *world) checkWanted(b *build) {
	if !slices.ContainsFunc(w.db.runs, func(r *storedRun) bool {
		return r.Job == b.Job && (r.Number == b.Number || r.Phase == ci.Queued && r.QueueID == b.QueueID) && r.Outcome == ""
	}) {
		violate("build %d of %s runs on for nobody", b.Number, b.Job)
	}
}

// checkComments holds that no command is lost, and none is answered twice.
func (w *world) checkComments(pr *pullRequest) {
	toStrangers, fromStrangers := 0, 0
	for _, c := range pr.comments {
		replies := w.github.marked(pr.subject, c.ID)
		if c.Author == "stranger" {
			toStrangers, fromStrangers = toStrangers+len(replies), 1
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
	if toStrangers != fromStrangers {
		violate("%s has %d replies to a stranger", pr.subject, toStrangers)
	}
	if summaries := len(w.github.marked(pr.subject, report.SummaryName)); summaries > 1 || summaries == 0 && !pr.facts.Closed {
		violate("%s has %d summaries", pr.subject, summaries)
	}
}

// checkObeyed holds that a run command which nothing overtook led to a build
// that began after it, or to a status that says why not.
func (w *world) checkObeyed(pr *pullRequest, c ci.Comment) {
	cancels := slices.ContainsFunc(pr.comments, func(c ci.Comment) bool { return c.Commands[0].Verb == commands.Cancel && c.Author != "stranger" })
	if c.Commands[0].Verb != commands.Run || cancels || pr.facts.Closed || !c.CreatedAt.After(pr.changed) {
		return
	}
	state := w.db.state(pr.subject)
	for _, v := range w.project.Select(c.Commands[0].Words, c.Commands[0].Bracketed, func(*matrix.Variant) bool { return false }).Variants {
		w.note("command checked")
		r := state.Current(v)
		if r == nil {
			violate("%s %s started no run of %s", pr.subject, c.ID, v.Name)
		}
		if r.Number != 0 && r.StartedAt.Before(c.CreatedAt.Add(-3*ci.CallTimeout)) && !r.MayAdopt && !r.Adopted || r.Unique() && r.Number != 0 && r.StartedAt.Before(c.CreatedAt) {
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
		if r == nil && w.project.Trigger == config.TriggerAuto {
			violate("%s never got a run of %s", pr.subject, v.Name)
		}
		passed := r != nil && r.Outcome == ci.Passed && w.tested(v, pr.subject, pr.facts.SHA, pr.facts.Base)
		if age := w.project.Gate.MaxAge; passed && age > 0 && w.now.Sub(r.EndedAt) > age+time.Second {
			w.note("pass expired")
			passed = false
		}
		if gate.State == report.Success && !passed && !w.overridden(pr, v.Name, pr.facts.SHA, pr.facts.Base) {
			violate("%s is green with no pass of %s for its head and base", pr.subject, v.Name)
		}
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
			explained = explained || strings.Contains(status.Description, "approval") || strings.Contains(status.Description, "macos")
			if status.State == report.Pending && (!isHead || !explained) {
				violate("%s is left with %+v", sha, status)
			}
		}
	}
}
