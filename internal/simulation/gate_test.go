package simulation

import (
	"slices"
	"strings"
	"time"

	"ci-bot/internal/call"
	"ci-bot/internal/ci"
	"ci-bot/internal/commands"
	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
	"ci-bot/internal/store"
)

func (w *world) noteSeen(s ci.State) {
	for _, e := range w.github.pr(s.Subject).eras {
		e.seen = e.seen || e.Agrees(s.Facts) && e.UpdatedAt.Equal(s.Facts.UpdatedAt)
	}
}

// said reports whether one of these people gave a command that was meant for
// this commit and base. It goes by what they wrote and what they saw, not by
// ci-bot's records. Nobody can tell of an era that ci-bot never saw, or of the
// order of things within one of GitHub's seconds.
func (w *world) said(pr *pullRequest, verb commands.Verb, sha, base string, by []string, about func(commands.Command) bool) bool {
	return slices.ContainsFunc(pr.comments, func(c ci.Comment) bool {
		command, then := c.Commands[0], pr.writtenIn[c.ID]
		sameSecond := slices.ContainsFunc(pr.eras, func(e *era) bool { return e.Base == base && e.began.Sub(c.CreatedAt).Abs() < time.Second })
		return command.Verb == verb && slices.Contains(by, c.Author) && about(command) &&
			(command.Commit == sha || command.Commit == "" && verb != commands.OK && (then.SHA == sha || !then.seen)) &&
			(base == "" || then.Base == base || then.SHA != sha || !then.seen || sameSecond)
	})
}

var committers = []string{"committer", "admin"}

func anything(commands.Command) bool { return true }

func (w *world) overridden(pr *pullRequest, name, sha, base string) bool {
	overridden := w.said(pr, commands.Override, sha, base, []string{"admin"}, func(c commands.Command) bool {
		job, _, _ := strings.Cut(name, "/")
		return slices.Contains(c.Words, name) || slices.Contains(c.Words, job) || name != "macos" && (c.Words[0] == "all" || c.Words[0] == "failed")
	})
	if overridden {
		w.note("override counted")
	}
	return overridden
}

// required reports whether a commit that is to end up on a branch needs a pass of a variant.
func required(v *matrix.Variant, sha, destination string) bool {
	return !hasOwnOracle(v) && (v.Name != "docs" || destination == "master" && touchesDocs(sha))
}

// unmet names something that a config requires of a head, and that neither passed nor was overridden by an admin.
func (w *world) unmet(project *matrix.Project, pr *pullRequest, head ci.Facts, checkPassed bool) string {
	sha, base := head.SHA, head.Base
	for _, v := range project.Variants {
		if required(v, sha, head.Destination()) && !w.tested(v, pr.subject, sha, base) && !w.overridden(pr, v.Name, sha, base) {
			return v.Name
		}
	}
	if w.project.Requires("macos") && !checkPassed && !w.overridden(pr, "macos", sha, base) {
		return "macos"
	}
	return ""
}

// checkGreen holds that no commit goes green untested.
func (w *world) checkGreen(sha string) {
	w.note("gate green")
	for _, pr := range slices.Concat(w.github.prs, w.github.heads) {
		for _, base := range []string{"master", "v1"} {
			// A write can land just after an edit of the config.
			head, passed := ci.Facts{SHA: sha, Base: base}, w.github.everPassed[sha]
			if w.unmet(w.project, pr, head, passed) == "" || w.now.Sub(w.editedAt) < call.Timeout && w.unmet(w.editions[1][repository], pr, head, passed) == "" {
				return
			}
		}
	}
	violate("%s went green untested", sha)
}

// checkMerge holds that ci-bot merges only what a committer asked for and what
// passed, going by a fresh reading of the head, the base and the checks.
func (w *world) checkMerge(pr *pullRequest, sha string) {
	const fresh = 5 * call.Timeout
	check := w.github.checkedAt[sha]
	if pr.read.SHA != sha || w.now.Sub(pr.readAt) > fresh {
		violate("%s is merged on old facts", pr.subject)
	}
	if name := w.unmet(w.project, pr, pr.read, w.github.everPassed[sha] && w.now.Sub(check.at) < fresh); name != "" {
		violate("%s is merged with no pass of %s", pr.subject, name)
	}
	w.checkCompanions(pr, pr.read)
	if !w.said(pr, commands.Merge, sha, pr.read.Base, committers, anything) {
		violate("%s is merged unasked", pr.subject)
	}
	if by := w.holder(pr, w.now.Add(-fresh)); by != "" {
		violate("%s is merged under the hold of %s", pr.subject, by)
	}
}

// holder names someone whose hold nothing written later can have lifted. It counts
// if ci-bot has obeyed it or, delivered or not, if it was written before a time.
func (w *world) holder(pr *pullRequest, before time.Time) string {
	for _, c := range pr.comments {
		stored := slices.IndexFunc(w.db.comments[pr.subject], func(known *ci.Comment) bool { return known.ID == c.ID && known.Stage != ci.Received })
		counts := c.CreatedAt.Before(before)
		if stored >= 0 {
			counts = w.db.comments[pr.subject][stored].Answers[0].Refusal != ci.PRClosed
		}
		if counts && c.Commands[0].Verb == commands.Hold && c.Author != "stranger" &&
			!slices.ContainsFunc(pr.comments, func(later ci.Comment) bool {
				return later.Commands[0].Verb == commands.Unhold && !later.CreatedAt.Before(c.CreatedAt) &&
					(later.Author == c.Author || slices.Contains(committers, later.Author))
			}) {
			return c.Author
		}
	}
	return ""
}

// checkApproved holds that an outsider's commit is sent to Jenkins only after an ok for that commit.
func (w *world) checkApproved(r *storedRun) {
	ofMaster := r.IsTrial() && slices.ContainsFunc(w.github.heads, func(head *pullRequest) bool { return head.facts.SHA == r.SHA })
	if pr := w.github.pr(r.subject); w.project.Access.Forks == config.ForksApprove && pr.facts.Fork && !ofMaster {
		if !w.said(pr, commands.OK, r.SHA, "", committers, anything) {
			violate("%s builds %s with no approval", pr.subject, r.SHA)
		}
		w.note("approved build")
	}
}

// checkMerged holds that each merge is on record, and pointed out if it was of untested code.
func (w *world) checkMerged(pr *pullRequest) {
	if !pr.facts.Merged {
		if s := w.db.state(pr.subject); s.Merge.Wanted() && !pr.queue.Queued && w.github.statuses[s.Facts.SHA][config.GateStatus].State == "success" {
			violate("%s is green, and still waits to be merged", pr.subject)
		}
		return
	}
	entries := slices.DeleteFunc(slices.Clone(w.db.audit[pr.subject]), func(e ci.Entry) bool { return !strings.HasPrefix(e.Kind, "merged") })
	notices := slices.DeleteFunc(slices.Clone(w.github.posts), func(p *post) bool {
		return p.subject != pr.subject || !strings.Contains(p.body, "while the gate was closed")
	})
	untested := pr.facts.MergedBy != "robot" && w.unmet(w.project, pr, pr.facts, w.github.everPassed[pr.facts.SHA]) != "" &&
		w.unmet(w.editions[1][repository], pr, pr.facts, w.github.everPassed[pr.facts.SHA]) != ""
	if len(entries) != 1 || len(notices) > 1 || untested && len(notices) == 0 {
		violate("%s was merged (untested: %v), with %d entries and %d notices", pr.subject, untested, len(entries), len(notices))
	}
	if untested {
		w.note("merge around the gate")
	}
}

// mayLinger allows the work that waits for something outside: another system's
// checks, builds that Jenkins is to start, a companion, or whatever a request to merge waits for.
func (w *world) mayLinger(r *row) bool {
	subject, _ := ci.ParseSubject(r.Name) // a commit's row is no subject's
	s := w.db.state(subject)
	return r.Kind == store.Drive && s.Facts.Open() && (w.project.Requires("macos") || w.project.Trigger == config.TriggerJenkins || s.Merge.Wanted() || len(s.Companions) > 0)
}
